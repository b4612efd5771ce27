"""Flies the drawn shapes past a camera, frame by frame, for the model of motion.

Footage shows each class in few ways: if all its birds are far off and no drone hovers, a near bird moves like a drone.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from ir_perception.arrays import Array
from ir_perception.classification.spec import GLINT_FEATURES
from ir_perception.classification.trail import SPAN_S, Trail, glint_of
from ir_training.classification.drawn import SHAPES, bird, blob_of, paint

RATE = 30  # frames a second
LOOK_EVERY = 15  # frames
LENGTHS = (1.0, 20.0)  # pixels
WING_BEATS, GLIDING = (2.5, 9.0), 0.4  # a second; the share of birds that hold their wings still
SHAKEN, SHAKES = 0.4, (0.15, 3.0)  # the share of flights with camera shake that is not taken out, and its pixels


@dataclass(frozen=True)
class Manner:
    """Ranges over the flights of a class. Distances are in its lengths, or in wingspans."""

    speed: tuple[float, float]  # a second, ahead
    turn: tuple[float, float]  # radians a second
    drift: tuple[float, float]  # a second, in a direction that changes at will
    rock: float  # radians


MANNERS = {
    "airplane": (Manner((1.5, 6), (0.002, 0.05), (0.002, 0.02), 0.005),),
    "bird": (Manner((4, 22), (0.05, 0.7), (0.2, 1.5), 0.1), Manner((3, 12), (0.2, 0.9), (0.5, 3), 0.2)),  # soaring
    "drone": (
        Manner((0.01, 0.1), (0.01, 0.3), (0.03, 0.6), 0.02),  # hovering
        Manner((1, 14), (0.02, 0.4), (0.1, 1.5), 0.03),  # cruising
        Manner((0.1, 2), (0.05, 0.5), (0.6, 8), 0.08),  # steered about
    ),
    "helicopter": (Manner((0.05, 1), (0.01, 0.2), (0.01, 0.1), 0.01), Manner((1, 5), (0.005, 0.12), (0.01, 0.1), 0.01)),
}


def flight(label: str, rng: Generator) -> Array:
    """Rows of GLINT_FEATURES, from two seconds in the life of one of `SHAPES`."""
    times, seed = np.arange(SPAN_S * RATE + 1) / RATE, rng.integers(1 << 32)
    length = _between(rng, LENGTHS)
    views, path = _course(MANNERS[label][rng.integers(len(MANNERS[label]))], len(times), rng)
    views, path, side = views * length / 2, path * length, int(1.6 * length) + 12
    stroke = rng.uniform(0.4, 0.9) * (label == "bird" and rng.random() > GLIDING)
    wings = 0.2 + stroke * np.sin(2 * np.pi * (rng.uniform(*WING_BEATS) * times + rng.random()))
    blur, gain, noise, level = rng.uniform(0.5, 0.9), rng.uniform(0.6, 2), _between(rng, (0.005, 0.06)), 0.0
    corners, cut = np.floor(path), rng.uniform(0.35, 0.65)  # the picture follows the target by whole pixels
    shifts = -np.diff(corners, axis=0, prepend=corners[:1])
    if rng.random() < SHAKEN:
        shifts += _between(rng, SHAKES) * np.diff([_wander(rng, len(times) + 1, 0.04) for _ in "xy"]).T
    trail, parts, found = Trail(GLINT_FEATURES), SHAPES[label][0](rng), []
    for frame, time in enumerate(times):
        parts = bird(np.random.default_rng(seed), wings[frame]) if stroke or (label == "bird" and not frame) else parts
        pixels = paint(parts, views[frame], side / 2 + path[frame] - corners[frame], side, blur)
        level = level or gain / pixels.max()
        pixels = np.minimum(pixels * level, 1)
        blob = blob_of(pixels > cut * pixels.max())
        shown = pixels + rng.normal(0, noise, pixels.shape), blob
        trail.extend(time, blob, tuple(shifts[frame]), glint_of(blob, shown, time))
        if frame % LOOK_EVERY == 0 and (features := trail.features(time, pixels, side)) is not None:
            found.append(features)
    return np.array(found)


def _course(manner: Manner, frames: int, rng: Generator) -> tuple[Array, Array]:
    """For each frame, the 2x3 view of the body, and its place in the picture in lengths."""
    turning = _between(rng, manner.turn) * _wander(rng, frames, 1.0)
    heading = rng.uniform(0, 2 * np.pi) + turning.cumsum() / RATE
    ahead = np.stack([np.cos(heading), np.sin(heading), np.full(frames, rng.normal(0, 0.12))], 1)
    drift = np.stack([_wander(rng, frames, 0.9) * share for share in (1, 1, 0.5)], 1)
    velocity = _between(rng, manner.speed) * ahead + _between(rng, manner.drift) * drift
    roll, pitch = (manner.rock * _wander(rng, frames, 0.25) for _ in range(2))
    camera = Rotation.from_euler("x", rng.triangular(0, 8, 50), degrees=True).as_matrix()[::2] * [[1], [-1]]
    poses = Rotation.from_euler("xyz", np.stack([roll - 0.7 * turning, pitch / 2, heading], 1)).as_matrix()
    return camera @ poses, velocity.cumsum(0) / RATE @ camera.T


def _wander(rng: Generator, frames: int, seconds: float) -> Array:
    """Smooth noise with a spread of 1, which takes about that long to change."""
    sigma = seconds * RATE
    smooth = gaussian_filter1d(rng.normal(size=frames + int(8 * sigma)), sigma)[int(4 * sigma) :][:frames]
    return smooth * math.sqrt(2 * math.sqrt(math.pi) * sigma)


def _between(rng: Generator, ends: tuple[float, float]) -> float:
    return math.exp(rng.uniform(*np.log(ends)))
