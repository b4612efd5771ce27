import numpy as np
import pytest

from ir_perception.blobs import Blob
from ir_training.classification.copies import Change
from ir_training.classification.examples import Examples, Look
from ir_training.classification.finetune import DRAWN, sampling_weights


def looks(label, length, count, clip="clip"):
    return [Look(np.zeros((2, 2)), Blob(0, 0, 0, 0, np.ones((1, length), bool), 1), clip, label, 1)] * count


def test_size_says_nothing_of_the_class_in_a_batch():
    filmed = looks("bird", 3, 3000) + looks("drone", 3, 200) + looks("drone", 12, 5000)
    examples = Examples.of(filmed + looks("bird", 12, 200, DRAWN), 2)
    weights = sampling_weights(examples, drawn=0.3)
    for length in (3, 12):
        bird, drone = (
            weights[(examples.label == c) & (examples.sizes[:, 0] == length)].sum() for c in ("bird", "drone")
        )
        assert bird == pytest.approx(drone)


def test_a_distant_copy_shrinks_a_target_where_its_scale_says():
    pixels, change = np.zeros((200, 200), np.uint8), Change("distant", np.random.default_rng(0))
    pixels[90:110, 40:80] = 200
    rows, columns = np.nonzero(change(pixels) > 100)
    assert np.ptp(columns) + 1 == pytest.approx(40 * change.scale, abs=1)
    assert (rows.mean() + 0.5, columns.mean() + 0.5) == pytest.approx((100 * change.scale, 60 * change.scale), abs=0.5)
