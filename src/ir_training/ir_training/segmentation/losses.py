"""Losses on batches of probabilities and masks of shape (count, 1, height, width)."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from ir_training.segmentation.recipe import Loss

EPSILON = 1e-3
PLANE = (1, 2, 3)
NOTHING, FOUND = -6.0, 1.0  # logits


def soft_iou(predicted: Tensor, true: Tensor, weight: Tensor | float = 1.0) -> Tensor:
    """1 - IoU, pooled over the batch."""
    both = (predicted * true * weight).sum()
    return 1 - (both + 1) / (((predicted + true) * weight).sum() - both + 1)


def sls(predicted: Tensor, true: Tensor) -> Tensor:
    """The scale and location sensitive loss of each picture. One with no target has no location term."""
    area, true_area, both = predicted.sum(PLANE), true.sum(PLANE), (predicted * true).sum(PLANE)
    variance = ((area - true_area) / 2) ** 2 + EPSILON
    weight = (torch.minimum(area, true_area) + variance) / (torch.maximum(area, true_area) + variance)
    scale = 1 - weight * both / (area + true_area - both + EPSILON)
    (distance, angle), (true_distance, true_angle) = _polar(predicted), _polar(true)
    ratio = torch.minimum(distance, true_distance) / torch.maximum(distance, true_distance)
    return scale + (1 - ratio + 4 / math.pi**2 * (angle - true_angle) ** 2) * (true_area > 0)


def _polar(mask: Tensor) -> tuple[Tensor, Tensor]:
    """The centroid's distance and angle from the picture's corner."""
    area = mask.sum(PLANE) + EPSILON
    x, y = (
        ((sums * (torch.arange(sums.shape[1], device=mask.device) + 0.5)).sum(1) + EPSILON) / area
        for sums in (mask.sum((1, 2)), mask.sum((1, 3)))
    )
    return torch.hypot(x, y), torch.atan2(y, x)


def mask_loss(heads: Sequence[Tensor], true: Tensor, known: Tensor, terms: Loss, emphasis: Tensor) -> Tensor:
    """The weighted terms, summed over the heads.

    `known` is 0 at pixels that teach nothing. `emphasis` weights the pooled terms, for each picture or each of the
    finest head's cells.
    """
    total = true.new_zeros(())
    for k, head in enumerate(heads):
        logits, factor = head.float(), true.shape[-1] // head.shape[-1]
        if factor > 1:
            true, known = F.max_pool2d(true, factor), -F.max_pool2d(-known, factor)
            known = torch.maximum(known, true)
        if k and emphasis.shape[-1] > 1:
            emphasis = F.avg_pool2d(emphasis, 2)
        predicted, weight = logits.sigmoid() * known, known * emphasis
        term = terms.iou * soft_iou(predicted, true, weight)
        if terms.entropy:
            entropy = F.binary_cross_entropy_with_logits(logits, true, weight, reduction="sum")
            term = term + terms.entropy * entropy / ((true * weight).sum() + 50)
        if terms.sls:
            occupied = true.amax(PLANE)
            term = term + terms.sls * (sls(predicted, true) * occupied).sum() / occupied.sum().clamp(min=1)
        total = total + term * (terms.coarse if k else 1)
    return total


def imitation_loss(logits: Tensor, teacher: Tensor, true: Tensor) -> Tensor:
    """The distance from a teacher's logits, raised on targets that it misses. All below NOTHING count as equal."""
    logits, teacher = logits.float(), teacher.float()
    missed = (true > 0) & (F.max_pool2d(teacher * true + NOTHING * (1 - true), 7, 1, 3) < -2)
    wanted = torch.where(missed, FOUND, teacher)
    matters = wanted > NOTHING
    gap = torch.where(matters, logits - wanted, (logits - NOTHING).relu())
    return F.huber_loss(gap, torch.zeros_like(gap), reduction="sum") / (matters.sum() + 50)
