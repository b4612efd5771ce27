"""Turns a patch of probabilities into blobs."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.blobs import Blob

FLOOR = 0.1  # pixels above this probability that touch are one blob
LARGE, LARGEST = 24, 128  # pixels across: a blob that may have loose pieces, and the most that they may span
GAP = 0.15  # between pieces, as a share of the larger one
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
        yield _blob((own > peak / 2).view(np.uint8), top + y, left + x, peak)


def merged(blobs: list[Blob]) -> list[Blob]:
    """The blobs, best first, with each large one joined to the pieces near it."""
    whole, rest = [], sorted(blobs, key=lambda blob: -max(blob.w, blob.h))
    while rest and max(rest[0].w, rest[0].h) >= LARGE:
        blob = rest.pop(0)
        while piece := next((other for other in rest if _is_piece(other, blob)), None):
            rest.remove(piece)
            blob = _union([blob, piece])
        whole.append(blob)
    return sorted(whole + rest, key=lambda blob: -blob.score)


def _is_piece(other: Blob, blob: Blob) -> bool:
    """Whether their boxes are close for their size, and together no larger than a target can be."""
    width = max(blob.left + blob.w, other.left + other.w) - min(blob.left, other.left)
    height = max(blob.top + blob.h, other.top + other.h) - min(blob.top, other.top)
    gap = max(width - blob.w - other.w, height - blob.h - other.h)
    return gap <= GAP * max(blob.w, blob.h) and max(width, height) <= LARGEST


def _union(pieces: list[Blob]) -> Blob:
    top, left = min(piece.top for piece in pieces), min(piece.left for piece in pieces)
    mask = np.zeros((LARGEST, LARGEST), np.uint8)
    for piece in pieces:
        mask[piece.top - top :, piece.left - left :][: piece.h, : piece.w] |= piece.mask
    return replace(_blob(mask, top, left, max(piece.score for piece in pieces)), cold=pieces[0].cold)


def _blob(mask: Array, top: int, left: int, score: float) -> Blob:
    x, y, w, h = cv2.boundingRect(mask)
    mask, left, top = mask[y : y + h, x : x + w], left + x, top + y
    rows, columns = mask.nonzero()
    return Blob(left + int(columns.sum()) / len(rows), top + int(rows.sum()) / len(rows), left, top, mask > 0, score)
