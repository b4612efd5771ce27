"""How far a blob stands out from its surroundings, in any picture of the same grid."""

from dataclasses import dataclass

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.blobs import Blob

RING = 3  # pixels around a blob's box; all but the nearest are its background
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Probe:
    """A matched filter: `kernel` times the pixels of `window` sums to the blob's mean less its background's."""

    window: tuple[slice, slice]
    kernel: Array
    gain: float  # the noise of that sum, for pixels of unit noise

    @classmethod
    def around(cls, blob: Blob, shape: tuple[int, ...]) -> "Probe":
        rows, columns = window = surroundings(blob, RING + max(blob.w, blob.h) // 8, shape)
        inside = np.zeros((rows.stop - rows.start, columns.stop - columns.start), np.uint8)
        inside[blob.top - rows.start :, blob.left - columns.start :][: blob.h, : blob.w] = blob.mask
        ring = 1 - cv2.dilate(inside, _NEIGHBOURS)
        a, b = 1 / max(cv2.countNonZero(inside), 1), 1 / max(cv2.countNonZero(ring), 1)
        return cls(window, cv2.addWeighted(inside, a, ring, -b, 0, dtype=cv2.CV_32F), (a + b) ** 0.5)


def surroundings(blob: Blob, margin: int, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The blob's box with a margin, inside the picture."""
    rows = slice(max(blob.top - margin, 0), min(blob.top + blob.h + margin, shape[0]))
    return rows, slice(max(blob.left - margin, 0), min(blob.left + blob.w + margin, shape[1]))
