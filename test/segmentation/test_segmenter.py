import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ir_perception.bundle import Bundle
from ir_perception.inference import open_backend
from ir_perception.segmentation import Picture, Segmenter


@pytest.fixture(scope="module")
def segmenter():
    return Segmenter(Bundle.open("fast"), open_backend("cpu"))


def frame(spots=(), size=(640, 512), contrast=200, seed=0):
    """Raw counts with noise of sigma 5, and a 3x3 target at each (x, y)."""
    pixels = np.random.default_rng(seed).normal(8000, 5, size[::-1])
    for x, y in spots:
        pixels[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2] += contrast
    return pixels.round().astype(np.uint16)


def places(blobs):
    return sorted((round(blob.x), round(blob.y)) for blob in blobs)


def test_cameras_of_different_sizes_keep_their_order(segmenter):
    cases = [((30, 40), (160, 120)), ((300, 200), (640, 512)), ((100, 90), (160, 120))]
    results = segmenter.segment([Picture(frame([spot], size)) for spot, size in cases])
    assert [places(result.blobs) for result in results] == [[spot] for spot, _ in cases]
    assert 0 < segmenter.timings["networks"] <= sum(segmenter.timings[stage] for stage in ("scout", "refine", "judge"))


@pytest.mark.parametrize("size", [(160, 120), (336, 256), (382, 288)])
def test_a_target_in_each_corner(segmenter, size):
    spots = [(x, y) for x in (1, size[0] - 3) for y in (1, size[1] - 3)]
    results = segmenter.segment([Picture(frame([spot], size)) for spot in spots])
    assert [places(result.blobs) for result in results] == [[spot] for spot in spots]


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
def test_floats_in_any_unit(segmenter, scale):
    pixels = frame([(70, 50)], (160, 120), contrast=40).astype(np.float32) * scale
    pixels.flags.writeable = False
    assert places(segmenter.segment([Picture(pixels)])[0].blobs) == [(70, 50)]


@given(st.integers(2, 70), st.integers(2, 70), st.sampled_from([np.uint8, np.uint16, np.float32]), st.integers(0, 255))
def test_a_constant_picture_holds_nothing(segmenter, width, height, dtype, level):
    (result,) = segmenter.segment([Picture(np.full((height, width), level, dtype))])
    assert (result.blobs, result.windows) == ([], 0)


def test_noise_is_no_target_even_under_hints(segmenter):
    hints = [(x, y) for x in range(40, 640, 80) for y in range(40, 512, 80)]
    assert not any(segmenter.segment([Picture(frame(seed=seed), hints=hints)])[0].blobs for seed in range(5))


def test_an_ignored_place_costs_no_window(segmenter):
    ignore = np.zeros((512, 640), bool)
    ignore[:, :320] = True
    (result,) = segmenter.segment([Picture(frame([(100, 100), (500, 100)]), ignore=ignore, hints=[(50, 50)])])
    assert (places(result.blobs + result.faint), result.windows) == ([(500, 100)], 1)


def test_a_hint_gets_a_window_unless_it_is_outside(segmenter):
    hints = [(50.2, 50.7), (-40, 9), (float("nan"), 9)]
    (result,) = segmenter.segment([Picture(np.zeros((120, 160), np.uint8), hints=hints)])
    assert (result.blobs, result.windows) == ([], 1)


def test_what_misses_the_threshold_is_faint(segmenter, monkeypatch):
    monkeypatch.setattr(segmenter, "threshold", 1.01)
    (result,) = segmenter.segment([Picture(frame([(70, 50)], (160, 120)))])
    assert (result.blobs, places(result.faint)) == ([], [(70, 50)])


def test_fifty_targets_are_all_found_and_a_tighter_limit_is_reported(segmenter, monkeypatch):
    spots = [(40 + 61 * i, 50 + 99 * j) for i in range(10) for j in range(5)]
    (result,) = segmenter.segment([Picture(frame(spots))])
    assert (places(result.blobs), result.truncated) == (spots, False)
    monkeypatch.setattr(segmenter, "max_windows", 20)
    (result,) = segmenter.segment([Picture(frame(spots))])
    assert (len(result.blobs), result.windows, result.truncated) == (20, 20, True)


def test_a_flock_of_a_thousand_is_reported_as_more_than_the_limit(segmenter):
    spots = np.random.default_rng(1).integers(2, (637, 509), (1000, 2))
    (result,) = segmenter.segment([Picture(frame(spots))])
    assert result.truncated
    assert len(result.blobs) > 100
