"""Tells warm targets from cold ones, which labels do not."""

import torch
import torch.nn.functional as F
from torch import Tensor

CELL, REACH = 4, 5  # pixels, and cells, over which a target is compared with its surroundings


def by_polarity(image: Tensor, true: Tensor) -> Tensor:
    """The mask as two channels: targets above the level around them, and those below it."""
    cells = F.avg_pool2d(torch.cat([image * true, true, image * (1 - true), 1 - true], 1), CELL)
    own, area, around, rest = F.avg_pool2d(cells, REACH, 1, REACH // 2).split(1, 1)
    cold = F.interpolate((own / (area + 1e-6) < around / (rest + 0.05)).float(), scale_factor=CELL)
    return torch.cat([true * (1 - cold), true * cold], 1)
