"""A first estimate for two cameras: their turn and time offset, and which of their trails show the same target."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import least_squares

from ir_perception.arrays import Array
from ir_perception.calibration.trails import Station, rays_at, sample_times
from ir_perception.geometry.pose import rotation_matrix, unit

STEP = 0.1  # seconds between the offsets that are tried
TOLERANCE = 4.0  # px
PRECISION = 0.02  # px: a smaller miss is no better
SAMPLES = 300  # moments, spread over the flight
MAX_POINTS, MIN_POINTS = 150, 20  # for one guess
MAX_TRAILS = 30  # a camera, longest first
GUESSES = 16  # at which trails go together, for each offset
POLISHED = 6  # of the best guesses
AGREEING = 0.5  # of the moments that two trails share, for them to be one target


@dataclass(frozen=True, eq=False)
class Relative:
    rotation: Array  # of the second camera's rays into the first one's frame
    direction: Array  # from the first camera to the second, in the first one's frame
    offset: float  # seconds to add to the second camera's times
    links: list[tuple[float, int, int]]  # a trail of each camera, after how well they agree; best first

    @property
    def merit(self) -> float:
        return sum(merit for merit, _, _ in self.links)


def relate(first: Station, second: Station, max_offset: float) -> Relative | None:
    """None where the two cameras saw no flight together."""
    times, steps, rng = sample_times(first.trails, SAMPLES), round(max_offset / STEP), np.random.default_rng(0)
    found = []
    for offset in STEP * np.arange(-steps, steps + 1):
        shared = _Shared(first, second, times, offset)
        guesses = {frozenset(shared.one_to_one(rng.permutation(len(shared.pairs)))) for _ in range(GUESSES)}
        for guess in sorted(map(sorted, guesses | {frozenset(range(len(shared.pairs)))})):
            if pose := _pose(*shared.rays(guess), shared.tolerance):
                found.append(shared.judge(*pose))
    best = sorted((each for each in found if each.links), key=lambda each: -each.merit)[:POLISHED]
    return max((_polished(first, second, times, each) for each in best), key=lambda each: each.merit, default=None)


class _Shared:
    """The moments that each trail of one camera shares with each of the other, at one offset."""

    def __init__(self, first: Station, second: Station, times: Array, offset: float) -> None:
        self._offset, self._focal = float(offset), min(first.lens.focal, second.lens.focal)
        self.tolerance = TOLERANCE / self._focal
        ours, theirs = _sampled(first, times), _sampled(second, times - offset)
        self.pairs = [(i, j, both) for i in ours for j in theirs if (both := ours[i][0] & theirs[j][0]).sum() > 1]
        self._rays = [np.stack([ours[i][1][both], theirs[j][1][both]]) for i, j, both in self.pairs]

    def rays(self, pairs: Iterable[int]) -> tuple[Array, Array]:
        ours, theirs = np.concatenate([np.zeros((2, 0, 3)), *(self._rays[pair] for pair in pairs)], 1)
        return ours, theirs

    def one_to_one(self, order: Iterable[int]) -> list[int]:
        """The pairs, less each that would give a trail a second partner at some moment."""
        kept: list[int] = []
        for pair in order:
            i, j, moments = self.pairs[pair]
            if not any((i == k or j == m) and (moments & both).any() for k, m, both in (self.pairs[n] for n in kept)):
                kept.append(int(pair))
        return kept

    def judge(self, rotation: Array, direction: Array) -> Relative:
        """Short, smooth trails can be matched wrongly to within a pixel, so it counts how well they fit."""
        ours, theirs = self.rays(range(len(self.pairs)))
        misses = self._focal * _misses_ahead(ours, theirs @ rotation.T, direction)
        ends = np.cumsum([each.shape[1] for each in self._rays])
        merits = {
            pair: float(np.log(TOLERANCE / own.clip(PRECISION, TOLERANCE)).sum())
            for pair, own in enumerate(np.split(misses, ends)[:-1])
            if (own < TOLERANCE).mean() > AGREEING
        }
        kept = self.one_to_one(sorted(merits, key=lambda pair: -merits[pair]))
        return Relative(rotation, direction, self._offset, [(merits[pair], *self.pairs[pair][:2]) for pair in kept])


def _sampled(camera: Station, times: Array) -> dict[int, tuple[Array, Array]]:
    """For each trail that covers any of the times: which, and its rays."""
    longest = sorted(enumerate(camera.trails), key=lambda each: -len(each[1].times))[:MAX_TRAILS]
    return {n: (own, rays_at(camera.lens, trail, times)) for n, trail in longest if (own := trail.covers(times)).any()}


def _pose(ours: Array, theirs: Array, tolerance: float) -> tuple[Array, Array] | None:
    """The turn and the direction that most of the matched rays agree on."""
    rows = np.flatnonzero(np.minimum(ours[:, 2], theirs[:, 2]) > 0.1)[:: len(ours) // MAX_POINTS + 1]
    if len(rows) < MIN_POINTS:
        return None
    ours, theirs = ours[rows], theirs[rows]
    points = [each[:, :2] / each[:, 2:] for each in (theirs, ours)]
    essential = cv2.findEssentialMat(
        points[0], points[1], np.eye(3), cv2.USAC_DEFAULT, 0.99, tolerance / 3, maxIters=100
    )[0]
    if essential is None or essential.shape != (3, 3):
        return None
    one, other, direction = cv2.decomposeEssentialMat(essential)
    choices = [(rotation, sign * direction.ravel()) for rotation in (one, other) for sign in (1, -1)]
    return max(choices, key=lambda each: int((_misses_ahead(ours, theirs @ each[0].T, each[1]) < tolerance).sum()))


def _polished(first: Station, second: Station, times: Array, start: Relative) -> Relative:
    moments = [
        (
            first.trails[i],
            second.trails[j],
            times[first.trails[i].covers(times) & second.trails[j].covers(times - start.offset)],
        )
        for _, i, j in start.links
    ]
    ours = np.concatenate([rays_at(first.lens, trail, own) for trail, _, own in moments])
    sideways = np.linalg.svd(start.direction[None])[2][1:]

    def pose(values: Array) -> tuple[Array, Array]:
        return rotation_matrix(values[:3]) @ start.rotation, unit(start.direction + values[3:5] @ sideways)

    def misses(values: Array) -> Array:
        theirs = np.concatenate(
            [rays_at(second.lens, trail, own - start.offset - values[5]) for _, trail, own in moments]
        )
        rotation, direction = pose(values)
        return first.lens.focal * _misses(ours, theirs @ rotation.T, direction)[0]

    values = least_squares(misses, np.zeros(6), loss="cauchy", f_scale=0.5, x_scale="jac", max_nfev=40).x
    better = _Shared(first, second, times, start.offset + values[5]).judge(*pose(values))
    return max(start, better, key=lambda each: each.merit)


def _misses(ours: Array, theirs: Array, direction: Array) -> tuple[Array, Array]:
    """Radians by which each pair of rays in one frame miss each other, and whether they near each other in front."""
    normals, others = (np.cross(rays, direction) for rays in (ours, theirs))
    miss = (normals * theirs).sum(1) / np.sqrt((normals**2 + others**2).sum(1) / 2 + 1e-12)
    return miss, ((normals * others).sum(1) > 0) & ((ours - theirs) @ direction > 0)


def _misses_ahead(ours: Array, theirs: Array, direction: Array) -> Array:
    miss, ahead = _misses(ours, theirs, direction)
    return np.where(ahead, np.abs(miss), np.inf)
