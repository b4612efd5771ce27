"""Shrinks a picture, and outlines at full size what was found in the small one. Training uses the same functions."""

from dataclasses import replace

import cv2
import numpy as np

from ir_perception.arrays import rim_of
from ir_perception.blobs import Blob
from ir_perception.fusion.contrast import Probe
from ir_perception.fusion.parallax import outline
from ir_perception.segmentation import Picture

SHRINK = 6
MIN_SIZE = 24  # pixels; smaller ones are for the full picture to find
ISOLATED = 4.0  # contrast over the spread of its surroundings
SHARP = 0.25  # the step across an outline, over the blob's contrast


def shrunken(picture: Picture) -> Picture:
    height, width = (side // SHRINK for side in picture.pixels.shape)
    pixels = cv2.resize(
        picture.pixels[: height * SHRINK, : width * SHRINK], (width, height), interpolation=cv2.INTER_AREA
    )
    middles = np.s_[SHRINK // 2 : height * SHRINK : SHRINK, SHRINK // 2 : width * SHRINK : SHRINK]
    return Picture(pixels, picture.step, None if picture.ignore is None else picture.ignore[middles])


def enlarged(coarse: Blob) -> Blob:
    """A blob of the shrunken picture, in the full one."""
    x, y = ((each + 0.5) * SHRINK - 0.5 for each in (coarse.x, coarse.y))
    mask = coarse.mask.repeat(SHRINK, 0).repeat(SHRINK, 1)
    return replace(coarse, x=x, y=y, left=coarse.left * SHRINK, top=coarse.top * SHRINK, mask=mask)


def outlined(picture: Picture, rough: Blob) -> Blob:
    """What the picture shows under the blob, or the blob itself where the outline would run into the scenery."""
    blob = outline(picture.pixels, rough, -1.0 if rough.cold else 1.0, 0.0)
    return rough if blob.mask.size > 4 * rough.mask.size else blob


def stands_out(picture: Picture, blob: Blob, least: float = ISOLATED) -> tuple[bool, bool]:
    """Whether the blob stands alone, and whether it also has an edge, as a craft does and a small cloud does not."""
    probe = Probe.around(blob, picture.pixels.shape)
    window = picture.pixels[probe.window] * np.float32(-1 if blob.cold else 1)
    contrast = float((window * probe.kernel).sum())
    if contrast <= least * float(rim_of(window).std()):
        return False, False
    inside, kernel = (probe.kernel > 0).view(np.uint8), np.ones((5, 5), np.uint8)
    inner, outer = inside > cv2.erode(inside, kernel), cv2.dilate(inside, kernel) > inside
    return True, bool(inner.any() and outer.any() and window[inner].mean() - window[outer].mean() > SHARP * contrast)
