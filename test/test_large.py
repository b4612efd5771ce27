import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ir_perception import Frame, Pipeline
from ir_perception.large.plateaus import plateaus
from ir_perception.segmentation import Picture
from ir_perception.simulation.sprites import draw, sprite
from scenes import frame_set, place, sky


@pytest.fixture(scope="module")
def found():
    with Pipeline(stills=True) as pipeline:
        yield lambda pixels: sorted(map(place, pipeline.process([Frame("a", 0, pixels.astype(np.uint16))]).targets))


def empty_sky():
    return sky(size=(640, 512)).astype(np.float32)


@given(st.integers(5, 70), st.integers(5, 50), st.integers(3, 22), st.integers(2, 22), st.sampled_from([-60, 60]))
def test_a_block_is_a_plateau_unless_it_is_ignored(left, top, w, h, lift):
    pixels, block = sky(size=(106, 85), noise=1).astype(np.float32), np.zeros((85, 106), bool)
    block[top : top + h, left : left + w] = True
    pixels += lift * block
    for ignore in (None, block):
        boxes = [(each.left, each.top, each.w, each.h, each.cold) for each in plateaus(Picture(pixels, ignore=ignore))]
        assert ((left, top, w, h, lift < 0) in boxes) == (ignore is None)


@pytest.mark.parametrize(("speed", "count"), [(0, 0), (3, 1)])
def test_a_large_warm_patch_is_a_target_only_if_it_moves(speed, count):
    with Pipeline() as pipeline:
        for index in range(6):
            frames = frame_set(index, [(200 + speed * index, 200)], "a", size=(640, 512), spread=16)
            targets = pipeline.process(frames).targets
    assert [target.views[0].w > 30 for target in targets] == [True] * count


@pytest.mark.parametrize("kind", ["drone", "bird"])
@pytest.mark.parametrize("width", [50, 75, 100])
def test_a_large_craft_that_hovers_from_the_start_is_a_target_and_the_sun_is_none(found, kind, width):
    pixels, (y, x) = empty_sky(), np.ogrid[:512, :640]
    pixels += 2000 / np.maximum(np.hypot(x - 500, y - 100) / 16, 1) ** 2 + 6000 * (np.hypot(x - 500, y - 100) < 16)
    draw(pixels, sprite(kind, width), 150, 350, 200)
    np.testing.assert_allclose(found(pixels), [(150, 350)], atol=0.12 * width)


@pytest.mark.parametrize("gap", [15, 18, 21])
def test_two_small_targets_side_by_side_do_not_become_one_large_one(found, gap):
    spots = [(300, 200), (300 + gap, 200)]
    np.testing.assert_allclose(found(sky(spots, size=(640, 512), spread=3.5)), spots, atol=1)
