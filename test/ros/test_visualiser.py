"""The real visualiser node, beside the real perception node."""

import subprocess
from itertools import count

import cv2
import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage, Image
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from ir_perception import Config, Result, Target, View
from ir_perception.drawing import pen
from ir_perception.drawing.overlay import BAR, HEIGHT, MAIN
from ir_perception.drawing.trails import Trails
from ir_perception.geometry import Pose, Rig
from ir_perception.intake.decode import decode_message
from ir_perception.ros.inputs import LATCHED
from ir_perception.ros.markers import Markers
from ir_perception.ros.trial import Trial
from ir_perception.simulation import Scenario, Simulator
from ros.programs import listen, node_command, running, wait, write_config
from scenes import ALIGNED, frame_set

RIG = {**ALIGNED, "a": {"hfov_deg": 40.0}, "sync": {"max_wait": 2.0}, "tracking": {"coast_time": 0.2}}
SPOT = (70, 40)


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    folder, indices = tmp_path_factory.mktemp("visualiser"), count()
    with Trial(RIG) as trial:
        config = write_config(folder / "rig.yaml", RIG)
        with running(node_command("visualiser_node", trial.namespace, config=config), folder) as process:
            trial.connect()
            wait(lambda: trial.client.count_publishers("visualiser/markers"))
            trial.until = lambda done, spots: wait(done, 120, lambda: trial.send(frame_set(next(indices), spots)))
            yield trial
        assert process.returncode == 0
        assert "Traceback" not in process.log.read_text()


def listeners(trial, topic):
    return {each.node_name for each in trial.client.get_subscriptions_info_by_topic(f"{trial.namespace}/{topic}")}


def marker_centre(picture):
    """Of what is in the first track's colour on the large tile, below its label."""
    rows, columns = (picture[BAR : BAR + HEIGHT, :MAIN] == pen.TRACK_COLOURS[0]).all(2).nonzero()
    return (columns[rows == rows.max()].mean(), rows.max()) if len(rows) else None


def test_it_listens_only_while_someone_looks_and_marks_the_target(trial):
    assert listeners(trial, "a/image_raw") == {"ir_perception"}
    assert listeners(trial, "ir_perception/targets") == {"client"}
    raw, first = listen(trial.client, Image, "visualiser/overlay")
    small, second = listen(trial.client, CompressedImage, "visualiser/overlay/compressed")
    trial.until(lambda: raw and marker_centre(decode_message(raw[-1])) and len(small) > 2, [SPOT])
    picture = next(each for each in map(decode_message, raw[::-1]) if marker_centre(each))
    x, bottom = marker_centre(picture)
    assert x == pytest.approx(SPOT[0] * 6, abs=8)
    assert 0 < bottom - SPOT[1] * 6 < 50
    assert raw[-1].encoding == "bgr8"
    assert small[-1].format == "bgr8; jpeg compressed bgr8"
    assert cv2.imdecode(np.array(small[-1].data), cv2.IMREAD_COLOR).shape == picture.shape
    # With the cameras silent, the overlay says so and shows no stale target.
    wait(lambda: not marker_centre(last := decode_message(raw[-1])) and (last[:BAR, :, 2] > 250).any())
    for subscription in (first, second):
        trial.client.destroy_subscription(subscription)
    wait(lambda: listeners(trial, "a/image_raw") == {"ir_perception"})


def test_markers_follow_a_target_and_go_with_it(trial):
    arrays, subscription = listen(trial.client, MarkerArray, "visualiser/markers")
    frames, _ = listen(trial.client, TFMessage, "/tf_static", LATCHED)

    def shown():
        return {marker.ns for marker in arrays[-1].markers[1:]} if arrays else set()

    trial.until(lambda: shown() == {"cameras", "rays", "trails", "labels"}, [SPOT])
    # Markers need no pictures.
    trial.until(lambda: listeners(trial, "a/image_raw") == {"ir_perception"}, [SPOT])
    trial.until(lambda: shown() == {"cameras"}, [])
    assert all(array.markers[0].action == Marker.DELETEALL for array in arrays)
    (anchor,) = [t for m in frames for t in m.transforms if t.child_frame_id == f"{trial.namespace[1:]}/ir_view"]
    turn = anchor.transform.rotation
    assert anchor.header.frame_id == "a_optical_frame"
    assert Pose.from_quaternion((0, 0, 0), (turn.x, turn.y, turn.z, turn.w)).rotation[:, 0] == pytest.approx([0, 0, 1])
    wait(lambda: not shown())
    trial.client.destroy_subscription(subscription)


def test_a_position_gets_its_rays_and_its_uncertainty():
    rig = Rig(Config.from_dict(Simulator(Scenario(rig="wide", width=64, height=64)).parameters()))
    for name in rig.config.cameras:
        rig.observe(name, 64, 64)
    views = (View("left", 1.0, 2.0, 3, 3), View("right", 1.0, 2.0, 3, 3))
    covariance = np.array([[5.0, 4, 0], [4, 5, 0], [0, 0, 0.25]])
    target = Target(7, 0.9, 2, "drone", 0.8, views, position=(100.0, 0.0, 0.0), covariance=tuple(covariance.flat))
    markers = Markers(rig, Trails(), 100.0, 2).of(Result(0, 5, (), [target], [], "base_link")).markers[1:]
    named = {marker.ns: marker for marker in markers}
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers) == 7
    assert all(marker.header.frame_id == "base_link" and marker.lifetime.sec == 2 for marker in markers)
    assert [(point.x, point.y) for point in named["rays"].points] == [(0, 10), (100, 0), (0, -10), (100, 0)]
    assert named["labels"].text.split() == ["#7", "drone", "100m"]
    scale, turn = named["uncertainty"].scale, named["uncertainty"].pose.orientation
    axes = Pose.from_quaternion((0, 0, 0), (turn.x, turn.y, turn.z, turn.w)).rotation * [scale.x, scale.y, scale.z] / 4
    assert axes @ axes.T == pytest.approx(covariance)


def test_a_wrong_parameter_is_named():
    done = subprocess.run(node_command("visualiser_node", "/wrong", rate=0), capture_output=True, text=True)
    assert done.returncode == 2
    assert "error: visualiser: rate: expected at least 0.1" in done.stderr
