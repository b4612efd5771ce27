from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ir_perception.blobs import Blob
from ir_perception.segmentation import judge


def views_of(frame, blob):
    out = np.full((judge.CHANNELS, judge.SIDE, judge.SIDE), np.nan, np.float32)
    judge.views(frame, blob, out)
    return out


def block(left, top, w, h):
    return Blob(left + (w - 1) / 2, top + (h - 1) / 2, left, top, np.ones((h, w), bool), 0.9)


@given(st.integers(0, 99), st.integers(0, 79), st.integers(1, 100), st.integers(1, 80), st.sampled_from([0, 0.3, 15]))
def test_any_blob_has_bounded_views_and_a_cold_one_those_of_its_negative(left, top, w, h, spread):
    frame = np.random.default_rng(0).uniform(-spread, spread, (80, 100)).astype(np.float32)
    blob = block(left, top, min(w, 100 - left), min(h, 80 - top))
    warm, cold = views_of(frame, blob), views_of(-frame, replace(blob, cold=True))
    assert np.abs(warm[[1, 4, 5]]).max() <= judge.RELATIVE
    assert warm[2].max() > 0
    cold[2] *= -1
    np.testing.assert_array_equal(warm, cold)


def test_a_rival_of_half_the_contrast_shows_as_a_half():
    frame = np.zeros((200, 200), np.float32)
    frame[99:102, 99:102], frame[100, 140] = np.arcsinh(40), np.arcsinh(20)
    views = views_of(frame, block(99, 99, 3, 3))
    np.testing.assert_allclose([views[1, 16, 16], views[4, 16, 16], views[4, 16, 26]], [1, 1, 0.5], rtol=1e-3)
    assert views[2].sum() == views[2, 15:18, 15:18].sum() == 9
