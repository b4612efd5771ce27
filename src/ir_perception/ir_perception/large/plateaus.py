"""Finds patches with a steep edge in calm surroundings. In a shrunken picture, the scout overlooks many of those."""

import cv2
import numpy as np

from ir_perception.arrays import Array, rim_of
from ir_perception.blobs import Blob
from ir_perception.segmentation import Picture
from ir_perception.segmentation.normalise import grey_level

SIDES = (3, 22)  # cells: the least and the most
STEEP = 4.0  # a patch's edge, over the upper quartile of the slopes around it, plus one grey level
AROUND = 4  # cells
MOST = 8  # of one picture; the steepest are kept
PRIOR = 0.8  # their score, until the judge has seen them
_SLOPE, _PEAK, _LEVEL = (np.ones((side, side), np.uint8) for side in (3, 15, SIDES[1] + 1))


def plateaus(picture: Picture) -> list[Blob]:
    """Warm and cold ones, each outlined at half its height."""
    pixels, found = picture.pixels.astype(np.float32), []
    slope = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, _SLOPE)
    floor = grey_level(picture.pixels, picture.step)
    for operation in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT):
        lift = cv2.morphologyEx(pixels, operation, _LEVEL)
        if picture.ignore is not None:
            lift *= ~picture.ignore
        _, labels, boxes, centres = cv2.connectedComponentsWithStats((2 * lift > cv2.dilate(lift, _PEAK)).view("u1"))
        sides = boxes[:, 2:4].max(1)
        for label in np.flatnonzero((sides >= SIDES[0]) & (sides <= SIDES[1]) & (boxes[:, 4] > SIDES[0])).tolist():
            left, top, w, h, _ = boxes[label].tolist()
            mask = labels[top : top + h, left : left + w] == label
            if (steepness := _steepness(slope, left, top, mask, floor)) > STEEP:
                x, y = centres[label].tolist()
                found.append((steepness, Blob(x, y, left, top, mask, PRIOR, operation == cv2.MORPH_BLACKHAT)))
    return [blob for _, blob in sorted(found, key=lambda pair: -pair[0])[:MOST]]


def _steepness(slope: Array, left: int, top: int, mask: Array, floor: float) -> float:
    bottom, right = top + mask.shape[0], left + mask.shape[1]
    window = slope[max(top - AROUND, 0) : bottom + AROUND, max(left - AROUND, 0) : right + AROUND]
    rim = np.sort(rim_of(window))
    return float(slope[top:bottom, left:right][mask].max()) / (float(rim[len(rim) * 3 // 4]) + floor)
