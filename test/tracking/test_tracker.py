from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ir_perception import Config, Frame, Pipeline
from ir_perception.blobs import Blob
from ir_perception.classification import Belief
from ir_perception.config import TrackingConfig
from ir_perception.fusion.candidates import Candidate
from ir_perception.simulation import Scenario, Simulator
from ir_perception.tracking.motion import Motion
from ir_perception.tracking.tracker import Tracker
from scenes import frame_set, place, sky


def sighting(x, y, faint=False, score=0.95):
    blob = Blob(x, y, round(x), round(y), np.ones((3, 3), bool), 0.3 if faint else score)
    return Candidate(blob.score, faint, {"a": blob}, {"a": (x, y)}, np.zeros(0), blob)


def follow(sets, dt=1 / 30):
    """For each set, the ids of its sightings in their order: None if unconfirmed, and 0 if not reported."""
    tracker, ids = Tracker(TrackingConfig(), lambda: Belief(None)), []
    for candidates in sets:
        tracker.advance(dt, {})
        seen = {track.last: track.id for track in tracker.update(candidates)}
        ids.append([seen.get(candidate, 0) for candidate in candidates])
    return ids


@given(st.floats(-25, 25), st.floats(-25, 25), st.sampled_from([9, 30, 60]), st.integers(0, 999))
def test_a_target_is_reported_at_once_and_keeps_one_id(vx, vy, rate, seed):
    noise = np.random.default_rng(seed).normal(0, 0.4, (40, 2))
    step = np.array([vx, vy]) * 30 / rate
    ids = [each[0] for each in follow([[sighting(*(k * step + noise[k]))] for k in range(40)], 1 / rate)]
    assert ids[0] is None
    assert set(ids[5:]) == {1}


def test_crossing_targets_keep_their_ids():
    ids = follow([[sighting(4 * k, 100 + k), sighting(160 - 4 * k, 100 + k)] for k in range(40)])
    assert {tuple(each) for each in ids[3:]} == {(1, 2)}


@pytest.mark.parametrize(("gap", "after"), [(15, 1), (90, 2)])
def test_a_track_coasts_through_a_short_gap_only(gap, after):
    ids = follow([[] if 40 <= k < 40 + gap else [sighting(3 * k, 50)] for k in range(50 + gap)])
    assert ids[-1] == [after]


def test_a_doubtful_spot_is_confirmed_only_once_it_has_moved_and_then_may_hover():
    ids = follow([[sighting(50, 50, score=0.6), sighting(200 + min(k, 20), 50, score=0.6)] for k in range(90)])
    assert {tuple(each) for each in ids[6:]} == {(None, 1)}


def test_flicker_is_never_confirmed():
    rng = np.random.default_rng(0)
    assert {each[0] for each in follow([[sighting(*rng.uniform(0, 600, 2))] for _ in range(200)])} == {None}


def test_faint_sightings_hold_a_track_for_a_while_but_start_none():
    assert follow([[sighting(9, 9, True)] for _ in range(9)]) == [[0]] * 9
    ids = follow([[sighting(2 * k, 50, faint=k >= 30)] for k in range(120)])
    assert ids[30:55] == [[1]] * 25
    assert ids[-1] == [0]
    assert follow([[sighting(9, 9, faint=k >= 30)] for k in range(33)])[29:] == [[1], [0], [0], [0]]


def test_a_jolt_under_an_empty_sky_breaks_no_track():
    assert follow([[sighting(100 + 30 * (k >= 20), 50)] for k in range(30)])[3:] == [[1]] * 27


def test_the_scenerys_motion_is_measured():
    scene = Simulator(Scenario(cameras=1, width=700, height=560)).render(0)[0][0].pixels
    motion = Motion()
    assert motion.measure(scene[20:532, 20:660]) is None
    np.testing.assert_allclose(motion.measure(scene[11:523, 33:673]) @ (320, 256, 1), (307, 265), atol=0.5)
    assert [motion.measure(sky(seed=seed, size=(640, 512))) for seed in range(4)][1:] == [None] * 3


def test_ids_are_stable_on_a_panning_shaking_platform():
    simulator = Simulator(Scenario(seed=2, kinds=("point",), pan=60, shake=4))
    pipeline, ids = Pipeline(Config.from_dict(simulator.parameters())), defaultdict(set)
    for index in range(60):
        frames, truth = simulator.render(index)
        for target in (each for each in pipeline.process(frames).targets if each.track):
            view = target.views[0]
            rows = [row for row in truth if row["camera"] == view.camera]
            nearest = min(rows, key=lambda row: np.hypot(row["centroid_x"] - view.x, row["centroid_y"] - view.y))
            ids[nearest["track"]].add(target.track)
    assert sorted(map(len, ids.values())) == [1, 1, 1]


def test_a_wide_rig_gives_position_and_velocity():
    simulator = Simulator(Scenario(rig="wide", seed=3, targets=1, kinds=("point",)))
    pipeline, path = Pipeline(Config.from_dict(simulator.parameters())), []
    for index in range(40):
        frames, truth = simulator.render(index)
        targets = pipeline.process(frames).targets
        path.append([truth[0][f"position_{axis}"] for axis in "xyz"])
    (target,) = targets
    assert np.linalg.norm(np.subtract(target.position, path[-1])) < 1
    assert np.linalg.norm(target.velocity - np.subtract(path[-1], path[-4]) * 10) < 2
    np.testing.assert_allclose(target.bearing, path[-1] / np.linalg.norm(path[-1]), atol=0.002)


def test_coasting_targets_are_listed_apart_and_time_going_back_clears_them():
    pipeline = Pipeline()
    for index in range(24):
        result = pipeline.process(frame_set(index, [(20 + 2 * index, 40)] if index < 20 else [], "a"))
    assert (result.targets, [target.track for target in result.coasting]) == ([], [1])
    np.testing.assert_allclose(place(result.coasting[0]), (66, 40), atol=1.5)
    assert pipeline.process(frame_set(0, [], "a")).coasting == []


def test_equal_stamps_still_track():
    pipeline = Pipeline()
    results = [pipeline.process([Frame("a", 0, sky([(20 + k, 40)], k))]) for k in range(5)]
    assert [target.track for target in results[-1].targets] == [1]
