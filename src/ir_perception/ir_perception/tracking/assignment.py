"""Decides which sighting belongs to which track, by predicted distance: boxes of a few pixels do not overlap."""

from collections.abc import Callable, Sequence

import numpy as np

from ir_perception.arrays import Array
from ir_perception.fusion.candidates import Candidate
from ir_perception.tracking.track import Track, variance

FORBIDDEN = 1e9


def solver() -> Callable[[Array], tuple[Array, Array]]:
    """Slow to import, and needed only once targets come close. Call it early where a pause then would matter."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment


def assign(
    tracks: Sequence[Track], candidates: Sequence[Candidate], gate: float, slack: float, reach: float
) -> list[tuple[Track, Candidate]]:
    """The likeliest pairs, among those within `gate` sigmas or `slack` pixels, and never beyond `reach` pixels."""
    if not tracks or not candidates:
        return []
    cost = _costs(tracks, candidates, gate, slack, reach)
    allowed = cost < FORBIDDEN
    rows, columns = allowed.nonzero()
    if len(set(rows.tolist())) < len(rows) or len(set(columns.tolist())) < len(columns):
        rows, columns = solver()(cost)
    return [
        (tracks[row], candidates[column])
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True)
        if allowed[row, column]
    ]


def _costs(tracks: Sequence[Track], candidates: Sequence[Candidate], gate: float, slack: float, reach: float) -> Array:
    """Negative log likelihoods, averaged over the pictures that show both."""
    shape = (len(tracks), len(candidates))
    total, count, near = np.zeros(shape), np.zeros(shape), np.zeros(shape, bool)
    variances = np.array([variance(candidate) for candidate in candidates])
    absent = (np.nan,) * 3
    for picture in sorted({name for candidate in candidates for name in candidate.points}):
        states = np.array([(f.x, f.y, f.pp) if (f := track.filters.get(picture)) else absent for track in tracks])
        points = np.array([candidate.points.get(picture, absent[:2]) for candidate in candidates])
        squared = (states[:, :1] - points[:, 0]) ** 2 + (states[:, 1:2] - points[:, 1]) ** 2
        spread, shared = states[:, 2:] + variances, ~np.isnan(squared)
        total += np.where(shared, np.minimum(squared / spread, gate**2 + squared / slack**2) + 2 * np.log(spread), 0)
        count += shared
        near |= squared < np.clip(gate**2 * spread, slack**2, np.maximum(reach**2, gate**2 * variances))
    return np.where(near, total / np.maximum(count, 1), FORBIDDEN)
