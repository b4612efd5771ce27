"""Measures a target's light in every frame, to a fraction of a pixel, and describes how it changes along a track."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ir_perception.arrays import Array, rim_of
from ir_perception.blobs import Blob

MARGIN = 3  # pixels around a mask
FOOT = 0.25  # of the peak; fainter light is left out, with the noise in it
RATE = 30  # Hz, to which every camera's glints are resampled
BRIEF, QUICK, SLOW = 3, 4, 12  # steps at that rate; QUICK is about half a wing beat
CALM = 2.0  # pixels a second, below which a heading is noise


class Glint(NamedTuple):
    """Pairs are complex numbers, which halves the work of resampling them."""

    stamp_s: float
    place: complex  # the centre of its light
    shape: complex  # elongation (1 is level, -1 upright) and slant
    light: complex  # the logs of its glow, and of its footprint: the glow over the peak


def measure(pixels: Array, blob: Blob, stamp_s: float) -> Glint | None:
    """None where the picture shows nothing."""
    left, top = max(blob.left - MARGIN, 0), max(blob.top - MARGIN, 0)
    right, bottom = blob.left + blob.w, blob.top + blob.h
    patch = pixels[top : bottom + MARGIN, left : right + MARGIN].astype(np.float32)
    inner = patch[blob.top - top : bottom - top, blob.left - left : right - left]
    if not inner.size:
        return None
    rim = rim_of(patch)
    rim.sort()
    sky = rim.item(len(rim) // 2)
    low, high = cv2.minMaxLoc(inner)[:2]
    peak = high - sky if high - sky >= sky - low else low - sky
    if not 0 < abs(peak) < math.inf:
        return None
    patch -= sky + FOOT * peak
    patch /= peak
    moments = cv2.moments(np.maximum(patch, 0, out=patch))
    if not 0 < (mass := moments["m00"]) < math.inf:
        return None
    spread = moments["mu20"] + moments["mu02"] + mass / 6  # a pixel has a size of its own
    return Glint(
        stamp_s,
        complex(left + moments["m10"] / mass, top + moments["m01"] / mass),
        complex(moments["mu20"] - moments["mu02"], 2 * moments["mu11"]) / spread,
        complex(math.log(mass * abs(peak)), math.log(mass)),
    )


def describe(glints: Sequence[Glint], length: float) -> list[float]:
    """The features `spec.GLINT_FEATURES` of a target `length` pixels long, seen for at least 0.9 s."""
    stamps, *series = np.array(glints).T
    grid = np.arange(stamps[0].real, stamps[-1].real + 1e-6, 1 / RATE)
    place, shape, light = (np.interp(grid, stamps.real, each) for each in series)
    velocity = _change(place, SLOW) * (RATE / SLOW)
    speeds = np.abs(velocity)
    speed, swerve = _mean(speeds), _size(_change(velocity, SLOW)) * RATE / SLOW
    jolts = _change(_change(place, BRIEF), BRIEF)
    quick, slow = _change(light, QUICK), _change(light, SLOW)
    amounts = [  # each with the floor below which it is noise
        speed / length + 0.2,
        swerve / length + 0.1,
        swerve / (speed + CALM) + 0.02,
        _size(_change(speeds, SLOW)) * RATE / SLOW / (speed + CALM) + 0.02,
        1 - (abs(velocity.sum()) / len(velocity) + 1) / (speed + 1) + 0.003,
        _size(jolts) / length + 0.02,
        _size(jolts.imag) / (_size(jolts.real) + 0.02) + 0.1,
        _size(quick.real) + 0.01,
        _size(slow.real) + 0.01,
        _size(quick.imag) + 0.01,
        _size(slow.imag) + 0.01,
        _size(_change(shape, QUICK)) + 0.01,
        _size(_change(shape, SLOW)) + 0.01,
        _size(shape.imag) + 0.02,
    ]
    return [*map(math.log, amounts), _mean(shape.real)]


def _change(series: Array, steps: int) -> Array:
    return series[steps:] - series[:-steps]


def _mean(series: Array) -> float:
    return sum(series.tolist()) / len(series)  # quicker than NumPy's, for so few


def _size(series: Array) -> float:
    return _mean(np.abs(series))
