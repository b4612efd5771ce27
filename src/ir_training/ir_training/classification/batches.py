"""Examples on the training device, drawn at random without ever waiting for it."""

import numpy as np
import torch
from torch import Tensor

from ir_perception.arrays import Array
from ir_perception.classification import UNKNOWN
from ir_perception.classification.spec import CropSpec
from ir_training.classification.augment import Augmentation, augment
from ir_training.classification.examples import Examples

FULL_CLIP = 20  # looks; a clip with more than this counts no more


def by_clip(examples: Examples, rows: Array) -> Array:
    """Weights that sum to 1 over `rows`, and keep a long clip from outweighing the others."""
    weights = np.zeros(len(examples))
    if rows.any():
        _, clip, counts = np.unique(examples.clip[rows], return_inverse=True, return_counts=True)
        weights[rows] = 1 / np.maximum(counts[clip], FULL_CLIP)
        weights /= weights.sum()
    return weights


class Batches:
    def __init__(self, examples: Examples, weights: Array, spec: CropSpec, device: torch.device) -> None:
        self._spec = spec
        self.crops = torch.from_numpy(examples.crops).to(device)[:, None]
        self.sizes = torch.from_numpy(examples.sizes).to(device)
        self._movable = torch.from_numpy(examples.label != UNKNOWN).to(device)
        self._cumulative = torch.from_numpy(np.cumsum(weights) / weights.sum()).to(device)
        patches = self.crops[torch.from_numpy(examples.track == 0).to(device)]
        self._backdrops = patches if len(patches) else torch.zeros_like(self.crops[:1])

    def draw(self, count: int) -> Tensor:
        """Rows, by their weights."""
        chances = torch.rand(count, device=self.crops.device, dtype=torch.float64)
        return torch.searchsorted(self._cumulative, chances, right=True).clamp_max(len(self.crops) - 1)

    def views(self, rows: Tensor, settings: Augmentation) -> Tensor:
        return self.augment(self.crops[rows].float(), self.sizes[rows], settings, self._movable[rows])

    def augment(self, crops: Tensor, sizes: Tensor, settings: Augmentation, movable: Tensor | None = None) -> Tensor:
        """Views of any crops, against these examples' backgrounds."""
        movable = torch.ones_like(sizes[:, 0], dtype=torch.bool) if movable is None else movable
        backdrops = self._backdrops[torch.randint(len(self._backdrops), (len(crops),), device=crops.device)].float()
        with torch.autocast(crops.device.type, enabled=False):
            return augment(crops, sizes, movable, backdrops, settings, self._spec)
