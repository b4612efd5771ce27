import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ir_perception.segmentation import windows

SPOTS = st.lists(st.tuples(st.integers(0, 99), st.integers(0, 99)), min_size=1, max_size=30)


@given(SPOTS, st.integers(1, 30))
def test_every_spot_is_covered_or_the_limit_is_reported(spots, limit):
    corners, truncated = windows.choose(np.array(spots), 32, limit)
    covered = [any(2 <= y - top < 30 and 2 <= x - left < 30 for top, left in corners) for y, x in spots]
    assert covered[0]
    assert len(corners) == limit if truncated else all(covered)


@given(SPOTS)
def test_joining_windows_of_a_frame_gives_the_frame(corners):
    frame = np.random.default_rng(0).uniform(0.5, 1, (140, 140)).astype(np.float32)
    cuts, seen = np.zeros((len(corners), 32, 32), np.float32), np.zeros(frame.shape, int)
    for corner, cut in zip(corners, cuts, strict=True):
        windows.cut(frame, *corner, cut)
    for top, left, patch in windows.join(corners, cuts):
        place = np.s_[top : top + patch.shape[0], left : left + patch.shape[1]]
        assert np.allclose(patch[patch > 0], frame[place][patch > 0], atol=1e-5)
        seen[place] += patch > 0
    assert all((seen[top : top + 32, left : left + 32] == 1).all() for top, left in corners)
