"""The real replay node, playing to the real perception node."""

import json
import subprocess
import sys
from itertools import pairwise

import pytest
from rclpy.serialization import deserialize_message
from rosbags.convert import convert
from rosbags.highlevel import AnyReader
from rosgraph_msgs.msg import Clock

from ir_perception.ros.conversion import result_of
from ir_perception.ros.messages import find_type
from ir_perception.ros.trial import Trial
from ir_perception.simulation import Scenario, Simulator
from ir_perception.simulation.recording import record
from ros.programs import listen, node_command, running, wait, write_config
from scenes import STORE, compressed_message, sky, stamp, write_bag

SETS = 30


def relative(parameters):
    cameras = {name: {**parameters[name], "topic": f"{name}/image_raw"} for name in parameters["cameras"]}
    return {**parameters, **cameras, "sync": {"max_wait": 5.0}, "threads": 1}


def as_line(message):
    return {**result_of(message).to_dict(), "cameras": list(message.cameras)}


@pytest.mark.parametrize("rig", ["aligned", "wide"])
def test_a_replayed_bag_gives_the_targets_that_it_gives_offline(tmp_path, rig):
    simulator = Simulator(Scenario(rig=rig, width=320, height=256, insects=1))
    record(simulator, tmp_path, range(SETS))
    config = write_config(tmp_path / "rig.yaml", parameters := relative(simulator.parameters()))
    offline = [sys.executable, "-m", "ir_perception.cli", "evaluate", tmp_path / "bag", "--config", config]
    with Trial(parameters) as trial:
        command = node_command("replay_node", trial.namespace, bag=tmp_path / "bag", config=config, rate=0)
        with running(command, tmp_path / "replay") as replay:
            subprocess.run([*offline, "--out", tmp_path], check=True)
            assert replay.wait(200) == 0
        trial.wait(lambda: len(trial.results) >= SETS)
    lines = [json.loads(line) for line in (tmp_path / "detections.jsonl").read_text().splitlines()]
    assert sum(target["track"] is not None for line in lines for target in line["targets"]) > SETS
    assert [as_line(message) for _, message in trial.results] == lines


def test_a_compressed_ros1_bag_loops_with_its_clock(tmp_path):
    images = [compressed_message(sky([(70, 40)], index), stamp_ns=stamp(index)) for index in range(15)]
    write_bag(tmp_path / "new", [("/robot/a/image_raw/compressed", stamp(n), each) for n, each in enumerate(images)])
    convert([tmp_path / "new"], tmp_path / "old.bag", "sqlite3", 8, None, "file", STORE, None, [], [], [], [])
    parameters = {"cameras": ["a"]}
    options = {"bag": tmp_path / "old.bag", "config": write_config(tmp_path / "rig.yaml", parameters), "rate": 0.5}
    with Trial(parameters) as trial:
        ticks, _ = listen(trial.client, Clock, "clock")
        command = node_command("replay_node", trial.namespace, loop=True, clock=True, **options)
        with running([*command, "-r", "/clock:=clock"], tmp_path / "replay") as replay:
            wait(lambda: sum(b.stamp_ns < a.stamp_ns for (_, a), (_, b) in pairwise(trial.results[:])) >= 2)
    assert replay.returncode == 0
    assert all(len(message.targets) == 1 for _, message in trial.results)
    times = [tick.clock.sec * 10**9 + tick.clock.nanosec for tick in ticks]
    assert (min(times), max(times)) == (stamp(0), stamp(14))
    assert len(set(times)) > len(images)


@pytest.mark.parametrize(("name", "cause"), [("absent", "no such file or folder"), ("bag", "no single topic")])
def test_a_wrong_bag_is_named(tmp_path, name, cause):
    write_bag(tmp_path / "bag", [("/other/compressed", stamp(0), compressed_message(sky()))])
    done = subprocess.run(node_command("replay_node", "/wrong", bag=tmp_path / name), capture_output=True, text=True)
    assert done.returncode == 2
    assert f"error: {tmp_path / name}: {cause}" in done.stderr
    assert "Traceback" not in done.stderr


def test_rclpy_reads_the_bag_that_detect_writes(tmp_path):
    record(Simulator(Scenario(rig="wide", width=320, height=256)), tmp_path, range(8))
    command = [sys.executable, "-m", "ir_perception.cli", "detect", tmp_path / "bag", "--bag", "--out", tmp_path]
    subprocess.run([*command, "--config", tmp_path / "config.yaml"], check=True)
    topics = {}
    with AnyReader([tmp_path / "detections_bag"]) as reader:
        for connection, _, data in reader.messages():
            topics.setdefault(connection.topic, []).append(deserialize_message(data, find_type(connection.msgtype)))
    lines = [json.loads(line) for line in (tmp_path / "detections.jsonl").read_text().splitlines()]
    assert [as_line(message) for message in topics["/ir_perception/targets"]] == lines
    located = [target for target in lines[-1]["targets"] if target["position"]]
    spatial = topics["/ir_perception/detections_3d"][-1].detections
    assert located
    assert [each.bbox.center.position.x for each in spatial] == pytest.approx([each["position"][0] for each in located])
    boxed, view = topics["/ir_perception/left/detections"][-1].detections[0], lines[-1]["targets"][0]["views"][0]
    assert boxed.header.frame_id == "left_optical_frame"
    assert (boxed.bbox.center.position.x, boxed.bbox.size_y) == pytest.approx((view["x"], view["h"]), abs=0.01)
