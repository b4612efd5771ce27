"""Sorts the sightings into groups that show one target."""

import heapq
from itertools import combinations

import numpy as np

from ir_perception.arrays import Array
from ir_perception.fusion.wide.memory import Recalled
from ir_perception.fusion.wide.sightings import Sightings, of_groups
from ir_perception.fusion.wide.survey import GATE, Survey
from ir_perception.geometry.pose import unit
from ir_perception.geometry.triangulation import Meetings, epipolar_miss

GATE_A_VIEW = 5.0  # chi-square that each view after the second may add
MAX_GUESSES = 4000
# A group's merit, in units of chi-square.
CLEAR, FAINT, MISALIGNED = 24.0, 15.0, -12.0  # for each view
AS_BEFORE, SURE_BEFORE = 2.0, 12.0
SIZE_ERROR = 0.35  # of the logarithm of a view's width
MARGIN = 6.0  # by which a pair must beat every rival to be beyond doubt


def pair(survey: Survey, misaligned: Array) -> tuple[Array, Array]:
    """Groups that hold each sighting once, best first, and which are beyond doubt. `misaligned` is by camera."""
    seen = survey.seen
    count, cameras = len(seen.blobs), len(seen.spans)
    worth = np.where(seen.clear, CLEAR, FAINT) + MISALIGNED * misaligned[seen.camera]
    pairs, meetings = _pairs(survey)
    merits = _merits(pairs, meetings, survey, worth)
    fits = np.full((count, count), -np.inf)
    first, second = np.sort(pairs, axis=1)[:, -2:].T
    fits[first, second] = fits[second, first] = merits
    larger = _extended(pairs, meetings.points, survey, np.isfinite(fits))
    if len(larger):
        pairs = np.concatenate([pairs, larger])
        merits = np.concatenate([merits, _merits(larger, survey.meet(larger), survey, worth)])
    chosen = _untangled(_choose(pairs, merits, worth.tolist()), fits, survey)
    alone = _left_over(chosen, count)
    singles = np.full((len(alone), cameras), -1)
    singles[np.arange(len(alone)), seen.camera[alone]] = alone
    groups = np.concatenate([chosen, singles[np.argsort(~seen.clear[alone], kind="stable")]])
    return groups, _beyond_doubt(groups, fits, seen, survey.recalled, misaligned)


def _pairs(survey: Survey) -> tuple[Array, Meetings]:
    """All pairs of sightings whose rays meet."""
    seen, found = survey.seen, []
    for (a, one), (b, other) in combinations(enumerate(seen.spans), 2):
        baseline, first, second = survey.origins[b] - survey.origins[a], survey.rays[one], survey.rays[other]
        slack = 2 * survey.position_error**2 / max(baseline @ baseline, 1e-6) * (2 - 2 * first @ second.T)
        allowed = 1.5 * GATE * (survey.sigmas[one, None] ** 2 + survey.sigmas[other] ** 2 + slack)
        rows, columns = np.nonzero(epipolar_miss(first, second, baseline) ** 2 < allowed)
        groups = np.full((len(rows), len(seen.spans)), -1)
        groups[:, a], groups[:, b] = rows + one.start, columns + other.start
        found.append(groups)
    pairs = np.concatenate(found)
    meetings = survey.meet(pairs)
    good = meetings.misfit < GATE
    return pairs[good], Meetings(*(values[good] for values in vars(meetings).values()))


def _extended(pairs: Array, points: Array, survey: Survey, fit: Array) -> Array:
    """The pairs that later cameras join, each with the sighting nearest to where the group's point should show."""
    groups, points = pairs.copy(), points.copy()
    for k, span in enumerate(survey.seen.spans):
        rows = np.flatnonzero((pairs[:, k:] < 0).all(1))
        if not len(rows) or span.stop == span.start:
            continue
        possible = of_groups(fit[:, span], groups[rows], True).min(1)
        hopeful = np.flatnonzero(possible.any(1))
        rows, possible = rows[hopeful], possible[hopeful]
        nearness = np.where(possible, unit(points[rows] - survey.origins[k]) @ survey.rays[span].T, -2)
        trial = groups[rows]
        trial[:, k] = nearness.argmax(1) + span.start
        meetings = survey.meet(trial)
        good = meetings.misfit < GATE + GATE_A_VIEW * ((trial >= 0).sum(1) - 2)
        groups[rows[good]], points[rows[good]] = trial[good], meetings.points[good]
    return groups[(groups >= 0).sum(1) > 2]


def _merits(groups: Array, meetings: Meetings, survey: Survey, worth: Array) -> Array:
    member, recalled = groups >= 0, survey.recalled
    sizes = np.log(of_groups((survey.seen.size + 2) / survey.focal, groups, 1) * meetings.ranges) * member
    unlike = ((sizes - (sizes.sum(1) / member.sum(1))[:, None]) ** 2 * member).sum(1) / SIZE_ERROR**2
    known = _known(groups, recalled)
    before = known * np.where(of_groups(recalled.sure, groups, 0), SURE_BEFORE, AS_BEFORE)
    return of_groups(worth, groups, 0).sum(1) + before.sum(1) / 2 - meetings.misfit - np.minimum(unlike, MARGIN + 2)


def _known(groups: Array, recalled: Recalled) -> Array:
    """Which members were together with another of their group before."""
    owners = of_groups(recalled.owner, groups, -1)
    return ((owners[:, :, None] == owners[:, None]).sum(2) > 1) & (owners >= 0)


def _choose(groups: Array, merits: Array, worth: list[float]) -> Array:
    """Best first. A group that has lost members to a better one queues again without them."""
    best = np.argsort(-merits)[:MAX_GUESSES]
    queue = list(zip((-merits[best]).tolist(), groups[best].tolist(), strict=True))  # sorted, and so a heap
    taken: set[int] = set()
    chosen = []
    while queue:
        demerit, group = heapq.heappop(queue)
        if taken.isdisjoint(group):
            chosen.append(group)
            taken.update(row for row in group if row >= 0)
        elif len(group) > 3 and sum(row >= 0 and row not in taken for row in group) > 2:
            lost = sum(worth[row] for row in group if row in taken)
            heapq.heappush(queue, (demerit + lost, [-1 if row in taken else row for row in group]))
    return np.array(chosen, int).reshape(-1, groups.shape[1])


def _left_over(groups: Array, count: int) -> Array:
    return np.flatnonzero(np.bincount(groups.ravel() + 1, minlength=count + 1)[1:] == 0)


def _untangled(groups: Array, fits: Array, survey: Survey) -> Array:
    """Makes two pairs of one that took a sighting from each of two targets, and left their other sightings alone."""
    seen, spare = survey.seen, _left_over(groups, len(fits))
    if len(spare := spare[seen.clear[spare]]) < 2:
        return groups
    added = []
    for row in np.flatnonzero(((groups >= 0).sum(1) == 2) & ~_sure_before(groups, survey.recalled)):
        (a, b), group = np.flatnonzero(groups[row] >= 0), groups[row]
        offers = np.where(seen.camera[spare] == [[b], [a]], fits[group[[a, b]]][:, spare], -np.inf)
        if offers.max(1, initial=-np.inf).sum() > fits[group[a], group[b]]:
            added.append(group.copy())
            group[b], added[-1][a] = spare[offers.argmax(1)]
            spare = np.delete(spare, offers.argmax(1))
    return np.vstack([groups, *added])


def _sure_before(groups: Array, recalled: Recalled) -> Array:
    return (_known(groups, recalled) & of_groups(recalled.sure, groups, 0)).max(1)


def _beyond_doubt(groups: Array, fits: Array, seen: Sightings, recalled: Recalled, misaligned: Array) -> Array:
    """Three views are; two need a past, or no rival that fits nearly as well."""
    member = groups >= 0
    trusted = (member.sum(1) == 2) & ~(member & misaligned).any(1)
    sure = (member.sum(1) > 2) | (trusted & _sure_before(groups, recalled))
    free = np.ones(len(seen.blobs) + 1, bool)
    free[groups[sure]] = False
    rows = np.flatnonzero(trusted & ~sure)
    first, second = np.sort(groups[rows], axis=1)[:, -2:].T
    rivals = np.maximum(fits[first], fits[second]) - MISALIGNED * misaligned[seen.camera]
    rivals[np.arange(len(rows)), first] = rivals[np.arange(len(rows)), second] = -np.inf
    sure[rows] = rivals[:, free[:-1]].max(1, initial=-np.inf) < fits[first, second] - MARGIN
    return sure
