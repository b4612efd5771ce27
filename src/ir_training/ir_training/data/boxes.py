"""Derives masks from boxes, which are often several times the size of their target."""

from collections.abc import Iterable

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_training.data.items import TARGET, UNSURE
from ir_training.halmstad import Box

RING = 3  # pixels around a box that give its background
CORE, RIM = 0.5, 0.2  # shares of the peak: above the first is target, between them is unsure
MIN_CONTRAST = 3.0  # of the peak, in deviations of the ring


def labels_from_boxes(pixels: Array, boxes: Iterable[Box]) -> Array:
    """A label picture. A box in which no one blob stands out is UNSURE throughout."""
    labels = np.zeros(pixels.shape, np.uint8)
    for box in boxes:
        left, top = max(round(box.x), 0), max(round(box.y), 0)
        right, bottom = max(round(box.x + box.w), left + 1), max(round(box.y + box.h), top + 1)
        x, y = max(left - RING, 0), max(top - RING, 0)
        place = np.s_[y : bottom + RING, x : right + RING]
        inside = np.zeros(labels[place].shape, bool)
        inside[top - y : bottom - y, left - x : right - x] = True
        own = _outline(pixels[place].astype(np.float32), inside)
        labels[place] = np.where(labels[place] == TARGET, TARGET, np.where(own > 0, own, labels[place]))
    return labels


def _outline(patch: Array, inside: Array) -> Array:
    unsure = np.full(patch.shape, UNSURE, np.uint8)
    if inside.all() or not inside.any():
        return unsure
    lift = patch - np.median(patch[~inside])
    spread = 1.48 * np.median(np.abs(lift[~inside]))
    smooth = cv2.GaussianBlur(lift, (3, 3), 0.7) * inside
    if -smooth.min() > 2 * smooth.max():  # a cold target
        lift, smooth = -lift, -smooth
    seed = np.unravel_index(smooth.argmax(), smooth.shape)
    peak = lift[seed]
    if peak <= MIN_CONTRAST * spread:
        return unsure
    above = lift > CORE * peak
    pieces = cv2.connectedComponents(above.astype(np.uint8))[1]
    core = pieces == pieces[seed]
    if inside[core].mean() < 0.85 or core.sum() < max(2, 0.5 * (above & inside).sum()):
        return unsure
    near = cv2.dilate(core.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    return np.where(core, TARGET, UNSURE * ((lift > RIM * peak) & (near | inside))).astype(np.uint8)
