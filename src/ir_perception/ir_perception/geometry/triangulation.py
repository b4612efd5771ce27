"""Where rays from several cameras meet, for many sets of rays at once."""

from dataclasses import dataclass

import numpy as np

from ir_perception.arrays import Array
from ir_perception.geometry.pose import unit

FAR = 1e7  # m; stands for rays that do not meet in front of the cameras
NEAREST = 1.0  # m
MAX_RANGE_ERROR = 0.2  # of the range, as a standard deviation; with more, the baseline supports no position


@dataclass(frozen=True, eq=False)
class Meetings:
    points: Array  # (N, 3)
    ranges: Array  # (N, cameras)
    misfit: Array  # (N,) chi-square of the rays about their point
    information: Array  # (N, 3, 3), the inverse of the point's covariance

    def positions(self) -> tuple[Array, Array]:
        """The points' covariances, and which points are certain enough to be given."""
        covariances, ranges = np.linalg.inv(self.information), self.ranges.min(1)
        return covariances, (ranges < FAR / 2) & (np.einsum("nii->n", covariances) < (MAX_RANGE_ERROR * ranges) ** 2)


def triangulate(origins: Array, rays: Array, sigmas: Array, position_error: float = 0.0) -> Meetings:
    """`origins` is (cameras, 3) and `rays` (N, cameras, 3), of unit length and finite.

    `sigmas` is (N, cameras): each ray's error in radians, or infinity for a camera that has none.
    """
    middle = origins.mean(0)  # survey coordinates would swamp the sums
    origins, weights = origins - middle, sigmas**-2.0
    mean = unit(np.einsum("nk,nki->ni", weights, rays) + 1e-30)
    apart = rays - mean[:, None]
    parallel_misfit = np.einsum("nk,nki,nki->n", weights, apart, apart)
    feet = origins - rays * np.einsum("nki,ki->nk", rays, origins)[..., None]
    for _ in range(2):  # the weights need the ranges
        information = _information(rays, weights)
        points = np.linalg.solve(information, np.einsum("nk,nki->ni", weights, feet)[..., None])[..., 0]
        offsets = points[:, None] - origins
        ranges = np.einsum("nki,nki->nk", offsets, rays)
        weights = 1 / ((sigmas * np.maximum(ranges, NEAREST)) ** 2 + position_error**2)
    apart = offsets - rays * ranges[..., None]
    misfit = np.einsum("nk,nki,nki->n", weights, apart, apart)
    ranges = np.where(weights > 0, ranges, FAR)
    meet = (ranges.min(1) > NEAREST) & (misfit < parallel_misfit)
    return Meetings(
        np.where(meet[:, None], points, FAR * mean) + middle,
        np.where(meet[:, None], ranges, FAR),
        np.where(meet, misfit, parallel_misfit),
        _information(rays, weights),
    )


def epipolar_miss(first: Array, second: Array, baseline: Array) -> Array:
    """About how many radians each of M unit rays passes beside each of N from another camera, as (M, N).

    The sign says on which side. With no baseline it is the angle between them.
    """
    length = float(np.linalg.norm(baseline))
    if length < 1e-6:
        return np.sqrt(np.maximum(2 - 2 * first @ second.T, 0))
    x, y, z = baseline / length
    across = np.array([[0, z, -y], [-z, 0, x], [y, -x, 0]])
    normals, others = first @ across, second @ across
    spread = (normals**2).sum(1)[:, None] + (others**2).sum(1)
    return normals @ second.T / np.sqrt(spread / 2 + 1e-12)


def _information(rays: Array, weights: Array) -> Array:
    """Slightly more than the truth, so that parallel rays can be solved for too."""
    along = (rays * weights[..., None]).transpose(0, 2, 1) @ rays
    return (weights.sum(1) * (1 + 1e-12) + 1e-30)[:, None, None] * np.eye(3) - along
