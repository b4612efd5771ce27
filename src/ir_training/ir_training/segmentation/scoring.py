"""Scores a segmenter at every threshold at once."""

from collections.abc import Callable, Iterable, Sequence

from ir_perception.arrays import Array
from ir_perception.blobs import Blob
from ir_perception.evaluation.masks import MaskScore, paint, score_mask
from ir_perception.large import AllSizes
from ir_perception.segmentation import Picture, Segmenter
from ir_training.data.items import TARGET, UNSURE, Labelled

THRESHOLDS = (*(round(0.05 * k, 2) for k in range(2, 20)), 0.97, 0.98, 0.99)

Finder = Callable[[Array], list[Blob]]
"""Gives all the blobs of a picture, however faint."""


def finder_of(segmenter: Segmenter) -> Finder:
    """A cascade gets the pipeline's search for targets larger than its windows."""

    def find(pixels: Array) -> list[Blob]:
        pictures = [Picture(pixels)]
        (result,) = AllSizes(segmenter).segment(pictures, [""]) if segmenter.is_cascade else segmenter.segment(pictures)
        return result.blobs + result.faint

    return find


def sweep(find: Finder, pictures: Iterable[Labelled], thresholds: Sequence[float] = THRESHOLDS) -> list[MaskScore]:
    """The pooled score at each threshold."""
    totals = [MaskScore()] * len(thresholds)
    for pixels, labels in pictures:
        blobs, true = sorted(find(pixels), key=lambda blob: -blob.score), labels == TARGET
        blobs = [blob for blob in blobs if not _excused(blob, labels)]
        counts = [sum(blob.score >= threshold for blob in blobs) for threshold in thresholds]
        scores = {n: score_mask(paint(blobs[:n], labels.shape) & (labels != UNSURE), true) for n in set(counts)}
        totals = [total + scores[n] for total, n in zip(totals, counts, strict=True)]
    return totals


def _excused(blob: Blob, labels: Array) -> bool:
    under = labels[blob.top : blob.top + blob.h, blob.left : blob.left + blob.w][blob.mask]
    return bool((under == UNSURE).any() and not (under == TARGET).any())


def merit(scores: Sequence[MaskScore], false_alarm_cost: float) -> float:
    """One figure for several sets: the mean of IoU and Pd, less the cost of false alarms a picture."""
    found = [(score.iou + score.pd) / 2 for score in scores if score.targets]
    alarms = [score.false_blobs / max(score.pictures, 1) for score in scores]
    return sum(found) / max(len(found), 1) - false_alarm_cost * sum(alarms) / len(alarms)
