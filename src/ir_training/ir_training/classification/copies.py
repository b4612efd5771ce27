"""Changed copies of a recording. They pass through the detector and the tracker, so masks and motion change too."""

from typing import Literal

import cv2
import numpy as np

from ir_perception.arrays import Array

Copy = Literal["plain", "noisy", "distant"]
NOISE = (0.01, 0.03)  # of a frame's range
SCALES = (0.3, 0.6)
SHARPNESS = 0.7  # the blur of a camera's optics, in pixels


class Change:
    """What one copy does to each of its frames."""

    def __init__(self, copy: Copy, rng: np.random.Generator) -> None:
        self._copy, self._rng, self._noise = copy, rng, rng.uniform(*NOISE)
        self.scale = rng.uniform(*SCALES) if copy == "distant" else 1.0

    def __call__(self, pixels: Array) -> Array:
        if self._copy == "plain":
            return pixels
        x = pixels.astype(np.float32)
        if self._copy == "noisy":  # as fusion gives it from noisier cameras: resampled
            return cv2.sepFilter2D(self._noisy(x, self._noise), -1, *[np.array([0, 0.75, 0.25], np.float32)] * 2)
        x = cv2.resize(x, None, fx=self.scale, fy=self.scale, interpolation=cv2.INTER_AREA)
        return self._noisy(cv2.GaussianBlur(x, (0, 0), SHARPNESS * (1 - self.scale**2) ** 0.5), self._noise / 5)

    def _noisy(self, x: Array, share: float) -> Array:
        noise = self._rng.standard_normal(x.shape[:2], np.float32) * (share * float(np.ptp(x)))
        return x + (noise if x.ndim == 2 else noise[..., None])
