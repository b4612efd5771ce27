"""Fuses cameras that stand apart or fan out, detection by detection."""

import logging
import math

import numpy as np

from ir_perception.arrays import Array
from ir_perception.blobs import Blob
from ir_perception.config import FusionConfig
from ir_perception.frames import SECOND
from ir_perception.fusion.candidates import Candidate
from ir_perception.fusion.wide.eyes import eyes_of
from ir_perception.fusion.wide.focus import blurred
from ir_perception.fusion.wide.knocks import Knocks
from ir_perception.fusion.wide.memory import Memory, Recalled
from ir_perception.fusion.wide.pairing import pair
from ir_perception.fusion.wide.sightings import Input, Sightings, of_groups
from ir_perception.fusion.wide.survey import Survey
from ir_perception.fusion.wide.votes import vote
from ir_perception.fusion.wide.windows import blend_weakest
from ir_perception.geometry import Rig

log = logging.getLogger(__name__)

MAX_PAIRED = 160  # blobs a camera, best first; the rest pass through alone, with no vote
FOCUS_EVERY = 0.25  # seconds between checks for a blurred camera, while there is something to vote on


class ViewFusion:
    """Pairs the `wide` cameras' blobs, votes on them and locates them. One caller at a time."""

    def __init__(self, rig: Rig, config: FusionConfig) -> None:
        self.config = config
        self.threshold = math.inf  # the joint score at which three faint views make a detection
        self._rig = rig
        self.reset()

    def reset(self) -> None:
        """Forgets earlier sets. A stamp no later than the last set's, or new geometry, does the same."""
        self.misaligned: set[str] = set()  # cameras that no longer point where the calibration says
        self._version, self._eyes = self._rig.version, eyes_of(self._rig)
        self._memory = Memory(len(self._eyes), self._rig.config.tracking.max_speed)
        self._knocks = Knocks(len(self._eyes))
        self._blurred, self._focus_due = np.zeros(len(self._eyes), bool), 0.0
        self._epoch, self._time = 0, math.inf

    def fuse(self, inputs: dict[str, Input], stamps: dict[str, int]) -> tuple[list[Candidate], int]:
        """The candidates, with positions at the earliest stamp, and how many detections were outvoted."""
        if not inputs:
            return [], 0
        stamp = min(stamps[name] for name in inputs)
        if self._version != self._rig.version or (stamp - self._epoch) / SECOND <= self._time:
            self.reset()
            self._epoch, self._time = stamp, 0.0
        now, names = (stamp - self._epoch) / SECOND, [eye.name for eye in self._eyes]
        elapsed, self._time = now - self._time, now
        unpaired = [
            _candidate({name: blob}, name, pixels, row >= len(found.blobs))
            for name, (pixels, found, _) in inputs.items()
            for row, blob in enumerate([*found.blobs, *found.faint])
            if row >= MAX_PAIRED or name not in names
        ]
        seen = Sightings.gather([inputs.get(name) for name in names], MAX_PAIRED)
        if not seen.blobs:
            return unpaired, 0

        times = np.array([(stamps.get(name, stamp) - self._epoch) / SECOND for name in names])
        recalled = self._memory.recall(seen, times)
        survey = Survey(self._eyes, seen, recalled, now - times, self._rig.config, self.config.parallax_px)
        groups, sure = pair(survey, self._knocks.misaligned)
        heirs = self._memory.heirs(recalled, groups)
        meetings = survey.locate(_unmerged(groups, heirs, recalled))
        if now >= self._focus_due and ((groups >= 0).sum(1) < self.config.min_votes).any():
            self._blurred, self._focus_due = blurred(seen.inputs), now + FOCUS_EVERY
        kept, watched = vote(
            survey, groups, sure, meetings.points, self._knocks.misaligned, self._blurred, self.config.min_votes
        )
        kept &= ~self._knocks.update(survey, groups, watched, elapsed)
        self._memory.keep(seen, recalled, times, groups, heirs, sure, kept)
        self._report({name for name, off in zip(names, self._knocks.misaligned, strict=True) if off})

        covariances, located = meetings.positions()
        candidates, clear = [], seen.clear.tolist()
        for index, group in zip(np.flatnonzero(kept).tolist(), groups[kept].tolist(), strict=True):
            rows = {name: row for name, row in zip(names, group, strict=True) if row >= 0}
            shown = max(rows, key=lambda name: clear[rows[name]])
            views = {name: seen.blobs[row] for name, row in rows.items()}
            candidate = _candidate(views, shown, inputs[shown][0], not clear[rows[shown]])
            candidate.faint &= len(views) < 3 or candidate.score < self.threshold
            if located[index] and sure[index]:
                candidate.position, candidate.covariance = meetings.points[index], covariances[index]
            candidates.append(candidate)
        blend_weakest(candidates, survey, groups[kept], meetings.points[kept])
        return candidates + unpaired, len(groups) - len(candidates)

    def _report(self, misaligned: set[str]) -> None:
        if new := ", ".join(sorted(misaligned - self.misaligned)):
            log.warning("%s: out of alignment with the other cameras. Run `ir-perception calibrate`.", new)
        self.misaligned = misaligned


def _candidate(views: dict[str, Blob], shown: str, pixels: Array, faint: bool) -> Candidate:
    score = 1 - math.prod(1 - blob.score for blob in views.values())
    return Candidate(score, faint, views, {name: (b.x, b.y) for name, b in views.items()}, pixels, views[shown])


def _unmerged(groups: Array, heirs: Array, recalled: Recalled) -> Array:
    """The groups without those blobs that also hold another group's target, as their centres are neither's."""
    if not recalled.merged.any():
        return groups
    claims = of_groups(recalled.claims, heirs, -1)
    shared = claims[(groups < 0) & of_groups(recalled.merged, claims, False)]
    return np.where(np.isin(groups, shared), -1, groups)
