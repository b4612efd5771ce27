"""IoU, Pd and Fa of predicted masks, by the field's usual protocol."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.blobs import Blob

MATCH_DISTANCE = 3.0  # pixels between centroids


@dataclass(frozen=True)
class MaskScore:
    """Counts over any number of pictures. Add scores to pool them."""

    pictures: int = 0
    pixels: int = 0
    intersection: int = 0
    union: int = 0
    targets: int = 0
    found: int = 0
    false_blobs: int = 0
    false_pixels: int = 0

    def __add__(self, other: "MaskScore") -> "MaskScore":
        return MaskScore(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def iou(self) -> float:
        """Pooled intersection over union, in %."""
        return 100 * self.intersection / max(self.union, 1)

    @property
    def pd(self) -> float:
        """Targets found, in %."""
        return 100 * self.found / max(self.targets, 1)

    @property
    def fa(self) -> float:
        """Pixels of blobs that match no target, per million pixels."""
        return 1e6 * self.false_pixels / max(self.pixels, 1)


def score_mask(predicted: Array, true: Array) -> MaskScore:
    """The score of one picture's bool masks.

    Blobs are 8-connected. Each true one takes the nearest free predicted one whose centroid is under 3 pixels away.
    """
    _, _, stats, centres = cv2.connectedComponentsWithStats(predicted.astype(np.uint8))
    targets = cv2.connectedComponentsWithStats(true.astype(np.uint8))[3][1:]
    free = np.arange(1, len(centres))
    for target in targets:
        distances = np.hypot(*(centres[free] - target).T)
        if len(free) and distances.min() < MATCH_DISTANCE:
            free = np.delete(free, distances.argmin())
    return MaskScore(
        pictures=1,
        pixels=true.size,
        intersection=int(np.count_nonzero(predicted & true)),
        union=int(np.count_nonzero(predicted | true)),
        targets=len(targets),
        found=len(centres) - 1 - len(free),
        false_blobs=len(free),
        false_pixels=int(stats[free, cv2.CC_STAT_AREA].sum()),
    )


def paint(blobs: Iterable[Blob], shape: tuple[int, ...]) -> Array:
    """The blobs as one bool mask of their picture's shape."""
    mask = np.zeros(shape, bool)
    for blob in blobs:
        mask[blob.top : blob.top + blob.h, blob.left : blob.left + blob.w] |= blob.mask
    return mask
