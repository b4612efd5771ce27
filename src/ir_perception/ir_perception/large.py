"""Finds targets too large for the networks, which know little above 32 pixels, in shrunken pictures."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.blobs import Blob, Segmentation
from ir_perception.fusion.contrast import Probe
from ir_perception.fusion.parallax import outline
from ir_perception.segmentation import Picture, Segmenter

SHRINK = 6
EVERY = 5  # sets, and in each one while something large is in view
MIN_SIDE = 32  # of a shrunken picture
MIN_SIZE = 24  # pixels; smaller ones are for the full picture to find
ISOLATED = 8.0  # contrast over the spread of its surroundings
MARGIN = 1.5  # pixels around a box that still belong to it
SHARP = 0.25  # the step across an outline, over the blob's contrast
MOVED = 4.0  # pixels
SURE, REJECTED = 0.9, 0.2  # the judge's scores for the whole outline, at full size


class AllSizes:
    """A segmenter's results, with the large targets added.

    Shrunken, a roof or a warm patch of ground looks like a target too. So one counts only if it was a target in the set
    before, or if it stands alone and is not rejected by the judge, and then has moved, or was found in part at full
    size, or has a sharp outline that the judge is sure of.
    """

    def __init__(self, segmenter: Segmenter) -> None:
        self._segmenter, self._sets = segmenter, 0
        self._before: dict[str, list[Blob]] = {}  # the last set's blobs, by picture
        self._watched: dict[str, list[Blob]] = {}  # those that have not moved yet, where they were first seen

    def segment(self, pictures: Sequence[Picture], names: Sequence[str]) -> list[Segmentation]:
        """Pictures of one name share a pixel grid."""
        sizes = [max(blob.w, blob.h) for blobs in self._before.values() for blob in blobs]
        due = self._sets % EVERY == 0 or max(sizes, default=0) >= MIN_SIZE or any(self._watched.values())
        self._sets += 1
        fit = [k for k, each in enumerate(pictures) if due and min(each.pixels.shape) >= SHRINK * MIN_SIDE]
        small = {k: _shrunken(pictures[k]) for k in fit}
        results = self._segmenter.segment([*pictures, *small.values()])
        watched: dict[str, list[Blob]] = {name: [] for name in names}
        for k, coarse in zip(small, results[len(pictures) :], strict=True):
            for blob in coarse.blobs:
                if max(blob.w, blob.h) * SHRINK >= MIN_SIZE / 2:
                    watched[names[k]] += self._add(results[k], pictures[k], blob, names[k])
        self._watched, self._before = watched, {name: [] for name in names}
        for name, result in zip(names, results, strict=False):
            result.blobs = _without_specks(result.blobs)
            self._before[name] += result.blobs
        return results[: len(pictures)]

    def _add(self, result: Segmentation, picture: Picture, coarse: Blob, name: str) -> list[Blob]:
        """Puts a large target in place of its pieces. Returns it instead if it is to be watched for motion."""
        mask = coarse.mask.repeat(SHRINK, 0).repeat(SHRINK, 1)
        x, y = ((each + 0.5) * SHRINK - 0.5 for each in (coarse.x, coarse.y))
        rough = Blob(x, y, coarse.left * SHRINK, coarse.top * SHRINK, mask, coarse.score)
        if any(rough.covers(blob, MARGIN) and 2 * blob.mask.size > mask.size for blob in result.blobs):
            return []
        sign = -1.0 if coarse.cold else 1.0
        blob = outline(picture.pixels, rough, sign, 0.0)
        if blob.mask.size > 4 * mask.size:  # the outline has run into the scenery
            blob = rough
        if max(blob.w, blob.h) < MIN_SIZE:
            return []
        kept, least = [each for each in result.blobs if not blob.covers(each, MARGIN)], max(MIN_SIZE, *mask.shape) / 1.5
        if not any(rough.covers(each, MARGIN) and max(each.w, each.h) > least for each in self._before.get(name, ())):
            if blob is rough or not _stands_alone(picture.pixels, blob, sign):
                return []
            opinion = self._segmenter.second_opinion(picture, replace(blob, cold=coarse.cold))
            if opinion is not None and opinion < REJECTED:  # the sun, as a rule
                return []
            first = next((each for each in self._watched.get(name, ()) if blob.covers(each, MARGIN)), blob)
            is_still = math.hypot(blob.x - first.x, blob.y - first.y) < MOVED
            is_sure = (opinion or 0) >= SURE and _is_sharp(picture.pixels, blob, sign)
            if not is_sure and len(kept) == len(result.blobs) and is_still:
                return [first]
        result.blobs = sorted([blob, *kept], key=lambda each: -each.score)
        result.faint = [each for each in result.faint if not blob.covers(each, MARGIN)]
        return []


def _shrunken(picture: Picture) -> Picture:
    height, width = (side // SHRINK for side in picture.pixels.shape)
    pixels = cv2.resize(
        picture.pixels[: height * SHRINK, : width * SHRINK], (width, height), interpolation=cv2.INTER_AREA
    )
    middles = np.s_[SHRINK // 2 : height * SHRINK : SHRINK, SHRINK // 2 : width * SHRINK : SHRINK]
    return Picture(pixels, picture.step, None if picture.ignore is None else picture.ignore[middles])


def _stands_alone(pixels: Array, blob: Blob, sign: float) -> bool:
    probe = Probe.around(blob, pixels.shape)
    window = pixels[probe.window]
    rim = np.concatenate([window[0], window[-1], window[:, 0], window[:, -1]])
    return sign * float((window * probe.kernel).sum()) > ISOLATED * float(rim.std())


def _is_sharp(pixels: Array, blob: Blob, sign: float) -> bool:
    """A small cloud fades out, where a craft has an edge."""
    probe = Probe.around(blob, pixels.shape)
    window, inside, kernel = pixels[probe.window], (probe.kernel > 0).view(np.uint8), np.ones((5, 5), np.uint8)
    inner, outer = inside > cv2.erode(inside, kernel), cv2.dilate(inside, kernel) > inside
    if not outer.any():
        return False
    step = float(window[inner].mean()) - float(window[outer].mean())
    return sign * step > SHARP * sign * float((window * probe.kernel).sum())


def _without_specks(blobs: list[Blob]) -> list[Blob]:
    """A motor or a wing tip that touches a target many times its size is part of it."""
    for whole in [blob for blob in blobs if max(blob.w, blob.h) >= MIN_SIZE / 2]:
        size = max(whole.w, whole.h)
        blobs = [each for each in blobs if 6 * max(each.w, each.h) > size or not whole.covers(each, 2 + size / 8)]
    return blobs
