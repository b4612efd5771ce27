"""Asks each aligned camera whether it supports what was found in the fused picture.

A vote asks less than a detection: a camera supports a blob if its own contrast there fits the clearest camera's, and
opposes it only if that is significantly lower and no displaced copy is near. A camera that cannot see the spot, or is
too noisy to tell, abstains.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ir_perception.blobs import Blob
from ir_perception.config import FusionConfig
from ir_perception.fusion import parallax
from ir_perception.fusion.candidates import FUSED, Candidate
from ir_perception.fusion.contrast import Probe
from ir_perception.fusion.pixel import Blend

FITS = 0.3  # of the clearest camera's contrast
SIGNIFICANT = 2.5  # sigmas
ALONE = 5.0  # sigmas
MARGIN = 1.0  # pixels around a box that still belong to it
APART = 1.5  # pixels
DISPLACED = 0.3  # energy of the difference between two cameras' windows, over that of the window


@dataclass
class _Ballot:
    lead: int  # the layer that shows it most clearly
    sign: float  # -1 for a cold target
    support: dict[int, Blob]
    oppose: set[int]
    displaced: bool  # the cameras' windows differ by more than noise and gain explain
    searched: bool = False  # `support` holds each camera's own blob
    apart: bool = False  # and those are at different places


class Poll:
    """The votes of one set. Put the fused picture's clear blobs first, then one camera's own, then the faint ones."""

    def __init__(self, blend: Blend, config: FusionConfig) -> None:
        self._blend, self._config = blend, config
        self._standing: list[tuple[_Ballot, Candidate]] = []
        self.outvoted = 0  # of the clear ones

    @property
    def candidates(self) -> list[Candidate]:
        return [candidate for _, candidate in self._standing]

    @property
    def displaced(self) -> bool:
        """Whether the cameras show a clear target at different places."""
        return any(ballot.apart for ballot, _ in self._standing)

    def clear(self, blobs: Sequence[Blob]) -> None:
        for blob in sorted(blobs, key=lambda blob: -blob.mask.size):  # a whole before its pieces
            if ballot := self._new(blob):
                if ballot.displaced:
                    _search(self._blend, ballot, blob, self._config.parallax_px)
                self.outvoted += not self._elect(ballot, blob, faint=False)

    def solo(self, blobs: Sequence[Blob]) -> None:
        """They count only where the average has split a target into copies too faint to find."""
        for blob in blobs:
            if any(_holds(each.blob, blob) for _, each in self._standing):
                continue
            if (ballot := self._new(blob)) and ballot.displaced:
                _search(self._blend, ballot, blob, self._config.parallax_px)
                if ballot.apart:
                    self._elect(ballot, blob, faint=False)

    def faint(self, blobs: Sequence[Blob]) -> None:
        for blob in blobs:
            if ballot := self._new(blob):
                self._elect(ballot, blob, faint=True)

    def _new(self, blob: Blob) -> _Ballot | None:
        """Its ballot, unless it is a copy or piece of a displaced target."""
        if (ballot := _count(self._blend, blob)) is None:
            return None
        for other, candidate in self._standing:
            if other.searched and _holds(other.support.get(ballot.lead), blob):
                candidate.score = max(candidate.score, blob.score)
                return None
        return ballot

    def _elect(self, ballot: _Ballot, blob: Blob, faint: bool) -> bool:
        if len(ballot.support) < min(self._config.min_votes, len(ballot.support) + len(ballot.oppose)):
            return False
        candidate = _candidate(self._blend, ballot, blob, faint)
        if ballot.searched:
            pieces = [each for _, each in self._standing if ballot.support[ballot.lead].covers(each.blob, MARGIN)]
            candidate.score = max(each.score for each in (candidate, *pieces))
            self._standing = [entry for entry in self._standing if entry[1] not in pieces]
        self._standing.append((ballot, candidate))
        return True


def _count(blend: Blend, blob: Blob) -> _Ballot | None:
    seeing = [k for k, camera in enumerate(blend.cameras) if blend.canvas.sees(camera, blob.x, blob.y)]
    voters = [k for k in seeing if blend.trusted[k]] or seeing
    if not voters:
        return None
    if len(blend.cameras) == 1:
        return _Ballot(0, 1.0, {0: blob}, set(), False)
    probe = Probe.around(blob, blend.canvas.shape)
    windows = blend.layers[(slice(None), *probe.window)].reshape(len(blend.cameras), -1)
    windows = windows - windows.sum(1, keepdims=True) / np.float32(windows.shape[1])
    signed = (windows @ probe.kernel.ravel()).tolist()
    products = (windows @ windows.T / windows.shape[1]).tolist()
    sigma = [noise * probe.gain for noise in blend.noise]
    lead = max(voters, key=lambda k: abs(signed[k]) - 2 * sigma[k])
    sign = 1.0 if signed[lead] >= 0 else -1.0
    expected = sign * signed[lead] - sigma[lead]  # the largest of several is probably flattered by its noise
    # Where one camera alone sees, the picture is noisier than the segmenter takes it to be.
    if len(seeing) == 1 and sign * signed[lead] < ALONE * sigma[lead]:
        return None
    ballot = _Ballot(lead, sign, {lead: blob}, set(), False)
    for k in voters:
        if k == lead or products[k][k] < (0.02 * blend.noise[k]) ** 2:  # flat: dazzled at this spot
            continue
        contrast = sign * signed[k]
        if contrast > max(FITS * expected, 0.5 * sigma[k]):
            ballot.support[k] = blob
        elif expected - contrast > SIGNIFICANT * sigma[k]:
            ballot.oppose.add(k)
        difference = products[k][k] + products[lead][lead] - 2 * products[k][lead]
        noise = 2 * (blend.noise[k] ** 2 + blend.noise[lead] ** 2)
        ballot.displaced |= k in ballot.oppose or difference > DISPLACED * products[lead][lead] + noise
    return ballot


def _search(blend: Blend, ballot: _Ballot, blob: Blob, radius: float) -> None:
    """Replaces the fused blob by each camera's own, and turns those that have one elsewhere into supporters."""
    canvas, cameras = blend.canvas, blend.cameras
    own = parallax.outline(blend.layers[ballot.lead], blob, ballot.sign, blend.noise[ballot.lead])
    found = parallax.copies(blend.layers, blend.noise, ballot.lead, own, ballot.sign, radius * canvas.scale)
    found = {
        k: copy
        for k, copy in {**found, ballot.lead: own}.items()
        if (blend.trusted[k] or k == ballot.lead) and canvas.sees(cameras[k], copy.x, copy.y)
    }
    # Near its edge, a camera's copy may be out of its view.
    reach = max(own.w, own.h)
    around = [(own.x + dx, own.y + dy) for dx, dy in ((-reach, 0), (reach, 0), (0, -reach), (0, reach))]
    against = {k for k in ballot.oppose - set(found) if all(canvas.sees(cameras[k], x, y) for x, y in around)}
    # Parallax shows in every camera. A lookalike in just some is likelier another insect or stuck pixel.
    if against:
        found = {k: copy for k, copy in found.items() if k not in ballot.oppose or own.covers(copy, MARGIN)}
    ballot.support.update(found)
    ballot.oppose, ballot.searched = against, True
    ballot.apart = any(math.hypot(copy.x - own.x, copy.y - own.y) > APART for copy in found.values())


def _holds(whole: Blob | None, piece: Blob) -> bool:
    """A speck at the middle of a large target does not stand for it."""
    return whole is not None and whole.covers(piece, MARGIN) and 3 * max(whole.w, whole.h) > max(piece.w, piece.h)


def _candidate(blend: Blend, ballot: _Ballot, blob: Blob, faint: bool) -> Candidate:
    canvas, support = blend.canvas, sorted(ballot.support.items())
    views = {blend.cameras[k]: canvas.to_camera(blend.cameras[k], own) for k, own in support}
    x, y = np.mean([(own.x, own.y) for _, own in support], 0).tolist() if ballot.searched else (blob.x, blob.y)
    # The fused picture shows a displaced target several times over, which no classifier should see.
    seen = (blend.layers[ballot.lead], ballot.support[ballot.lead]) if ballot.searched else (blend.pixels, blob)
    return Candidate(blob.score, faint, views, {FUSED: canvas.to_reference(x, y)}, *seen)
