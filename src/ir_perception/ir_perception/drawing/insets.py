"""Magnified crops, in which a target of three pixels can be seen."""

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.drawing.contrast import to_colour, to_grey
from ir_perception.drawing.pen import PANEL

SIDES = (18, 24, 36, 72, 144, 288)  # of the crop; so few that the magnification does not pump as a mask changes
NOISE_SPAN = 16  # the least range in sigmas, so that noise does not pass for a target


def crop_side(size: float) -> int:
    """For a target of this many pixels across."""
    return next((side for side in SIDES if side >= 1.4 * size + 4), round(1.4 * size))


def inset(pixels: Array, x: float, y: float, side: int, noise: float, shown: int) -> Array:
    """The `side` pixels around (x, y), stretched on their own and drawn as squares, `shown` pixels across."""
    left, top = round(x) - side // 2, round(y) - side // 2
    crop = pixels[max(top, 0) : max(top + side, 0), max(left, 0) : max(left + side, 0)]
    picture = np.full((side, side, 3), PANEL, np.uint8)
    if crop.size:
        low, high = float(crop.min()), float(crop.max())
        spare = max(NOISE_SPAN * noise - (high - low), 1e-6 * abs(high), 1e-12)
        grey = to_grey(crop, low - 0.3 * spare, high + 0.7 * spare)
        picture[max(-top, 0) :, max(-left, 0) :][: len(crop), : crop.shape[1]] = to_colour(grey)
    return cv2.resize(picture, (shown, shown), interpolation=cv2.INTER_NEAREST if side <= shown else cv2.INTER_AREA)
