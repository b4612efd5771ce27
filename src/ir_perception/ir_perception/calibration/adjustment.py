"""Turns, delays and zooms the cameras until the rays of each moment of a flight meet."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from ir_perception.arrays import Array
from ir_perception.calibration.trails import Station, Trail, rays_at, sample_times
from ir_perception.geometry.pose import rotation_matrix, unit
from ir_perception.geometry.triangulation import triangulate

SAMPLES = 1200
IN_LINE = 0.03  # of the rig's length: with no camera further off its axis, the turn about that axis cannot be fitted
INDEPENDENT = 150  # moments at most whose errors are taken as independent: they change slowly along a flight
ZOOM_GAIN = 0.85  # fitted focal lengths are kept only where they lower the residual to this share
ZOOM_PRIOR = 0.03  # the error that a given focal length is thought to have
DELAY, ZOOM = 3, 4  # a camera's unknowns are a rotation vector and then these


@dataclass(frozen=True, eq=False)
class Aim:
    rotation: Array  # of its optical frame in the rig's
    offset: float  # seconds to add to its times
    zoom: float  # a factor on its focal length
    residual: float  # px, median
    uncertainty: float  # of the rotation: radians, standard deviation


def in_line(positions: Array) -> Array | None:
    """The axis that the cameras stand on, if they do."""
    _, spreads, axes = np.linalg.svd(positions - positions.mean(0))
    return axes[0] if spreads[1] < IN_LINE * spreads[0] else None


def adjust(cameras: list[Station], flights: list[dict[int, Trail]], rotations: Array, offsets: Array) -> list[Aim]:
    """Starts from a rough estimate. A flight has a trail for each camera that saw it, by the camera's number."""
    problem = _Problem(cameras, flights, rotations)
    values, free, scale = np.zeros((len(cameras), 5)), np.ones((len(cameras), 5), bool), 10.0
    values[:, DELAY], free[0, DELAY], free[:, ZOOM] = offsets, False, False
    for _ in range(3):
        values, spreads, residuals = problem.solve(values, free, scale)
        scale = float(np.clip(2 * residuals.mean(), 0.02, 10))
    free[:, ZOOM] = True
    zoomed = problem.solve(values, free, scale)
    if zoomed[2].mean() < ZOOM_GAIN * residuals.mean():
        values, spreads, residuals = zoomed
    return [
        Aim(rotation_matrix(own[:3]) @ rotation, float(own[DELAY]), math.exp(own[ZOOM]), residual, max(spread[:3]))
        for own, rotation, residual, spread in zip(values, rotations, residuals.tolist(), spreads.tolist(), strict=True)
    ]


class _Problem:
    def __init__(self, cameras: list[Station], flights: list[dict[int, Trail]], rotations: Array) -> None:
        self._cameras, self._rotations = cameras, rotations
        self._origins = np.array([camera.position for camera in cameras])
        self._focals = np.array([camera.lens.focal for camera in cameras])
        self._axis = in_line(self._origins)
        self._parts: list[tuple[slice, int, Trail, Array]] = []  # rows, camera, trail and times
        self._count = 0
        for flight in flights:
            times = sample_times(list(flight.values()), max(SAMPLES // len(flights), 30))
            rows, self._count = slice(self._count, self._count + len(times)), self._count + len(times)
            self._parts += [(rows, k, trail, times) for k, trail in flight.items()]

    def solve(self, start: Array, free: Array, scale: float) -> tuple[Array, Array, Array]:
        """The unknowns, their standard deviations, and each camera's residual. Misses past `scale` px count less."""
        seen, values, spreads = np.zeros((self._count, len(start)), bool), start.copy(), np.zeros(start.shape)
        for rows, k, trail, times in self._parts:
            seen[rows, k] = trail.covers(times - start[k, DELAY])
        seen &= seen.sum(1, keepdims=True) > 1
        if seen.sum(0).min() < free.shape[1]:
            return start, spreads + np.inf, np.full(len(start), np.inf)

        def residuals(steps: Array) -> Array:
            values[free] = start[free] + steps
            held = 0 if self._axis is None else 1e3 * (values[0, :3] - start[0, :3]) @ self._axis
            prior = np.repeat(scale * values[:, ZOOM] / ZOOM_PRIOR / 10, 100)  # in parts too small to pass for outliers
            return np.concatenate([self._misses(values, seen).ravel(), [held], prior])

        limit = np.full(free.sum(), 1.0)
        fit = least_squares(
            residuals, 0 * limit, bounds=(-limit, limit), loss="cauchy", f_scale=scale, x_scale="jac", max_nfev=25
        )
        errors = np.linalg.norm(residuals(fit.x)[: 3 * seen.sum()].reshape(-1, 3), axis=1)
        variance = (2 * np.median(errors)) ** 2 * max(seen.max(1).sum() / INDEPENDENT, 1)
        spreads[free] = np.sqrt(variance * np.abs(np.linalg.inv(fit.jac.T @ fit.jac + np.diag(limit)).diagonal()))
        return values, spreads, np.array([np.median(errors[seen.nonzero()[1] == k]) for k in range(len(start))])

    def _misses(self, values: Array, seen: Array) -> Array:
        """For each sighting, the step in px from its ray to where the rays of its moment meet."""
        lenses = [each.lens.zoomed(math.exp(zoom)) for each, zoom in zip(self._cameras, values[:, ZOOM], strict=True)]
        turns = np.array([rotation_matrix(each[:3]) for each in values]) @ self._rotations
        rays = np.zeros((*seen.shape, 3))
        for rows, k, trail, times in self._parts:
            rays[rows, k] = rays_at(lenses[k], trail, times - values[k, DELAY]) @ turns[k].T
        rays, seen = rays[seen.max(1)], seen[seen.max(1)]
        points = triangulate(self._origins, rays, np.where(seen, 1 / self._focals, np.inf)).points
        focals = np.array([lens.focal for lens in lenses])
        return ((unit(points[:, None] - self._origins) - rays) * focals[:, None])[seen]
