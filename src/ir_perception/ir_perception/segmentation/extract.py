"""Turns a patch of probabilities into blobs."""

from collections.abc import Iterator

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.blobs import Blob

FLOOR = 0.1  # pixels above this probability that touch are one blob
MAX_BLOBS = 2000  # of one patch; the strongest are kept


def extract(probability: Array, top: int, left: int) -> Iterator[Blob]:
    """The blobs of a patch with this corner, each scored by its peak.

    A mask holds the pixels above half of the peak, so a faint blob has as good an outline as a sure one.
    """
    above = probability > FLOOR
    if not above.any():
        return
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(above.view(np.uint8))
    chosen = np.arange(1, count)
    if count > MAX_BLOBS:
        peaks = np.zeros(count, np.float32)
        np.maximum.at(peaks, labels[above], probability[above])
        chosen = np.argsort(-peaks)[:MAX_BLOBS]
    for label, (x, y, w, h, _) in zip(chosen.tolist(), boxes[chosen].tolist(), strict=True):
        own = probability[y : y + h, x : x + w] * (labels[y : y + h, x : x + w] == label)
        peak = float(own.max())
        mask = (own > peak / 2).view(np.uint8)
        dx, dy, w, h = cv2.boundingRect(mask)
        mask = mask[dy : dy + h, dx : dx + w]
        rows, columns = mask.nonzero()
        x, y = left + x + dx, top + y + dy
        area = len(rows)
        yield Blob(x + int(columns.sum()) / area, y + int(rows.sum()) / area, x, y, mask.view(bool), peak)
