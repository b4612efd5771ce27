"""Finds cameras that are much less sharp than another. They lose small targets, so they may not vote against one."""

import numpy as np

from ir_perception.arrays import Array
from ir_perception.fusion.wide.sightings import Input

STRIDE = 8  # between the rows, and the columns, that are read
SOFT = 0.5  # of the sharpest camera's sharpness
TELLING = 0.015  # sharpness below which a scene has no edge to judge by


def blurred(inputs: list[Input | None]) -> Array:
    sharpness = np.array([_sharpness(each[0]) if each else np.inf for each in inputs])
    best = sharpness[np.isfinite(sharpness)].max()
    return (sharpness < SOFT * best) & (best > TELLING)


def _sharpness(pixels: Array) -> float:
    """0 for smooth slopes or mere noise, and 3/16 for perfect edges, whatever the gain.

    The mean square difference of pixels grows with their distance across an edge, and with its square along a slope.
    """
    if min(pixels.shape) <= 8:
        return 0.0
    d1, d2, d4, d8 = _mean_squares(pixels[:, ::STRIDE]) + _mean_squares(pixels[::STRIDE].T)
    return float((d2 - d1) / (d8 - d4) - 1 / 16) if d8 - d4 > d1 / 2 else 0.0


def _mean_squares(columns: Array) -> Array:
    """For pixels 1, 2, 4 and 8 apart, without the roughest columns: one stuck pixel would outweigh the scene."""
    values = columns.astype(float)
    table = np.array([np.square(values[lag:] - values[:-lag]).mean(0) for lag in (1, 2, 4, 8)])
    return table[:, np.argsort(table[0])[: values.shape[1] * 9 // 10 + 1]].mean(1)
