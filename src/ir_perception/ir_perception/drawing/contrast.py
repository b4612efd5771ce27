"""Turns counts of any depth into grey levels for the eye. Detection never sees these."""

import math

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.frames import SECOND

SETTLING = 1.5  # seconds in which the range follows a change in the scene
NOISE_SPAN = 40  # the range covers at least this many sigmas, so that an empty sky stays calm
MARGINS = (0.12, 0.25)  # of the range, left below and above the scene for colder and hotter targets


class Contrast:
    """One camera's range. A few wild pixels do not move it, and it glides where a per-frame stretch would flicker."""

    def __init__(self) -> None:
        self._range: Array | None = None
        self._stamp = 0

    def follow(self, pixels: Array, noise: float, stamp_ns: int) -> tuple[float, float]:
        """The counts to show as black and as white."""
        stride = max(min(pixels.shape) // 48, 1)
        sample = np.sort(pixels[::stride, ::stride], None)
        low, high = float(sample[len(sample) // 100]), float(sample[-1 - len(sample) // 100])
        span = max(high - low, NOISE_SPAN * noise, 1e-6 * abs(high), 1e-12)
        wanted = (low + high) / 2 + span * np.array([-0.5 - MARGINS[0], 0.5 + MARGINS[1]])
        elapsed, self._stamp = (stamp_ns - self._stamp) / SECOND, stamp_ns
        # After a shutter calibration or a cut, gliding would show a black or white picture for seconds.
        if self._range is None or elapsed < 0 or np.abs(wanted - self._range).max() > 0.5 * np.ptp(self._range):
            self._range = wanted
        self._range = wanted + (self._range - wanted) * math.exp(-max(elapsed, 0) / SETTLING)
        return float(self._range[0]), float(self._range[1])


def to_grey(pixels: Array, low: float, high: float) -> Array:
    gain = 255 / (high - low)
    return cv2.addWeighted(pixels, gain, pixels, 0, -low * gain, dtype=cv2.CV_8U)


def to_colour(grey: Array) -> Array:
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
