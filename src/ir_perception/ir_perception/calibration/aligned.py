"""Calibrates cameras that stand side by side, from the scenery."""

from collections.abc import Iterable

import numpy as np

from ir_perception.arrays import Array
from ir_perception.calibration.homography import Alignment, align
from ir_perception.camera import Camera
from ir_perception.config import Config
from ir_perception.frames import Frame

EXPOSURE = 10  # sets that are averaged into one picture: noise falls, and a motion blurs all cameras alike
PICTURES = 3
STRIDE = 30  # sets from one picture's start to the next's
SETS = STRIDE * (PICTURES - 1) + EXPOSURE


def fit_homographies(config: Config, sets: Iterable[list[Frame]]) -> dict[str, Alignment]:
    """For each camera but the first. Raises ValueError, which names the camera and the cause."""
    first, *others = config.cameras
    cameras = {name: Camera(name, config.camera(name)) for name in config.cameras}
    sums: dict[str, list[list[Array]]] = {name: [] for name in others}
    counts = dict.fromkeys(others, 0)
    for frames in sets:
        shots = {
            frame.camera: shot for frame in frames if (shot := cameras[frame.camera].prepare(frame)).state != "frozen"
        }
        for name in [name for name in others if first in shots and name in shots and counts[name] < SETS]:
            step, counts[name] = counts[name] % STRIDE, counts[name] + 1
            if step >= EXPOSURE:
                continue
            pair = [_picture(shots[each].pixels, shots[each].ignore) for each in (first, name)]
            if sums[name] and [each.shape for each in pair] != [each.shape for each in sums[name][-1]]:
                raise ValueError(f"{first} or {name} changes the size of its frames")
            sums[name].append([a + b for a, b in zip(pair, sums[name].pop(), strict=True)] if step else pair)
        if min(counts.values()) == SETS:
            break
    found = {}
    for name, pairs in sums.items():
        if not pairs:
            raise ValueError(f"{name} has no frame from the same moment as {first}")
        try:
            found[name] = align([(a, b) for a, b in pairs])
        except ValueError as error:
            raise ValueError(
                f"{name} against {first}: {error}. Record distant trees, buildings or cloud across the whole view, "
                "and set `polarity` for a black-hot camera"
            ) from error
    return found


def _picture(pixels: Array, ignore: Array | None) -> Array:
    picture = pixels.astype(np.float32) - np.float32(pixels.mean())
    return picture if ignore is None else np.where(ignore, np.float32(np.nan), picture)
