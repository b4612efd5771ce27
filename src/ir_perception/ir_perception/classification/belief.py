"""Pools what has been seen of one target into a label and a calibrated score."""

import math
from dataclasses import dataclass

import numpy as np

from ir_perception.arrays import Array
from ir_perception.blobs import Blob
from ir_perception.classification.motion import motion_logits, movement
from ir_perception.classification.spec import UNKNOWN, ClassifierSpec
from ir_perception.classification.trail import Shift, Sighting, Trail, glint_of

MEMORY_S = 10.0  # older evidence fades, so a target that comes closer is judged by its better views
FIRST_LOOKS, FIRST_INTERVAL_S, INTERVAL_S = 4, 0.06, 0.19


@dataclass(frozen=True, eq=False)
class Evidence:
    """What one crop says."""

    logits: Array  # one for each label, then the logit of being none of them
    pixels: int  # in the target's mask
    crop: Array
    window: float  # pixels that the crop spans


class Belief:
    """The class of one track, or of a lone detection."""

    def __init__(self, spec: ClassifierSpec | None) -> None:
        self._spec = spec
        self._trail = Trail(spec.motion.features) if spec and spec.motion else None
        self._moved = False
        self._looks = 0
        self._weight = 0.0
        self._stamp_s = -math.inf
        classes = len(spec.labels) if spec else 0
        self._logits, self._motion, self._pixels = np.zeros(classes + 1), np.zeros(classes), 0.0  # fading means
        self._verdict = (UNKNOWN, 0.0)

    def observe(self, blob: Blob, stamp_s: float, shift: Shift = (0.0, 0.0), shown: Sighting | None = None) -> None:
        """Notes where the target is, in every frame that shows it.

        `shift` is how many pixels the camera's own motion has moved the scene since the last call. None says that the
        two positions cannot be compared, as when they are from different cameras. `shown` is the picture in which
        its light is measured.
        """
        if self._trail:
            glint = glint_of(blob, shown, stamp_s) if shown and self._trail.wants_glint(stamp_s) else None
            self._trail.extend(stamp_s, blob, shift, glint)

    def due(self, stamp_s: float) -> bool:
        """Whether a new crop is worth its cost now."""
        return self._spec is not None and crop_is_due(self._looks, stamp_s - self._stamp_s)

    def add(self, evidence: Evidence, stamp_s: float) -> None:
        """Takes in one crop, and the motion that led up to it."""
        if self._spec is not None:
            motion = self._trail.features(stamp_s, evidence.crop, evidence.window) if self._trail else None
            self.weigh(evidence.logits, evidence.pixels, motion, stamp_s)

    def weigh(self, logits: Array, pixels: int, motion: Array | None, stamp_s: float) -> None:
        """As `add`, with the features of the motion already measured."""
        assert self._spec is not None
        moves = self._spec.motion
        self._weight = self._weight * math.exp(-abs(stamp_s - self._stamp_s) / MEMORY_S) + 1
        self._logits += (logits - self._logits) / self._weight
        self._pixels += (pixels - self._pixels) / self._weight
        self._motion -= self._motion / self._weight
        if moves and motion is not None:
            self._motion += motion_logits(motion, moves) / self._weight
            self._moved |= movement(motion) > 0
        self._looks += 1
        self._stamp_s = stamp_s
        self._verdict = self._decide(self._spec)

    def verdict(self) -> tuple[str, float]:
        """The label and the chance that it is right; `unknown` has the score 0."""
        return self._verdict

    def parts(self) -> Array:
        """Three rows of class logits, which the calibration's `single`, `pooled` and `motion` multiply and sum."""
        fresh = 1 / self._weight
        return np.array([fresh * self._logits[:-1], (1 - fresh) * self._logits[:-1], self._motion])

    def _decide(self, spec: ClassifierSpec) -> tuple[str, float]:
        factors, limits = spec.calibration, spec.thresholds
        logits = np.array([factors.single, factors.pooled, factors.motion]) @ self.parts()
        score = 1 / float(np.exp(logits - logits.max()).sum())
        clutter = (1 + math.tanh(self._logits[-1] / 2)) / 2
        shapeless = self._pixels < limits.min_pixels and not self._moved
        if shapeless or score < limits.min_score or clutter > limits.max_clutter:
            return UNKNOWN, 0.0
        return spec.labels[int(logits.argmax())], score


def crop_is_due(looks: int, since_s: float) -> bool:
    """A new track is cropped in quick succession, and then five times a second."""
    return abs(since_s) >= (FIRST_INTERVAL_S if looks < FIRST_LOOKS else INTERVAL_S)
