"""Where each confirmed track has lately been."""

from collections import deque

import numpy as np

from ir_perception.arrays import Array
from ir_perception.frames import SECOND
from ir_perception.targets import Result, Target

LENGTH = 3 * SECOND
MAX_POINTS = 256


class Trails:
    """A trail goes when its track does, and all go when time steps back."""

    def __init__(self) -> None:
        self._past: dict[int, deque[tuple[int, Target]]] = {}
        self._stamp = 0

    def add(self, result: Result) -> None:
        before = self._past if result.stamp_ns >= self._stamp else {}
        self._past, self._stamp = {}, result.stamp_ns
        for target in (*result.targets, *result.coasting):
            if target.track is not None:
                past = self._past[target.track] = before.get(target.track) or deque(maxlen=MAX_POINTS)
                past.append((result.stamp_ns, target))
                while past[0][0] < result.stamp_ns - LENGTH:
                    past.popleft()

    def in_camera(self, target: Target, camera: str, until: int) -> Array:
        """Nx2 pixels, oldest first."""
        points = [(v.x, v.y) for each in self._seen(target, until) for v in each.views if v.camera == camera]
        return np.array(points, float).reshape(-1, 2)

    def in_space(self, target: Target, until: int) -> Array:
        """Nx3 positions, oldest first."""
        return np.array([each.position for each in self._seen(target, until) if each.position], float).reshape(-1, 3)

    def bearings(self, target: Target, until: int) -> Array:
        """Nx3 unit vectors, oldest first."""
        return np.array([each.bearing for each in self._seen(target, until) if each.bearing], float).reshape(-1, 3)

    def _seen(self, target: Target, until: int) -> list[Target]:
        past = () if target.track is None else self._past.get(target.track, ())
        return [each for stamp, each in past if stamp <= until and each.votes]
