import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ir_training.data.items import TARGET, Item
from ir_training.segmentation.corpus import load
from ir_training.segmentation.recipe import Framing


@given(st.integers(0, 95), st.integers(0, 75), st.integers(1, 4), st.floats(0.1, 0.99))
def test_a_target_in_a_shrunken_picture_keeps_its_place_and_its_brightest_pixel(left, top, side, scale):
    labels = np.zeros((80, 100), np.uint8)
    labels[top : top + side, left : left + side] = TARGET
    item = Item("one", lambda: [(np.float32(labels == TARGET), labels)])
    ((pixels, small),) = load(item, Framing(scale=scale))
    assert pixels.shape == small.shape == (round(80 * scale), round(100 * scale))
    assert small.flat[pixels.argmax()] == TARGET
    assert pixels[small == TARGET].min() >= 0.49 * pixels.max()
