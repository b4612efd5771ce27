"""Chooses the windows that the refiner reads, cuts them out, and joins its answers."""

from collections.abc import Iterator, Sequence

import numpy as np

from ir_perception.arrays import Array

Corner = tuple[int, int]  # top, left
CLEARANCE = 6  # pixels; the refiner overlooks a target in the very corner of its window
RIM = 4  # pixels at a window's edge that do not count as covered


def choose(spots: Array, size: int, limit: int) -> tuple[list[Corner], bool]:
    """Windows that cover the (y, x) spots, which come most urgent first, and whether the limit left some out."""
    corners: list[Corner] = []
    while len(spots) and len(corners) < limit:
        y, x = spots[0].tolist()
        corners.append((y - size // 2, x - size // 2))
        spots = spots[np.abs(spots - spots[0]).max(axis=1) > size // 2 - RIM]
    return corners, len(spots) > 0


def inside(corner: Corner, size: int, shape: tuple[int, ...]) -> Corner:
    """The corner, moved into the picture, except as far as would put the window's spot in the window's corner."""
    y, x = corner
    top, left = max(min(y, shape[0] - size), 0), max(min(x, shape[1] - size), 0)
    reach = size // 2 - CLEARANCE
    if min(abs(top - y), abs(left - x)) > reach:
        return y + (reach if top > y else -reach), x + (reach if left > x else -reach)
    return top, left


def cut(frame: Array, top: int, left: int, out: Array) -> None:
    """Copies the part of `frame` that `out` covers from this corner. The rest of `out` stays as it is."""
    part = frame[max(top, 0) : max(top + out.shape[0], 0), max(left, 0) : max(left + out.shape[1], 0)]
    y, x = max(-top, 0), max(-left, 0)
    out[y : y + part.shape[0], x : x + part.shape[1]] = part


def join(corners: Sequence[Corner], windows: Array) -> Iterator[tuple[int, int, Array]]:
    """The top, left and probabilities of each group of touching windows, blended where they overlap."""
    size = windows.shape[-1]
    for group in _groups(corners, size):
        if len(group) == 1:
            yield *corners[group[0]], windows[group[0]]
            continue
        ramp = np.hanning(size + 2)[1:-1].astype(np.float32)
        taper = ramp[:, None] * ramp
        tops, lefts = zip(*(corners[k] for k in group), strict=True)
        top, left = min(tops), min(lefts)
        total, weight = np.zeros((2, max(tops) - top + size, max(lefts) - left + size), np.float32)
        for k, y, x in zip(group, tops, lefts, strict=True):
            place = np.s_[y - top : y - top + size, x - left : x - left + size]
            total[place] += windows[k] * taper
            weight[place] += taper
        yield top, left, total / np.maximum(weight, 1e-12)


def _groups(corners: Sequence[Corner], size: int) -> Iterator[list[int]]:
    free = list(range(len(corners)))
    while free:
        group = [free.pop(0)]
        for member in group:  # grows as it goes
            y, x = corners[member]
            near = [k for k in free if abs(corners[k][0] - y) <= size and abs(corners[k][1] - x) <= size]
            group += near
            free = [k for k in free if k not in near]
        yield group
