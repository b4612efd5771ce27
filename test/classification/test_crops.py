import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ir_perception.blobs import Blob
from ir_perception.classification.crops import LIMIT, crop
from ir_perception.classification.spec import CropSpec

SPEC = CropSpec()


def scene(w=7, h=3, left=40, top=30, shape=(160, 200)):
    pixels = np.random.default_rng(0).integers(20, 26, shape).astype(np.uint8)
    pixels[top : top + h, left : left + w] += 100
    return pixels, Blob(left + (w - 1) / 2, top + (h - 1) / 2, left, top, np.ones((h, w), bool), 1)


@given(st.integers(1, 200), st.integers(0, 30_000))
def test_raw_counts_give_the_crop_of_video(gain, offset):
    pixels, blob = scene()
    assert crop(pixels.astype(np.uint16) * gain + offset, blob, SPEC) == pytest.approx(
        crop(pixels, blob, SPEC), abs=1e-4
    )


@pytest.mark.parametrize("gain, offset", [(1e-6, 0), (0.01, 293), (1e6, -5e7), (-1, 0)])
def test_floats_and_cold_targets_give_the_crop_of_video(gain, offset):
    pixels, blob = scene()
    assert crop((pixels * float(gain) + offset).astype(np.float32), blob, SPEC) == pytest.approx(
        crop(pixels, blob, SPEC), abs=0.01
    )


@pytest.mark.parametrize("w, h, cells", [(4, 2, (8, 4)), (8, 4, (16, 8)), (100, 50, (16, 8))])
def test_a_target_is_centred_and_fills_half_the_crop_at_most(w, h, cells):
    rows, columns = np.nonzero(crop(*scene(w, h, 50, 55), SPEC) > 0.4)
    assert (np.ptp(columns) + 1, np.ptp(rows) + 1) == cells
    assert (rows.mean(), columns.mean()) == pytest.approx((15.5, 15.5), abs=0.1)


@given(
    st.integers(1, 30), st.integers(1, 30), st.integers(0, 40), st.integers(0, 40), st.integers(0, 3), st.integers(0, 3)
)
def test_any_place_in_any_picture_gives_a_bounded_crop(w, h, left, top, right, below):
    pixels, blob = scene(w, h, left, top, (top + h + below, left + w + right))
    before, cells = pixels.copy(), crop(pixels, blob, SPEC)
    assert (cells.shape, cells.dtype) == ((32, 32), np.float32)
    assert np.abs(cells).max() <= LIMIT
    assert np.array_equal(pixels, before)


def test_a_flat_picture_gives_zeros():
    assert not crop(np.full((160, 200), 9000, np.uint16), scene()[1], SPEC).any()


def test_holes_in_a_float_picture_leave_the_target():
    pixels, blob = scene()
    holed = pixels.astype(np.float32)
    holed[26, 38], holed[36, 47] = np.nan, np.inf
    assert crop(holed, blob, SPEC) == pytest.approx(crop(pixels, blob, SPEC), abs=0.05)


def test_a_warm_target_beside_hotter_ground_stays_bright():
    pixels, blob = scene()
    pixels[35:] = 255
    assert crop(pixels, blob, SPEC)[14:18, 12:20].mean() > 0.6
