"""Decides which of the blobs in shrunken pictures are large targets, and adds them to the segmenter's results."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ir_perception.blobs import Blob, Segmentation
from ir_perception.large.outlines import MIN_SIZE, SHRINK, enlarged, outlined, shrunken, stands_out
from ir_perception.large.plateaus import plateaus
from ir_perception.segmentation import Picture, Segmenter
from ir_perception.segmentation.extract import merged

EVERY = 5  # sets, and in each one while something large is in view
MIN_SIDE = 32  # of a shrunken picture
MARGIN = 1.5  # pixels around a box that still belong to it
MOVED = 4.0  # pixels
SURE = 0.95  # the judge's score for the whole outline, at full size
HOPEFUL = 2.0  # a shrunken patch's contrast over the spread around it, from which it is worth outlining
EXPLAINED = 0.6  # the share of a new outline that smaller targets must fill, to stay apart


class AllSizes:
    """A segmenter's results, with the large targets added.

    Shrunken, a roof or a warm patch of ground looks like a target too. So one counts only if it was a target in the set
    before, or if it stands alone and the judge accepts it, and then has moved, or was found in part at full size, or
    has a sharp outline that the judge is sure of.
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
        small = {k: shrunken(pictures[k]) for k in fit}
        results = self._segmenter.segment([*pictures, *small.values()])
        watched: dict[str, list[Blob]] = {name: [] for name in names}
        with self._segmenter.timed("blobs"):
            for k, coarse in zip(small, results[len(pictures) :], strict=True):
                found = [blob for blob in coarse.blobs if max(blob.w, blob.h) * SHRINK >= MIN_SIZE / 2]
                for blob in found:
                    watched[names[k]] += self._add(results[k], pictures[k], enlarged(blob), names[k], True)
                for blob in plateaus(small[k]) if self._segmenter.has_judge else ():
                    if stands_out(small[k], blob, HOPEFUL)[0]:
                        watched[names[k]] += self._add(results[k], pictures[k], enlarged(blob), names[k], False)
            self._watched, self._before = watched, {name: [] for name in names}
            for name, result in zip(names, results, strict=False):
                result.blobs = _without_specks(result.blobs)
                self._before[name] += result.blobs
        return results[: len(pictures)]

    def _add(self, result: Segmentation, picture: Picture, rough: Blob, name: str, is_judged: bool) -> list[Blob]:
        """Puts a large target in place of its pieces. Returns it instead if it is to be watched for motion."""
        if any(rough.covers(blob, MARGIN) and 2 * blob.mask.size > rough.mask.size for blob in result.blobs):
            return []
        blob = outlined(picture, rough)
        if max(blob.w, blob.h) < MIN_SIZE:
            return []
        least = max(MIN_SIZE, rough.w, rough.h) / 1.5
        is_known = any(rough.covers(old, MARGIN) and max(old.w, old.h) > least for old in self._before.get(name, ()))
        if not (is_known and is_judged):
            is_alone, is_sharp = (False, False) if blob is rough else stands_out(picture, blob)
            if not (is_alone if is_judged else is_sharp):
                return []
            blob = replace(blob, score=self._segmenter.second_opinion(result, blob))
            if blob.score < self._segmenter.threshold:
                return []
        pieces = [each for each in result.blobs if blob.covers(each, MARGIN)]
        if not is_known:
            if sum(each.mask.sum() for each in pieces) > EXPLAINED * blob.mask.sum():
                return []
            first = next((each for each in self._watched.get(name, ()) if blob.covers(each, MARGIN)), blob)
            is_sure = self._segmenter.has_judge and blob.score >= SURE and is_sharp
            if not (is_sure or pieces or math.hypot(blob.x - first.x, blob.y - first.y) >= MOVED):
                return [first]
        result.blobs = merged([blob, *(each for each in result.blobs if each not in pieces)])
        result.faint = [each for each in result.faint if not blob.covers(each, MARGIN)]
        return []


def _without_specks(blobs: list[Blob]) -> list[Blob]:
    """A motor or a wing tip that touches a target many times its size is part of it."""
    for whole in [blob for blob in blobs if max(blob.w, blob.h) >= MIN_SIZE / 2]:
        size = max(whole.w, whole.h)
        blobs = [each for each in blobs if 6 * max(each.w, each.h) > size or not whole.covers(each, 2 + size / 8)]
    return blobs
