"""Pools what has been seen of one target into a label and a calibrated score."""

import math
from dataclasses import dataclass

import numpy as np

from ir_perception.arrays import Array
from ir_perception.classification.spec import UNKNOWN, ClassifierSpec

__all__ = ["UNKNOWN", "Belief", "Evidence"]

MEMORY_S = 10.0  # older evidence fades, so a target that comes closer is judged by its better views
FIRST_LOOKS, FIRST_INTERVAL_S, INTERVAL_S = 5, 0.06, 0.19


@dataclass(frozen=True, eq=False)
class Evidence:
    """What one crop says."""

    logits: Array  # one for each label, then the logit of being none of them
    pixels: int  # in the target's mask


class Belief:
    """The class of one track, or of a lone detection."""

    def __init__(self, spec: ClassifierSpec | None) -> None:
        self._spec = spec
        self._looks = 0
        self._weight = 0.0
        self._stamp_s = -math.inf
        self._logits = np.zeros(len(spec.labels) + 1 if spec else 0)
        self._pixels = 0.0

    def add(self, evidence: Evidence, stamp_s: float) -> None:
        """Takes in one crop."""
        self._weight = self._weight * math.exp(-abs(stamp_s - self._stamp_s) / MEMORY_S) + 1
        self._logits += (evidence.logits - self._logits) / self._weight
        self._pixels += (evidence.pixels - self._pixels) / self._weight
        self._looks += 1
        self._stamp_s = stamp_s

    def due(self, stamp_s: float) -> bool:
        """Whether a new crop is worth its cost now."""
        interval = FIRST_INTERVAL_S if self._looks < FIRST_LOOKS else INTERVAL_S
        return self._spec is not None and abs(stamp_s - self._stamp_s) >= interval

    def verdict(self) -> tuple[str, float]:
        """The label and the chance that it is right; `unknown` has the score 0."""
        spec = self._spec
        if spec is None or not self._looks or self._pixels < spec.thresholds.min_pixels:
            return UNKNOWN, 0.0
        factor = spec.calibration.pooled + (spec.calibration.single - spec.calibration.pooled) / self._weight
        logits = factor * self._logits[:-1]
        score = 1 / float(np.exp(logits - logits.max()).sum())
        clutter = (1 + math.tanh(self._logits[-1] / 2)) / 2
        if score < spec.thresholds.min_score or clutter > spec.thresholds.max_clutter:
            return UNKNOWN, 0.0
        return spec.labels[int(logits.argmax())], score
