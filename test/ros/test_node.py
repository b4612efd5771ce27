"""The real perception node, in its own process."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import pytest
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CompressedImage, Image
from vision_msgs.msg import Detection2DArray

from ir_perception import Frame
from ir_perception.intake.decode import decode_message
from ir_perception.ros import messages
from ir_perception.ros.trial import Trial
from ir_perception.transport import ENOUGH, PROFILE, buffer_limit
from ros.driving import ERROR, settle, step, until, values
from scenes import ALIGNED, frame_set, image_message, place, sky, stamp, write_bag

PATIENT = {"sync": {"max_wait": 2.0}}  # so that a busy test machine splits no set
SPOT = (70, 40)


def call(trial, kind, name, **request):
    client = trial.client.create_client(kind, f"ir_perception/{name}")
    assert client.wait_for_service(20)
    for _ in range(3):  # an answer sent before its reader was discovered is lost
        future = client.call_async(kind.Request(**request))
        try:
            trial.wait(future.done, 15)
        except TimeoutError:
            continue
        return future.result()
    pytest.fail(f"no answer from {name}")


@pytest.fixture(scope="module")
def running():
    with Trial({**ALIGNED, "sync": {"max_wait": 0.5}, "a": {"hfov_deg": 30}}) as trial:
        trial.connect("a")
        trial.connect("bc", QoSProfile(depth=5))  # reliable
        trial.sets = (frame_set(index, [SPOT]) for index in count())
        yield trial


@pytest.fixture
def node(running):
    settle(running, running.sets)
    return running


def test_a_real_clip_gives_its_labelled_target_and_detect_agrees(data, tmp_path):
    shifts = {"left": (0, 0), "center": (6, 2), "right": (3, 8)}
    clip = "IR_DRONE_125"  # a training clip: this tests the wiring, and docs/classifier.md the accuracy
    with (data / "halmstad/labels.csv").open() as file:
        boxes = {int(r["frame"]): [float(r[k]) for k in "xywh"] for r in csv.DictReader(file) if r["clip"] == clip}
    video, rng, sets = cv2.VideoCapture(str(data / f"halmstad/clips/{clip}.mp4")), np.random.default_rng(0), []
    for index in range(45):
        grey = cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2GRAY).astype(float)
        views = [grey[dy : dy + 248, dx : dx + 312] * (18 + k) + 7000 for k, (dx, dy) in enumerate(shifts.values())]
        pixels = [np.uint16(view + rng.normal(0, 10, view.shape)) for view in views]
        sets.append([Frame(name, stamp(index), each) for name, each in zip(shifts, pixels, strict=True)])
    rig = {name: {"homography": [1, 0, dx, 0, 1, dy, 0, 0, 1]} for name, (dx, dy) in shifts.items()}
    parameters = {"cameras": list(shifts), **rig, **PATIENT}

    with Trial(parameters) as trial:
        trial.connect()
        blank = [replace(frame, pixels=np.zeros_like(frame.pixels)) for frame in sets[0]]
        settle(trial, ([replace(frame, stamp_ns=stamp(index)) for frame in blank] for index in count(9000)))
        received = [step(trial, frames) for frames in sets]

    hits = []
    for index, message in enumerate(received):
        x, y, w, h = boxes[index]
        inside = [t for t in message.targets if x <= place(t)[0] + 0.5 <= x + w and y <= place(t)[1] + 0.5 <= y + h]
        hits += [(target.track, target.label, target.votes) for target in inside]
    assert len(hits) == 45
    assert {(track, votes) for track, _, votes in hits[10:]} == {(hits[-1][0], 3)}
    assert {label for _, label, _ in hits[35:]} == {"drone"}  # it is 3 px long, so its motion must name it

    records = [
        (f"/{f.camera}/image_raw", f.stamp_ns, image_message(f.pixels, "mono16", f.stamp_ns)) for s in sets for f in s
    ]
    (config := tmp_path / "rig.yaml").write_text(json.dumps({"ir_perception": {"ros__parameters": parameters}}))
    command = ["detect", write_bag(tmp_path / "bag", records), "--config", config, "--out", tmp_path]
    subprocess.run([sys.executable, "-m", "ir_perception.cli", *command], check=True)
    for line, message in zip((tmp_path / "detections.jsonl").read_text().splitlines(), received, strict=True):
        assert [(t["track"] or -1, t["label"], t["score"], t["views"]) for t in json.loads(line)["targets"]] == [
            (
                t.track,
                t.label,
                round(t.score, 4),
                [{"camera": v.camera, "x": round(v.x, 2), "y": round(v.y, 2), "w": v.w, "h": v.h} for v in t.views],
            )
            for t in message.targets
        ]


def test_every_topic_carries_the_target(node):
    got = {}
    for kind, topic in ((Detection2DArray, "b/detections"), (Image, "b/mask"), (Image, "fused")):
        node.client.create_subscription(kind, f"ir_perception/{topic}", lambda m, t=topic: got.update({t: m}), 5)
    until(node, node.sets, lambda: len(got) == 3)
    frames = [replace(frame, frame_id=f"{frame.camera}_optical") for frame in next(node.sets)]
    (target,) = step(node, frames).targets
    node.wait(lambda: got["b/detections"].header == got["b/mask"].header == messages.source_header(frames[1]))
    (detection,) = got["b/detections"].detections
    assert (detection.bbox.center.position.x, detection.bbox.center.position.y) == pytest.approx(SPOT, abs=0.5)
    assert (detection.id, detection.results[0].hypothesis.class_id) == (str(target.track), target.label)
    assert np.argwhere(decode_message(got["b/mask"])).mean(0)[::-1] == pytest.approx(SPOT, abs=0.5)
    assert decode_message(got["fused"])[40, 70] == pytest.approx(8200, abs=15)
    assert (target.votes, target.azimuth > 0, np.isnan(target.position.x)) == (3, True, True)


def test_a_malformed_frame_is_dropped_counted_and_named(node):
    first, second, third = next(node.sets)
    broken = messages.image(third.pixels, messages.source_header(third))
    broken.data = broken.data[:-100]
    node.publishers["c"].publish(broken)
    assert step(node, [first, second]).cameras == ["a", "b"]
    until(node, node.sets, lambda: values(node.statuses["c"])["malformed"] == "1")
    assert "expected 40960 bytes for 160x128 mono16 with step 320, got 40860" in node.statuses["c"].message
    assert "c: dropped a malformed frame" in node.log
    assert [target.votes for target in step(node, next(node.sets)).targets] == [3]


def test_the_others_go_on_without_a_dead_camera_and_it_rejoins(node):
    until(node, (frames[:2] for frames in node.sets), lambda: node.statuses["c"].level == ERROR)
    assert [target.votes for target in node.results[-1][1].targets] == [2]
    until(node, node.sets, lambda: node.results[-1][1].cameras == ["a", "b", "c"] and node.statuses["c"].level != ERROR)


def test_missing_frames_are_noticed_with_the_fix(node):
    gappy = (frames[: 3 - (index % 3 == 0)] for index, frames in enumerate(node.sets))
    until(node, gappy, lambda: node.statuses["c"].message.startswith("frames go missing"))
    assert "rmem_max" in node.statuses["c"].message or "fastdds.xml" in node.statuses["c"].message


def test_parameters_are_declared_checked_and_live(node):
    def change(name, value):
        request = [Parameter(name, value=value).to_parameter_msg()]
        return call(node, SetParameters, "set_parameters", parameters=request).results[0]

    (about,) = call(node, DescribeParameters, "describe_parameters", names=["detection.threshold"]).descriptors
    assert about.description
    assert about.floating_point_range[0].to_value == 1
    assert "fusion.min_votes: expected a whole number" in change("fusion.min_votes", "two").reason
    assert "unconfigured" in change("model", "other").reason
    for votes, targets in ((1, 1), (2, 0)):
        assert change("fusion.min_votes", votes).successful
        insect = frame_set(0, {"a": [(110, 90)], "b": [], "c": []})
        frames = [replace(frame, stamp_ns=each.stamp_ns) for frame, each in zip(insect, next(node.sets), strict=True)]
        frames = [replace(frame, pixels=frame.pixels + votes) for frame in frames]
        assert len(step(node, frames).targets) == targets
    assert change("detection.threshold", 0).successful


def test_the_lifecycle_can_go_round(node):
    for name in ("DEACTIVATE", "CLEANUP", "CONFIGURE", "ACTIVATE"):
        transition = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
        assert call(node, ChangeState, "change_state", transition=transition).success
    node.results.clear()
    until(node, node.sets, lambda: node.results and node.results[-1][1].targets)
    assert node.results[-1][1].index < 100


def test_silence_is_explained_compressed_topics_are_found_and_sigterm_is_clean():
    with Trial({"cameras": ["a", "b"]}, ["-p", "use_sim_time:=true"]) as trial:
        trial.client.create_publisher(Image, "a/image", 1)
        publisher = trial.client.create_publisher(CompressedImage, "b/image_raw/compressed", 1)
        indices = count()

        def compressed():
            index = next(indices)
            png = cv2.imencode(".png", sky([SPOT], index))[1].tobytes()
            publisher.publish(CompressedImage(header=messages.header(stamp(index), ""), format="png", data=png))
            time.sleep(0.03)
            return trial.results and "nothing publishes /clock" in trial.log

        trial.wait(compressed, 60)
        assert place(trial.results[-1][1].targets[0], "b") == pytest.approx(SPOT, abs=0.5)
        assert trial.statuses["a"].level == ERROR
        assert f"{trial.namespace}/a/image_raw has 0 publishers; image topics that exist:" in trial.log
        assert f"{trial.namespace}/a/image" in trial.statuses["a"].message.partition("exist")[2]
        trial.process.send_signal(signal.SIGTERM)
        assert (trial.process.wait(20), "Traceback" in trial.log) == (0, False)


@pytest.mark.skipif(buffer_limit() < ENOUGH, reason="net.core.rmem_max is too small for a subscriber to help")
def test_a_stock_publishers_large_frames_all_arrive_and_ctrl_c_is_clean(tmp_path):
    stock = tmp_path / "stock.xml"
    stock.write_text(Path(os.environ[PROFILE]).read_text().replace("<segment_size>16777216</segment_size>", ""))
    assert "segment_size>" not in stock.read_text()
    with Trial(ALIGNED) as trial:
        trial.connect([])
        command = [sys.executable, Path(__file__).with_name("stock_cameras.py"), trial.namespace]
        subprocess.run(command, env={**os.environ, PROFILE: str(stock)}, check=True, timeout=120)
        trial.wait(lambda: all(trial.statuses[name].level == ERROR for name in "abc"))
        assert [values(trial.statuses[name])["received"] for name in "abc"] == ["60"] * 3
        trial.process.send_signal(signal.SIGINT)
        assert (trial.process.wait(20), "Traceback" in trial.log) == (0, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "fusion.min_vote:=2"], "fusion.min_vote: unknown key; did you mean 'min_votes'?"),
        (["-p", "left.polarity:=hot"], "left.polarity: expected one of white_hot, black_hot"),
        (["-p", "model:=nowhere"], "model 'nowhere'"),
        (["--params-file", "nowhere.yaml"], "nowhere.yaml: No such file"),
    ],
)
def test_a_wrong_setting_is_refused_at_start_by_name(arguments, message):
    command = [sys.executable, "-m", "ir_perception.ros.perception_node", "--ros-args", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (2, True, False), done.stderr
