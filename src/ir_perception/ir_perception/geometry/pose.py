"""Rigid transforms. SciPy's would add a third of a second to every start."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from ir_perception.arrays import Array

OPTICAL_TO_BODY = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # REP 103


@dataclass(frozen=True, eq=False)
class Pose:
    """Takes a point from a child frame to its parent: `rotation @ point + translation`."""

    rotation: Array = field(default_factory=lambda: np.eye(3))
    translation: Array = field(default_factory=lambda: np.zeros(3))

    @classmethod
    def from_quaternion(cls, position: Sequence[float], orientation: Sequence[float]) -> Pose:
        """`orientation` is [x, y, z, w]."""
        length = math.hypot(*orientation)
        x, y, z, w = (each / length for each in orientation)
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        return cls(np.eye(3) + 2 * w * cross + 2 * cross @ cross, np.array(position, float))

    @property
    def quaternion(self) -> tuple[float, ...]:
        """The rotation as [x, y, z, w]."""
        vector = rotation_vector(self.rotation)
        half = float(np.linalg.norm(vector)) / 2
        return (*(vector * np.sinc(half / math.pi) / 2).tolist(), math.cos(half))

    def __matmul__(self, child: Pose) -> Pose:
        return Pose(self.rotation @ child.rotation, self.rotation @ child.translation + self.translation)

    def inverse(self) -> Pose:
        return Pose(self.rotation.T, -self.translation @ self.rotation)

    def towards(self, other: Pose, share: float) -> Pose:
        """The pose `share` of the way to `other`, turning at a steady rate."""
        turn = rotation_matrix(share * rotation_vector(self.rotation.T @ other.rotation))
        return Pose(self.rotation @ turn, self.translation + share * (other.translation - self.translation))


def rotation_matrix(vector: Array | Sequence[float]) -> Array:
    """The rotation about `vector` by its length."""
    return cv2.Rodrigues(np.array(vector, float))[0]


def rotation_vector(matrix: Array) -> Array:
    return cv2.Rodrigues(np.ascontiguousarray(matrix, float))[0].ravel()


def unit(vectors: Array) -> Array:
    """Each vector along the last axis at length 1; NaN for one of length 0."""
    length = np.sqrt((vectors * vectors).sum(-1, keepdims=True))
    return vectors / np.where(length > 0, length, np.nan)
