"""Turns a picture of any depth into the networks' input. Training uses the same function."""

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.segmentation.spec import Contrast

SAMPLES = 4096  # pixels, about, from which the unit is estimated
FLOAT_LEVELS = 16384  # grey levels assumed in the range of a float picture


def normalise(pixels: Array, contrast: Contrast, step: float | None = None, out: Array | None = None) -> Array:
    """The asinh of contrast against the local background, as float32, in a unit set by the picture's quietest quarter.

    A unit taken from the whole range would let the sun or warm ground flatten a target in the sky.
    """
    height, width = pixels.shape
    if out is None:
        out = np.empty((height, width), np.float32)
    out[:] = pixels
    blocks = (max(width // contrast.block, 1), max(height // contrast.block, 1))
    coarse = cv2.resize(out, blocks, interpolation=cv2.INTER_AREA)
    out -= cv2.resize(cv2.medianBlur(coarse, 5), (width, height))

    stride = int((height * width / SAMPLES) ** 0.5) | 1  # odd, so that it does not lock on to a sensor's pattern
    sample = np.sort(np.abs(out[::stride, ::stride]), axis=None)
    quiet, busy = float(sample[len(sample) // 4]), float(sample[len(sample) * 19 // 20])
    out *= np.float32(1 / max(contrast.quiet * quiet, contrast.busy * busy, contrast.levels * grey_level(pixels, step)))
    return np.arcsinh(out, out=out)


def grey_level(pixels: Array, step: float | None) -> float:
    """`step` if it is known. For floats, a share of the range, but never so fine as float32's rounding."""
    if step is not None:
        return step
    if pixels.dtype.kind in "ui":
        return 1.0
    low, high = cv2.minMaxLoc(pixels)[:2]
    return max((high - low) / FLOAT_LEVELS, max(abs(low), abs(high)) * 4e-6, 1e-30)
