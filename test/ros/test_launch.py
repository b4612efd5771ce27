"""Each launch file, run by `ros2 launch` where that is installed, and else by play_launch."""

import os
import shutil
import threading
from itertools import count
from pathlib import Path

import pytest
import rclpy
import yaml
from ir_msgs.msg import TargetArray
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, Image
from visualization_msgs.msg import MarkerArray

from ir_perception.ros import messages
from ir_perception.ros.visualiser_node import VIEW_FRAME
from ros.programs import listen, running, wait, write_config
from scenes import frame_set, image_message, sky, stamp, write_bag

LAUNCHER = ["ros2", "launch"] if shutil.which("ros2") else ["play_launch", "launch", "--disable-all"]
RVIZ = yaml.safe_load((Path(__file__).parents[2] / "config" / "ir_perception.rviz").read_text())
pytestmark = pytest.mark.skipif(not shutil.which(LAUNCHER[0]), reason="needs ros2 or play_launch: run `make setup`")


@pytest.fixture
def client():
    rclpy.init(args=[], context=(context := rclpy.Context()))
    node, executor = rclpy.create_node("client", context=context), SingleThreadedExecutor(context=context)
    executor.add_node(node)
    stop = threading.Event()

    def spin():
        while not stop.is_set():
            executor.spin_once(timeout_sec=0.1)

    (thread := threading.Thread(target=spin)).start()
    yield node
    stop.set()
    thread.join()
    context.try_shutdown()


def launch(folder, file, **arguments):
    words = [f"{name}:={value}" for name, value in arguments.items()]
    return running([*LAUNCHER, "ir_perception", f"{file}.launch.xml", *words], folder / file)


def call(client, kind, name, **request):
    service = client.create_client(kind, name)
    assert service.wait_for_service(60)
    wait((answer := service.call_async(kind.Request(**request))).done)
    return answer.result()


def test_a_live_rig_takes_its_topic_and_config_and_a_new_threshold(tmp_path, client):
    space, indices = f"/live_{os.getpid()}", count()
    config = write_config(tmp_path / "rig.yaml", {"cameras": ["left"]})
    camera = client.create_publisher(Image, f"{space}_boson/image", 5)
    results, _ = listen(client, TargetArray, f"{space}/ir_perception/targets")
    overlays, _ = listen(client, CompressedImage, f"{space}/visualiser/overlay/compressed")

    def send():
        # A new place each time, so that no track holds the target below the threshold.
        index = next(indices)
        (frame,) = frame_set(30 * index, [(20 + index * 37 % 120, 20 + index * 53 % 90)], ["left"], contrast=40)
        camera.publish(messages.image(frame.pixels, messages.source_header(frame)))

    with launch(tmp_path, "perception", namespace=space, config=config, left=f"{space}_boson/image") as launcher:
        wait(lambda: results and results[-1].targets and overlays and camera.get_subscription_count() > 1, 120, send)
        threshold = Parameter("detection.threshold", value=1.0).to_parameter_msg()
        answer = call(client, SetParameters, f"{space}/ir_perception/set_parameters", parameters=[threshold])
        assert answer.results[0].successful
        results.clear()
        wait(lambda: len(results) > 5 and not any(each.targets for each in results[-5:]), 120, send)
    assert (launcher.returncode in (0, 130), "Traceback" in launcher.log.read_text()) == (True, False)


def test_the_demo_and_a_replay_run_side_by_side(tmp_path, client):
    demo, replay = f"demo_{os.getpid()}", f"replay_{os.getpid()}"
    images = [("/boson/image", stamp(n), image_message(sky([(70, 40)], n), stamp_ns=stamp(n))) for n in range(15)]
    config = write_config(tmp_path / "rig.yaml", {"cameras": ["left"]})
    arguments = {"bag": write_bag(tmp_path / "bag", images), "config": config, "left": "boson/image", "rate": 0.5}
    simulated, _ = listen(client, TargetArray, f"/{demo}/ir_perception/targets")
    replayed, _ = listen(client, TargetArray, f"/{replay}/ir_perception/targets")
    markers, _ = listen(client, MarkerArray, f"/{demo}/visualiser/markers")
    ticks, _ = listen(client, Clock, f"/{replay}/clock")
    with (
        launch(tmp_path, "demo", namespace=demo, rig="wide"),
        launch(tmp_path, "replay", namespace=replay, loop="true", **arguments),
    ):
        wait(lambda: any(marker.ns == "positions" for each in markers[-1:] for marker in each.markers))
        wait(lambda: len(replayed) > len(images) and ticks)
        answer = call(client, GetParameters, f"/{replay}/ir_perception/get_parameters", names=["use_sim_time"])
        assert answer.values[0].bool_value
        assert client.count_publishers(f"/{demo}/tf_static")
        offered = {name for name, _ in client.get_publisher_names_and_types_by_node("visualiser", f"/{demo}")}
    assert any(target.position.x > 50 for each in simulated for target in each.targets)
    assert all(each.stamp_ns > stamp(15) for each in simulated)
    assert all(each.cameras == ["left"] and len(each.targets) == 1 for each in replayed)
    displays = RVIZ["Visualization Manager"]["Displays"]
    assert {f"/{demo}/{display['Topic']['Value']}" for display in displays if "Topic" in display} <= offered


def test_rviz_needs_only_stock_displays():
    manager = RVIZ["Visualization Manager"]
    stock = {f"rviz_default_plugins/{name}" for name in ("Grid", "Image", "MarkerArray", "TF")}
    assert {display["Class"] for display in manager["Displays"]} == stock
    assert manager["Global Options"]["Fixed Frame"] == VIEW_FRAME
