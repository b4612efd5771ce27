"""Votes on detections that too few cameras share. Only a camera that should have seen one may vote against it."""

import numpy as np

from ir_perception.arrays import Array
from ir_perception.fusion.wide.sightings import of_groups
from ir_perception.fusion.wide.survey import Survey
from ir_perception.fusion.wide.traces import Spot
from ir_perception.geometry.triangulation import FAR, NEAREST

SMALLEST = 0.3  # m: no target is narrower, so a blob's width says how near it can be
BLUR = 2.0  # px of a blob's width that the optics add
DEPTHS = 12  # tried along a ray
EDGE = 3.0  # px at a picture's edge in which a target may be missed
MAX_SEARCHES = 4  # detections a set, weakest first, for which the other cameras' pixels are read
ESTABLISHED = 5  # sets after which a thing's record stands where the vote cannot decide, or one camera holds it


def vote(
    survey: Survey, groups: Array, sure: Array, points: Array, misaligned: Array, blurred: Array, min_votes: int
) -> tuple[Array, Array]:
    """Which groups stay, and which lie where a camera outside them looks."""
    seen, recalled, member = survey.seen, survey.recalled, groups >= 0
    votes, kept, watched = member.sum(1), np.ones(len(groups), bool), np.zeros(len(groups), bool)
    rows = np.flatnonzero(of_groups(seen.clear, groups, False).any(1) & (votes < max(min_votes, 2)))
    if not len(rows):
        return kept, watched
    own, votes = groups[rows].max(1), votes[rows]
    places = np.where((votes > 1)[:, None, None], points[rows, None], _places_along(survey, own))
    lines = np.stack([eye.project(places) for eye in survey.eyes], 1)
    sees = _in_view(survey, lines, EDGE + survey.slack + seen.size[own] / 2) & ~member[rows, :, None]
    watched[rows] = sees.any((1, 2))

    held = recalled.sure[own] & (recalled.standing[own] >= ESTABLISHED)
    sees[:, misaligned | blurred], sees[held | (votes >= min_votes)] = False, False
    # What was outvoted all across the picture stays so near the edge, where it could be out of the others' view.
    depths = np.where(recalled.standing[own] <= -ESTABLISHED, 1, DEPTHS)
    denied = np.flatnonzero((sees.any(1).sum(1) >= depths) & ~misaligned[seen.camera[own]])
    others = of_groups(np.column_stack([seen.xy, seen.size]), groups[sure], np.inf)
    for index in sorted(denied.tolist(), key=lambda index: _urgency(survey, own[index]))[:MAX_SEARCHES]:
        row, mine = own[index], seen.inputs[seen.camera[own[index]]]
        spot = Spot(mine[0], seen.xy[row], seen.size[row]) if mine else None
        for k, theirs in enumerate(seen.inputs):
            if spot and theirs and len(line := lines[index, k, sees[index, k]]):
                if spot.is_missing(theirs[0], line, others[member[sure, k], k]):
                    if sees[index, k].sum() >= depths[index]:
                        break
                else:
                    sees[index, k] = False
    kept[rows] = sees.any(1).sum(1) < depths
    return kept, watched


def _urgency(survey: Survey, row: int) -> tuple[bool, float]:
    return bool(survey.recalled.standing[row] <= -ESTABLISHED), survey.seen.blobs[row].score


def _places_along(survey: Survey, rows: Array) -> Array:
    """Where these sightings may be, as (N, DEPTHS, 3), evenly spaced in parallax."""
    widths = np.maximum(survey.seen.size[rows] - BLUR, BLUR) / survey.focal[rows]
    nearness = np.minimum(widths / SMALLEST, 1 / NEAREST)[:, None] * np.linspace(0, 1, DEPTHS) + 1 / FAR
    return survey.origins[survey.seen.camera[rows], None] + survey.rays[rows, None] / nearness[..., None]


def _in_view(survey: Survey, pixels: Array, margins: Array) -> Array:
    """Which of the (N, cameras, DEPTHS, 2) pixels their camera watches."""
    sizes = np.array([each[0].shape[::-1] if each else (0, 0) for each in survey.seen.inputs])[:, None]
    inside = (np.minimum(pixels, sizes - 1 - pixels) >= margins[:, None, None, None]).all(3)
    for k, each in enumerate(survey.seen.inputs):
        if each and each[2] is not None:
            x, y = np.rint(pixels[:, k][inside[:, k]]).astype(int).T
            inside[:, k][inside[:, k].copy()] = ~each[2][y, x]
    return inside
