"""Changed copies of a recording. They pass through the detector and the tracker, so masks and motion change too."""

from typing import Literal

import cv2
import numpy as np

from ir_perception.arrays import Array

Copy = Literal["plain", "noisy", "distant", "far"]
NOISE = (0.01, 0.03)  # of a frame's range
SCALES = (0.3, 0.6)
FAR_LENGTHS, FAR_SCALES = (1.3, 3.0), (0.15, 0.9)  # a far copy's target in pixels, as nearly as these scales allow
FAR_NOISE, FAR_BLUR = (0.002, 0.012), (0.4, 0.7)
SHARPNESS = 0.7  # the blur of a camera's optics, in pixels
USUAL_LENGTH = 8.0


class Change:
    """What one copy does to each of its frames."""

    def __init__(self, copy: Copy, rng: np.random.Generator, length: float = USUAL_LENGTH) -> None:
        """`length` is that of the recording's target, in pixels."""
        self._copy, self._rng, self._noise = copy, rng, rng.uniform(*NOISE)
        self.scale = rng.uniform(*SCALES) if copy == "distant" else 1.0
        self._blur, self._memory = SHARPNESS, 0.0
        self._grain: Array | None = None
        if copy == "distant":
            self._noise /= 5
        elif copy == "far":
            self.scale = float(np.clip(rng.uniform(*FAR_LENGTHS) / length, *FAR_SCALES))
            self._noise, self._blur = float(np.exp(rng.uniform(*np.log(FAR_NOISE)))), rng.uniform(*FAR_BLUR)
            self._memory = rng.uniform(0, 0.8)  # cameras and codecs carry noise over from frame to frame

    def __call__(self, pixels: Array) -> Array:
        if self._copy == "plain":
            return pixels
        x = pixels.astype(np.float32)
        if self._copy == "noisy":  # as fusion gives it from noisier cameras: resampled
            return cv2.sepFilter2D(self._noisy(x), -1, *[np.array([0, 0.75, 0.25], np.float32)] * 2)
        x = cv2.resize(x, None, fx=self.scale, fy=self.scale, interpolation=cv2.INTER_AREA)
        return self._noisy(cv2.GaussianBlur(x, (0, 0), self._blur * (1 - self.scale**2) ** 0.5))

    def _noisy(self, x: Array) -> Array:
        grain = self._rng.standard_normal(x.shape[:2], np.float32)
        if self._memory and self._grain is not None and self._grain.shape == grain.shape:
            grain = self._memory * self._grain + (1 - self._memory**2) ** 0.5 * grain
        self._grain, noise = grain, grain * (self._noise * float(np.ptp(x)))
        return x + (noise if x.ndim == 2 else noise[..., None])
