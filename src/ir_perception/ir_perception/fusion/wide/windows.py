"""Averages a target's views, so that the classifier sees it with less noise."""

import math

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.fusion.candidates import Candidate
from ir_perception.fusion.wide.survey import Survey

MAX_BLENDS = 4  # targets a set, weakest first
STRONG = 0.9  # the score in every view from which noise no longer matters
MAX_SIZE = 24  # px
SAME_SIDE = math.cos(math.radians(20))  # between two views that are averaged
ALIKE = 0.5  # correlation below which a view shows another side or another background, and is left out


def blend_weakest(candidates: list[Candidate], survey: Survey, groups: Array, points: Array) -> None:
    """Gives the weakest small candidates a copy of their picture in which their views are averaged."""
    wanted = [
        (weakest, index)
        for index, each in enumerate(candidates)
        if len(each.views) > 1 and not each.faint and max(each.blob.mask.shape) <= MAX_SIZE
        if (weakest := min(blob.score for blob in each.views.values())) < STRONG
    ]
    chosen, seen = [index for _, index in sorted(wanted)[:MAX_BLENDS]], survey.seen
    if not chosen:
        return
    # Two small steps across the line of sight, as each camera sees them, give the scale and turn between the views.
    centres = points[chosen, None]
    sight = centres - survey.origins[0]
    across = 1e-3 * np.linalg.svd(sight)[2][:, 1:] * np.linalg.norm(sight, axis=2, keepdims=True)
    corners = np.array([eye.project(np.concatenate([centres, centres + across], 1)) for eye in survey.eyes])
    canvases: dict[int, Array] = {}
    for index, steps in zip(chosen, (corners[:, :, 1:] - corners[:, :, :1]).transpose(1, 0, 3, 2), strict=True):
        candidate, members = candidates[index], {k: row for k, row in enumerate(groups[index].tolist()) if row >= 0}
        k, row = next((k, row) for k, row in members.items() if seen.blobs[row] is candidate.blob)
        if not np.isfinite(steps[list(members)]).all():
            continue
        maps = steps @ np.linalg.pinv(steps[k])
        others = [
            (picture[0], np.column_stack([maps[j], seen.xy[other]]))
            for j, other in members.items()
            if j != k and (picture := seen.inputs[j]) and survey.rays[other] @ survey.rays[row] > SAME_SIDE
        ]
        if k not in canvases:
            canvases[k] = candidate.pixels.astype(np.float32)
        candidate.pixels = canvases[k]
        _blend(canvases[k], seen.xy[row], seen.size[row], others)


def _blend(canvas: Array, xy: Array, size: float, others: list[tuple[Array, Array]]) -> None:
    """Replaces the window around `xy` in the float32 `canvas` by the views' mean, weighted by their noise.

    Each other view is a picture, and the 2x3 map from offsets around `xy` to its pixels.
    """
    reach = int(size) + 4
    left, top = round(xy[0]) - reach, round(xy[1]) - reach
    own = canvas[max(top, 0) : top + 2 * reach + 1, max(left, 0) : left + 2 * reach + 1]
    if own.shape != (2 * reach + 1,) * 2:
        return
    level, spread = (float(each[0, 0]) for each in cv2.meanStdDev(own))
    base = (own - level) / (spread + 1e-30)
    weight = 1 / _roughness(base)
    total = base * weight
    for pixels, affine in others:
        moved = np.column_stack([affine[:, :2], affine @ (left - xy[0], top - xy[1], 1)])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        view = cv2.warpAffine(pixels, moved, own.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)
        mean, deviation = (float(each[0, 0]) for each in cv2.meanStdDev(view))
        view = (view - mean) / (deviation + 1e-30)
        if np.vdot(view, base) > ALIKE * base.size:
            share = 1 / _roughness(view)
            total, weight = total + share * view, weight + share
    own[:] = total * (spread / weight) + level


def _roughness(window: Array) -> float:
    """Twice the noise's variance, from the top and bottom rows, which the target does not reach."""
    steps = np.diff(window[[0, 1, -2, -1]])
    return float(np.vdot(steps, steps)) / steps.size + 1e-6
