import logging
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ir_perception import Config
from ir_perception.intake.gate import Gate
from scenes import START, image_message

MS = 1_000_000
P = 33_333_333
PIXELS = np.zeros((2, 2), np.uint16)


def stream(camera, count=90, first=0, phase=0, period=P, lag=0, clock=0):
    """(arrival, camera, stamp) for each frame."""
    times = [START + phase + index * period for index in range(first, count)]
    return [(time + lag, camera, time + clock) for time in times]


def run(*streams, config=None):
    """The gate, and each set with the time at which it left. Deadlines fire as the live worker's would."""
    gate, sets = Gate(Config.from_dict({"cameras": ["a", "b", "c"], **(config or {})}), 0.1), []
    for arrival, camera, stamp in sorted(event for each in streams for event in each):
        while (deadline := gate.sync.deadline()) is not None and deadline <= arrival:
            sets += [(deadline, frames) for frames in gate.sync.sets(deadline)]
        gate.admit(camera, image_message(PIXELS, stamp_ns=stamp), arrival)
        sets += [(arrival, frames) for frames in gate.sync.sets(arrival)]
    return gate, sets + [(arrival, frames) for frames in gate.sync.sets(None)]


def names(sets):
    return ["".join(frame.camera for frame in frames) for _, frames in sets]


def spread(frames):
    return np.ptp([frame.stamp_ns for frame in frames])


def test_equal_stamps_leave_together_as_soon_as_the_last_has_come():
    _, sets = run(stream("a"), stream("b", lag=40 * MS), stream("c", lag=5 * MS))
    assert names(sets) == ["abc"] * 90
    assert {(left - frames[0].stamp_ns, spread(frames)) for left, frames in sets} == {(40 * MS, 0)}


@given(*[st.integers(0, P)] * 2, *[st.integers(-60_000, 60_000)] * 2, st.integers(0, 2**32 - 1))
def test_free_running_cameras_lose_no_frame_and_keep_the_rate(phase_b, phase_c, drift_b, drift_c, seed):
    rng = np.random.default_rng(seed)
    streams = stream("a", 150), stream("b", 150, 0, phase_b, P + drift_b), stream("c", 150, 0, phase_c, P + drift_c)
    shaken = [[(t + int(rng.integers(8 * MS)), c, s + int(rng.integers(MS))) for t, c, s in each] for each in streams]
    _, sets = run(*shaken)
    used = Counter((frame.camera, frame.stamp_ns) for _, frames in sets for frame in frames)
    assert (len(used), max(used.values())) == (450, 1)
    assert len(sets) <= 154
    assert max(spread(frames) for _, frames in sets[3:]) < 0.85 * P
    stamps = [min(frame.stamp_ns for frame in frames) for _, frames in sets]
    assert stamps == sorted(set(stamps))


def test_cameras_pair_with_their_nearest_frames():
    _, sets = run(stream("a"), stream("b", phase=28 * MS), stream("c"))
    assert max(spread(frames) for _, frames in sets[2:]) < 6 * MS


def test_a_dead_camera_delays_sets_once_and_rejoins():
    _, sets = run(stream("a", 200), stream("b", 200), stream("c", 60), stream("c", 200, first=150))
    assert names(sets) == ["abc"] * 60 + ["ab"] * 91 + ["abc"] * 49
    delays = [left - frames[0].stamp_ns for left, frames in sets]
    assert max(delays) == 100 * MS
    assert not any(delays[65:])


def test_a_camera_that_never_starts_is_waited_for_once():
    _, sets = run(stream("a"), stream("b"))
    assert names(sets) == ["ab"] * 90
    assert all(left == frames[0].stamp_ns for left, frames in sets[4:])


def test_a_slow_camera_joins_where_it_fits():
    gate, sets = run(stream("a", 300), stream("b", 300), stream("c", 89, phase=12 * MS, period=1000 * MS // 9))
    assert Counter(names(sets))["abc"] >= 87
    assert len(sets) <= 301
    assert max(left - frames[0].stamp_ns for left, frames in sets[20:-4]) <= P
    assert gate.sync.streams["c"].missing == 0


@pytest.mark.parametrize("length", [90, 6])
def test_a_looping_bag_starts_afresh(caplog, length):
    passes = [stream(name, length, lag=k * length * P, clock=0) for name in "abc" for k in range(3)]
    with caplog.at_level(logging.WARNING):
        _, sets = run(*passes)
    assert len(sets) >= 3 * length - 6
    assert length < 30 or names(sets) == ["abc"] * 3 * length
    assert names(sets)[-1] == "abc"
    assert caplog.text.count("stepped back") == 2


def test_a_lone_camera_that_steps_back_is_answered_at_once():
    _, sets = run(stream("a", 30), stream("a", 30, lag=30 * P), config={"cameras": ["a"]})
    assert [left for left, _ in sets] == [START + index * P for index in range(60)]


def test_a_bag_that_loops_with_a_camera_missing_at_its_end(caplog):
    passes = [stream(name, 60 if name == "c" else 90, lag=k * 90 * P) for name in "abc" for k in range(2)]
    assert names(run(*passes)[1]) == (["abc"] * 60 + ["ab"] * 30) * 2
    assert caplog.text.count("stepped back") == 1


@pytest.mark.parametrize("odd", "ac")
@pytest.mark.parametrize("error", [-500 * MS, 500 * MS, -(10**5) * MS, 10**8 * MS])
@pytest.mark.parametrize("cameras", ["abc", "ac"])
def test_one_wrong_stamp_costs_no_more_than_its_set(caplog, cameras, odd, error):
    streams = [
        [(t, c, s + error * (k == 30 and c == odd)) for k, (t, c, s) in enumerate(stream(name))] for name in cameras
    ]
    gate, sets = run(*streams)
    stamps = [frames[0].stamp_ns for _, frames in sets]
    assert (stamps == sorted(stamps), caplog.text, gate.sync.streams[odd].missing <= 1) == (True, "", True)
    assert Counter(names(sets))[cameras] >= 88


def test_one_late_frame_is_only_dropped(caplog):
    late = [(arrival + 40 * MS * (k == 30), camera, stamp) for k, (arrival, camera, stamp) in enumerate(stream("c"))]
    gate, sets = run(stream("a"), stream("b"), late)
    assert Counter(names(sets)) == {"abc": 89, "ab": 1}
    assert (gate.sync.streams["c"].late, caplog.text) == (1, "")


@pytest.mark.parametrize("unstamped", ["abc", "b", "a"])
@pytest.mark.parametrize("value", [0, 5 * MS])
def test_stamps_that_are_zero_or_stand_still_give_way_to_arrival_time(caplog, unstamped, value):
    streams = [stream(name, lag=k * MS, clock=-500_000 * MS) for k, name in enumerate("abc")]
    _, sets = run(*([(t, c, value if c in unstamped else s) for t, c, s in each] for each in streams))
    assert names(sets)[-80:] == ["abc"] * 80
    assert caplog.text.count("using arrival time") == len(unstamped)


@pytest.mark.parametrize("odd", "abc")
def test_a_camera_on_another_clock_is_named_and_the_advice_works(odd):
    streams = [stream(name, clock=-350_000 * MS * (name == odd)) for name in "abc"]
    gate, sets = run(*streams)
    assert set(names(sets)[2:]) == {"abc".replace(odd, "")}
    assert len(sets) >= 89
    assert gate.clock_advice(odd).endswith(f"{odd}.time_offset to 350.000")
    assert names(run(*streams, config={odd: {"time_offset": 350}})[1]) == ["abc"] * 90


def test_lost_frames_are_counted_from_the_stamps():
    gate, sets = run(stream("a"), stream("b"), [each for k, each in enumerate(stream("c")) if k % 3 != 1])
    assert len(sets) == 90
    assert 26 <= gate.sync.streams["c"].missing <= 30
    assert gate.sync.streams["a"].missing == 0


def test_it_agrees_with_message_filters_on_healthy_input():
    filters = pytest.importorskip("message_filters", reason="message_filters is not installed")
    from ir_perception.ros.messages import header, image

    streams = [stream(name, phase=k * 2 * MS, lag=(2 - k) * 3 * MS) for k, name in enumerate("abc")]
    inputs, theirs = {name: filters.SimpleFilter() for name in "abc"}, []
    synchroniser = filters.ApproximateTimeSynchronizer(list(inputs.values()), 10, 0.016)
    synchroniser.registerCallback(lambda *messages: theirs.append([m.header.stamp.nanosec for m in messages]))
    for _, camera, stamp in sorted(event for each in streams for event in each):
        inputs[camera].signalMessage(image(PIXELS, header(stamp, "")))
    assert [[frame.stamp_ns % 10**9 for frame in frames] for _, frames in run(*streams)[1]] == theirs
