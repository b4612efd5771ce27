"""A recipe's data: split for validation, and loaded as far as memory allows."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import torch

from ir_perception.arrays import Array
from ir_perception.errors import InputError
from ir_perception.segmentation.spec import Contrast
from ir_training.data.items import TARGET, UNSURE, Item, Labelled
from ir_training.data.layouts import find_items
from ir_training.segmentation.pool import Prepared, prepare
from ir_training.segmentation.recipe import DataSet, Framing, Recipe

AT_ONCE = 32  # items read side by side


def split(items: Sequence[Item], share: float, run: int) -> tuple[list[Item], list[Item]]:
    """Training and validation items. Evenly spaced runs are held out, and at least one item."""
    period = round(1 / share)
    run = max(min(run, len(items) // period), 1)
    held = {k for k in range(len(items)) if k // run % period == period // 2} or {len(items) - 1}
    return [item for k, item in enumerate(items) if k not in held], [items[k] for k in sorted(held)]


class Corpus:
    def __init__(self, recipe: Recipe, root: Path, contrast: Contrast) -> None:
        self._recipe, self._contrast = recipe, contrast
        self._training: list[tuple[DataSet, Item]] = []
        self._validation: dict[DataSet, list[Item]] = {}
        self.whole = False  # the last `draw` gave all the training data
        for part in recipe.data:
            items = find_items(root / part.folder, "train", part.every, part.empty)
            if len(items) < 2 and not part.empty:
                raise InputError(f"{root / part.folder}: needs two pictures or recordings, since one is for validation")
            training, self._validation[part] = split(items, recipe.validation, part.run) if items[1:] else (items, [])
            self._training += [(part, item) for item in training]

    def draw(self) -> tuple[list[Prepared], list[float]]:
        """All training pictures, or a random part that fits in memory, with each one's weight."""

        def read(index: int) -> list[Prepared]:
            part, item = self._training[index]
            return [prepare(picture, self._contrast) for picture in load(item, part)]

        order, room = torch.randperm(len(self._training)).tolist(), self._recipe.megapixels * 1e6
        loaded: dict[int, list[Prepared]] = {}
        with ThreadPoolExecutor() as threads:
            for at in range(0, len(order), AT_ONCE):
                for index, own in zip(order[at:], threads.map(read, order[at : at + AT_ONCE]), strict=False):
                    if room > 0 or not loaded:
                        loaded[index] = own
                        room -= sum(picture.labels.size for picture in own)
                if room <= 0:
                    break
        self.whole = len(loaded) == len(order)
        pairs = [(self._training[index][0], picture) for index in sorted(loaded) for picture in loaded[index]]
        counts = {part: sum(own is part for own, _ in pairs) for part in self._recipe.data}
        return [picture for _, picture in pairs], [part.share / counts[part] for part, _ in pairs]

    def validation(self, part: DataSet) -> Iterator[Labelled]:
        for item in self._validation[part]:
            yield from load(item, part)


def load(item: Item, framing: Framing) -> list[Labelled]:
    pictures = item.load()
    if framing.resize:
        pictures = [_resized(*picture, framing.resize) for picture in pictures]
    if framing.scale < 1:
        pictures = [_distant(*picture, framing.scale) for picture in pictures]
    if framing.window:
        pictures = [window for picture in pictures for window in _windows(*picture, framing.window)]
    return pictures


def _resized(pixels: Array, labels: Array, side: int) -> Labelled:
    return (
        cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA),
        cv2.resize(labels, (side, side), interpolation=cv2.INTER_NEAREST_EXACT),
    )


def _distant(pixels: Array, labels: Array, scale: float) -> Labelled:
    """A target keeps a pixel, however small it becomes."""
    size = tuple(max(round(side * scale), 1) for side in labels.shape[::-1])
    small, target, marked = (
        cv2.resize(plane, size, interpolation=cv2.INTER_AREA)
        for plane in (pixels, np.float32(labels == TARGET), np.float32(labels > 0))
    )
    core = 2 * target > cv2.dilate(target, np.ones((3, 3), np.uint8))
    return small, np.where(core, TARGET, UNSURE * (marked > 0)).astype(np.uint8)


def _windows(pixels: Array, labels: Array, side: int) -> Iterator[Labelled]:
    """A window for each target, which lies anywhere in its middle half."""
    for centre in cv2.connectedComponentsWithStats((labels == TARGET).view(np.uint8))[3][1:].astype(int):
        corner = centre - side // 4 - np.random.default_rng(centre).integers(side // 2, size=2)
        left, top = np.minimum(corner, np.array(labels.shape[::-1]) - side).clip(0)
        yield pixels[top : top + side, left : left + side], labels[top : top + side, left : left + side]
