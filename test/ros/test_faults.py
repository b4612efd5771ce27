"""What cameras and clocks do in the field, through the real node. The tests share two nodes."""

import signal
from dataclasses import replace
from itertools import count, islice

import cv2
import numpy as np
import pytest
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, Image

from ir_perception import Frame
from ir_perception.frames import SECOND
from ir_perception.ros import messages
from ir_perception.ros.trial import Trial
from ros.driving import ERROR, WARN, settle, step, until, values
from scenes import ALIGNED, frame_set, image_message, place, sky, stamp

SPOT = (70, 40)
RELIABLE = QoSProfile(depth=5)


@pytest.fixture(scope="module")
def aligned():
    with Trial({**ALIGNED, "sync": {"max_wait": 1.0}}) as trial:
        trial.connect(qos=RELIABLE)
        trial.sets = (frame_set(index, [SPOT]) for index in count())
        yield trial


@pytest.fixture
def node(aligned):
    """With all three cameras in its sets, and the target on a track."""
    aligned.results.clear()
    settle(aligned, aligned.sets)
    until(aligned, aligned.sets, lambda: tracks(latest(aligned)) and len(latest(aligned).cameras) == 3)
    step(aligned, next(aligned.sets))
    aligned.seen = len(aligned.log)
    return aligned


def latest(trial):
    return trial.results[-1][1]


def tracks(message):
    return [target.track for target in message.targets if target.track >= 0]


def says(trial, part, text):
    return lambda: text in trial.statuses[part].message


def changed(sets, cameras, change):
    """`change` gives the fields to replace in a frame of those cameras."""
    return ([replace(f, **change(f)) if f.camera in cameras else f for f in frames] for frames in sets)


def test_an_old_bag_without_sim_time_gets_one_warning_and_a_sane_latency(node):
    until(node, node.sets, lambda: "from this machine's clock" in node.log)
    assert node.log.count("set use_sim_time") == 1
    assert float(values(node.statuses["inference"])["latency_p50_ms"]) < 60_000


def test_a_slow_camera_joins_where_it_fits_and_its_rate_is_reported(node):
    sent = []

    def mixed():
        for index, frames in enumerate(node.sets):
            slow = [replace(frames[2], stamp_ns=frames[2].stamp_ns + 12_000_000)] * (index % 10 in (0, 3, 7))
            sent.extend(slow)
            yield frames[:2] + slow

    def rate(camera):
        return float(values(node.statuses[camera])["rate_hz"])

    node.results.clear()
    until(node, mixed(), lambda: len(node.results) > 60 and 0.2 * rate("a") < rate("c") < 0.4 * rate("a"))
    answers = [message for _, message in node.results]
    assert 0 < sum("c" in each.cameras for each in answers) <= len(sent)
    assert sum(each.cameras[:2] == ["a", "b"] and len(each.targets) == 1 for each in answers) > 0.8 * len(answers)


def test_a_loop_starts_afresh_once_but_one_wrong_stamp_is_only_dropped(node):
    (track,) = tracks(latest(node))
    for error in (-SECOND // 25, -SECOND // 2):
        first, second, third = next(node.sets)
        node.publishers["c"].publish(
            messages.image(third.pixels, messages.header(third.stamp_ns - SECOND // 30 + error, ""))
        )
        assert tracks(step(node, [first, second])) == tracks(step(node, next(node.sets))) == [track]
    for frames in islice(node.sets, 30):
        step(node, frames[:2])
    assert "stepped back" not in node.log[node.seen :]
    node.sets = (frame_set(index, [SPOT]) for index in count())
    until(node, node.sets, lambda: latest(node).cameras == list("abc") and tracks(latest(node)) not in ([], [track]))
    assert (node.log[node.seen :].count("stepped back"), list(latest(node).coasting)) == (1, [])


def test_a_camera_on_another_clock_is_left_out_and_its_offset_named(node):
    foreign = changed(node.sets, "c", lambda frame: {"stamp_ns": frame.stamp_ns - 350 * SECOND})
    until(node, foreign, lambda: says(node, "c", "c.time_offset to 3")() and latest(node).cameras == ["a", "b"])
    assert float(values(node.statuses["c"])["clock_offset_s"]) == pytest.approx(-350, abs=2)
    assert (node.statuses["c"].level, len(latest(node).targets)) == (ERROR, 1)
    assert "stepped back" not in node.log[node.seen :]


def test_a_frozen_camera_is_shown_and_its_return_raises_no_burst(node):
    (track,), picture = tracks(latest(node)), sky([SPOT, (120, 100)])
    frozen = changed(node.sets, "b", lambda _: {"pixels": picture})
    until(node, frozen, says(node, "b", "frozen"))
    assert (node.statuses["b"].level, [target.votes for target in step(node, next(frozen)).targets]) == (WARN, [2])
    for frames in islice(changed(node.sets, "b", lambda frame: {"pixels": frame.pixels + 150}), 10):
        assert [(target.track, target.votes) for target in step(node, frames).targets] == [(track, 3)]


def test_an_empty_sky_gives_empty_arrays_and_a_blank_camera_an_error(node):
    for index, frames in enumerate(islice(node.sets, 10)):
        empty = [replace(frame, pixels=sky([], (index, k))) for k, frame in enumerate(frames)]
        assert list(step(node, empty).targets) == []
    blank = changed(node.sets, "a", lambda _: {"pixels": np.full((128, 160), 8000, np.uint16)})
    until(node, blank, says(node, "a", "blank"))
    assert (node.statuses["a"].level, [target.votes for target in step(node, next(blank)).targets]) == (ERROR, [2])


def test_an_uncalibrated_camera_info_costs_only_the_geometry(node):
    publisher = node.client.create_publisher(CameraInfo, "a/camera_info", RELIABLE)

    def with_info(**matrices):
        for frames in node.sets:
            publisher.publish(CameraInfo(width=160, height=128, **matrices))
            yield frames

    until(node, with_info(), lambda: "uncalibrated" in node.log)
    for frames in islice(with_info(p=[200.0, 0.0, 80.0, 0.0, 0.0, 200.0, 64.0, 0.0, 0.0, 0.0, 1.0, 0.0]), 5):
        (target,) = step(node, frames).targets
    assert (node.log.count("uncalibrated"), np.isnan(target.azimuth)) == (1, True)
    lens = with_info(k=[200.0, 0.0, 80.0, 0.0, 200.0, 64.0, 0.0, 0.0, 1.0])
    until(node, lens, lambda: any(target.azimuth > 0 for target in latest(node).targets))


def test_zero_stamps_give_way_to_arrival_time_with_one_warning_each(node):
    def warnings(camera):
        return node.log.count(f"{camera}: its stamps are 0 or do not advance; using arrival time.")

    for cameras in ("b", "abc"):
        unstamped = changed(node.sets, cameras, lambda _: {"stamp_ns": 0})
        until(node, unstamped, lambda own=cameras: all(warnings(name) for name in own))
        node.results.clear()
        until(node, unstamped, lambda: node.results and any(t.votes == 3 and t.track > 0 for t in latest(node).targets))
    assert [warnings(name) for name in "abc"] == [1] * 3
    assert values(node.statuses["inference"])["failed"] == "0"


@pytest.fixture(scope="module")
def apart():
    """Independent cameras, one for each setting."""
    settings = {"black": {"polarity": "black_hot"}, "jet": {"palette": "jet"}, "rows": {"crop": [2, 0, 0, 0]}}
    parameters = {"cameras": ["plain", *settings], **settings, "reliability": "reliable", "sync": {"max_wait": 2.0}}
    with Trial(parameters) as trial:
        trial.connect(qos=RELIABLE)
        trial.indices = count()
        trial.sets = (frame_set(index, [], trial.cameras) for index in trial.indices)
        settle(trial, trial.sets)
        yield trial


def seen(trial, camera, pixels, encoding="mono16", **layout):
    """The places of the targets, when one camera sends this and the others an empty sky."""
    frames, made = next(trial.sets), image_message(pixels, encoding, **layout)
    fields = {name: getattr(made, name) for name in ("height", "width", "encoding", "is_bigendian", "step")}
    header = messages.source_header(frames[0])
    trial.publishers[camera].publish(Image(header=header, data=messages.octets(made.data), **fields))
    return [place(target, camera) for target in step(trial, [f for f in frames if f.camera != camera]).targets]


def test_every_layout_of_the_pixels_gives_the_target(apart):
    def deep(seed, contrast=200):
        return sky([SPOT], seed, contrast=contrast)

    def grey(seed):
        return np.uint8(deep(seed) - 7970)

    chroma, words = np.full((128, 160), 128, np.uint8), np.random.default_rng(0).integers(65536, size=(2, 160))
    for camera, pixels, options in (
        ("plain", deep(0, 45), {}),
        ("plain", deep(1, 45), {"encoding": "16UC1"}),
        ("plain", deep(2), {"pad": 64}),
        ("plain", deep(3), {"big_endian": True}),
        ("plain", np.dstack([chroma, grey(4)]), {"encoding": "yuv422"}),
        ("plain", np.dstack([grey(5), chroma]), {"encoding": "yuv422_yuy2"}),
        ("plain", np.dstack([grey(6)] * 3), {"encoding": "8UC3"}),
        ("plain", np.float32(deep(7) / 100), {"encoding": "32FC1"}),
        ("jet", cv2.applyColorMap(grey(8), cv2.COLORMAP_JET), {"encoding": "bgr8"}),
        ("black", ~grey(9), {"encoding": "mono8"}),
        ("rows", np.vstack([np.uint16(words), deep(10)[2:]]), {}),
    ):
        assert seen(apart, camera, pixels, **options) == [pytest.approx(SPOT, abs=1)], (camera, options)
    assert seen(apart, "plain", sky([(379, 285)], size=(382, 288))) == [pytest.approx((379, 285), abs=1)]


def test_a_zero_step_and_an_unknown_encoding_are_named_and_the_next_frame_counts(apart):
    for change, cause in (({"step": 0}, "step is 0"), ({"encoding": "bayer"}, "accepted: mono8, mono16")):
        frames = next(apart.sets)
        message = messages.image(sky(), messages.source_header(frames[0]))
        for name, value in change.items():
            setattr(message, name, value)
        apart.publishers["plain"].publish(message)
        assert step(apart, frames[1:]).cameras == ["black", "jet", "rows"]
        assert seen(apart, "plain", sky([SPOT], len(cause))) == [pytest.approx(SPOT, abs=1)]
        assert cause in apart.log


def test_a_qos_override_that_does_not_match_is_named(apart):
    apart.client.destroy_publisher(apart.publishers.pop("jet"))
    apart.add_camera("jet")
    apart.wait(says(apart, "jet", "jet/image_raw has 1 publishers, whose QoS reliability is best effort"), 60)


def test_under_a_flood_the_newest_set_wins_drops_are_reported_and_ctrl_c_is_clean(apart):
    crowds = [sky([(x, y) for x in range(20, 320, 40) for y in range(20, 256, 40)], k, (320, 256)) for k in range(2)]
    flood = ([Frame("plain", stamp(index), crowds[k % 2])] for k, index in enumerate(apart.indices))

    def burst():
        for frames in islice(flood, 20):
            apart.send(frames)

    def dropped():
        return int(values(apart.statuses["inference"])["dropped"])

    before = dropped()
    apart.wait(lambda: burst() or (dropped() > before + 20 and says(apart, "inference", "sets are dropped")()), 60)
    step(apart, next(flood))
    assert len(apart.results) < len(apart.sent)
    burst()
    apart.process.send_signal(signal.SIGINT)
    assert (apart.process.wait(20), "Traceback" in apart.log) == (0, False)
