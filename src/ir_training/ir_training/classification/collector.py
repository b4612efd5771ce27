"""Stands in for the pipeline's classifier, and keeps the crops and the motion of every track."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.signal import savgol_filter

from ir_perception.arrays import Array
from ir_perception.blobs import Blob
from ir_perception.classification import UNKNOWN, Belief, Classifier, Evidence
from ir_perception.classification.belief import crop_is_due
from ir_perception.classification.crops import crop, window
from ir_perception.classification.glints import Glint
from ir_perception.classification.spec import GLINT_FEATURES, MASK_FEATURES, MOTION_FEATURES, CropSpec
from ir_perception.classification.trail import Shift, Sighting, Trail, glint_of
from ir_training.classification.examples import UNLABELLED, VARIANTS, Look

PACES = (0.2, 2.0)  # times the real one
SMOOTH = 9  # sightings, over which a path is told from its jitter
SLOW_CAMERA_S = 0.095  # between the frames of a 9 Hz camera, less some slack


@dataclass
class Step:
    """One sighting, and the look that it led to."""

    stamp: float
    blob: Blob
    shift: Shift
    glint: Glint | None
    look: Look | None = None


class Collector(Classifier):
    def __init__(self, spec: CropSpec) -> None:
        self.crop, self.labels, self.network_seconds, self._tracks = spec, (), 0.0, 0
        self.picture: Array | None = None  # the last that held a target
        self.seen: list[Blob] = []
        self.waiting: list[Look] = []
        self.fresh: list[Look] = []
        self._followers: list[_Follower] = []

    def classify(self, sightings: Sequence[Sighting]) -> list[Evidence]:
        self.picture = sightings[0][0] if sightings else None
        self.waiting = [Look(crop(pixels, blob, self.crop), blob, "") for pixels, blob in sightings]
        return [Evidence(np.zeros(0), 0, look.crop, window(look.blob, self.crop)) for look in self.waiting]

    def belief(self) -> Belief:
        self._tracks += 1
        self._followers.append(_Follower(self, self._tracks))
        return self._followers[-1]

    def finish(self, rng: np.random.Generator) -> None:
        """At the end of a recording, gives the looks of labelled tracks their variants."""
        for follower in self._followers:
            if len(follower.steps) > SMOOTH and any(look.label not in (UNLABELLED, UNKNOWN) for look in follower.looks):
                paces = PACES[0] * (PACES[1] / PACES[0]) ** rng.random(VARIANTS)
                flown = [fly(follower.steps, pace, 0 if k else SLOW_CAMERA_S) for k, pace in enumerate(paces)]
                for look, rows in zip(follower.looks, np.stack(flown, 1), strict=True):
                    look.variants = rows
        self._followers.clear()


def fly(steps: Sequence[Step], pace: float, interval_s: float = 0) -> Array:
    """The motion at each look, had the target covered `pace` times the distance, with `interval_s` between frames.

    How fast a class crossed the picture says more about its heading and its pilot on that day than about the class.
    """
    scene = np.cumsum([step.shift or (0, 0) for step in steps], 0)
    path = savgol_filter(np.array([(step.blob.x, step.blob.y) for step in steps]) - scene, SMOOTH, 1, axis=0)
    following = np.diff((1 - pace) * path, axis=0, prepend=(1 - pace) * path[:1])
    trail, last, found = Trail(GLINT_FEATURES), -np.inf, []
    for step, extra in zip(steps, following.tolist(), strict=True):
        glint = step.glint if step.stamp - last >= interval_s else None
        last = step.stamp if glint else last
        trail.extend(step.stamp, step.blob, step.shift and (step.shift[0] + extra[0], step.shift[1] + extra[1]), glint)
        if step.look:
            found.append(np.full(len(MOTION_FEATURES), np.nan))
            if (features := trail.features(step.stamp, step.look.crop, 0)) is not None:
                found[-1][len(MASK_FEATURES) :] = features
    return np.array(found)


class _Follower(Belief):
    """Stands in for a track's belief."""

    def __init__(self, collector: Collector, track: int) -> None:
        super().__init__(None)
        self._collector, self._track = collector, track
        self._trails = Trail(MASK_FEATURES), Trail(GLINT_FEATURES)  # apart, since one may be ready before the other
        self.steps: list[Step] = []
        self.looks: list[Look] = []

    def observe(self, blob: Blob, stamp_s: float, shift: Shift = (0.0, 0.0), shown: Sighting | None = None) -> None:
        glint = glint_of(blob, shown, stamp_s) if shown and self._trails[1].wants_glint(stamp_s) else None
        for trail in self._trails:
            trail.extend(stamp_s, blob, shift, glint)
        self.steps.append(Step(stamp_s, blob, shift, glint))
        self._collector.seen.append(blob)
        if self.looks:
            self.looks[-1].frames += 1

    def due(self, stamp_s: float) -> bool:
        return not self.looks or crop_is_due(len(self.looks), stamp_s - self.looks[-1].stamp)

    def add(self, evidence: Evidence, stamp_s: float) -> None:
        if self.looks:
            self.looks[-1].frames -= 1
        look = self.steps[-1].look = self._collector.waiting.pop(0)
        look.track, look.stamp, look.motion = self._track, stamp_s, np.full(len(MOTION_FEATURES), np.nan)
        for trail, own in zip(self._trails, np.split(look.motion, [len(MASK_FEATURES)]), strict=True):
            if (features := trail.features(stamp_s, evidence.crop, evidence.window)) is not None:
                own[:] = features
        self.looks.append(look)
        self._collector.fresh.append(look)
