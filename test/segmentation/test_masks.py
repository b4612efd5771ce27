import numpy as np
from hypothesis import given
from hypothesis.extra.numpy import arrays

from ir_perception.evaluation.masks import paint, score_mask
from ir_perception.segmentation.extract import extract, merged


def test_a_worked_example():
    true, predicted = np.zeros((2, 100, 100), bool)
    true[10:12, 10:12] = true[50:52, 50:52] = True
    predicted[10:12, 11:13] = True  # found, with two pixels of six in common
    predicted[50:52, 53:55] = True  # three pixels off: a miss, and a false alarm of the same area
    score = score_mask(predicted, true) + score_mask(np.zeros_like(true), np.zeros_like(true))
    assert (score.iou, score.pd, score.fa) == (100 * 2 / 14, 50, 200)


@given(arrays(bool, (12, 12)))
def test_blobs_paint_the_mask_that_they_came_from(mask):
    score = score_mask(paint(extract(mask.astype(np.float32), 0, 0), mask.shape), mask)
    assert score.intersection == score.union == mask.sum()
    assert (score.found, score.false_pixels) == (score.targets, 0)


def test_only_a_large_blob_takes_in_its_neighbours():
    probability = np.zeros((100, 200), np.float32)
    probability[10:20, 10:50], probability[10:20, 54:60] = 0.7, 0.9  # a body, and a tail 4 px from it
    probability[60:63, 10:13] = probability[60:63, 15:18] = 0.6  # two small targets
    blobs = merged(list(extract(probability, 0, 0)))
    assert [(blob.left, blob.w, round(blob.score, 1)) for blob in blobs] == [(10, 50, 0.9), (10, 3, 0.6), (15, 3, 0.6)]
    assert (paint(blobs, probability.shape) == (probability > 0)).all()
