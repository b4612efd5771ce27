"""Takes one camera's pixels to a reference camera's, for things far enough away to show no parallax."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ir_perception.arrays import Array
from ir_perception.geometry.lens import Lens


class Mapping(Protocol):
    """Both ways take Nx2 points and give Nx2 floats, NaN where there is no answer."""

    def to_reference(self, points: Array) -> Array: ...

    def from_reference(self, points: Array) -> Array: ...


class Homography:
    def __init__(self, matrix: Array) -> None:
        self.matrix = matrix if matrix[2, 2] >= 0 else -matrix  # the scale is free, and so its sign
        self._inverse = np.linalg.inv(self.matrix)

    def to_reference(self, points: Array) -> Array:
        return _through(self.matrix, points)

    def from_reference(self, points: Array) -> Array:
        return _through(self._inverse, points)


@dataclass(frozen=True, eq=False)
class Turn:
    """For cameras with lenses and poses."""

    lens: Lens
    reference: Lens
    rotation: Array  # of the camera's rays into the reference's frame

    def to_reference(self, points: Array) -> Array:
        return self.reference.project(self.lens.rays(_rows(points)) @ self.rotation.T)

    def from_reference(self, points: Array) -> Array:
        return self.lens.project(self.reference.rays(_rows(points)) @ self.rotation)


def _rows(points: Array) -> Array:
    return np.asarray(points, float).reshape(-1, 2)


def _through(matrix: Array, points: Array) -> Array:
    moved = _rows(points) @ matrix[:, :2].T + matrix[:, 2]
    return moved[:, :2] / np.where(moved[:, 2:] > 0, moved[:, 2:], np.nan)
