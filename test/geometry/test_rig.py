import math
from dataclasses import replace

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from ir_perception.config import Config
from ir_perception.frames import SECOND, Frame
from ir_perception.geometry import Layout, Lens, Pose, Rig
from ir_perception.geometry.pose import OPTICAL_TO_BODY, rotation_matrix
from ir_perception.ros.stock import camera_info, transform

LENS = Lens(640, 512, 1000, 1000, 319.5, 255.5, (0, 0, 0, 0, 0))
CENTRE = (319.5, 255.5)
SHIFT = [1, 0, 10, 0, 1, -4, 0, 0, 1]


def make(cameras="ab", seen=None, **parameters):
    rig = Rig(Config.from_dict({"cameras": list(cameras), **parameters}))
    for name in cameras if seen is None else seen:
        rig.observe(name, 640, 512, f"{name}_optical")
    return rig


def info(lens=LENS, **changes):
    return replace(camera_info(lens, Frame("a", 0, np.zeros(0))), **changes)


def posed(x, yaw=0):
    turn = Pose(rotation_matrix([0, math.radians(yaw), 0]))
    return {"hfov_deg": 36, "position": [x, 0, 0], "orientation": list(turn.quaternion)}


@pytest.mark.parametrize(
    ("mode", "second", "layout"),
    [
        ("auto", {}, Layout()),
        ("pixel", {"hfov_deg": 36}, Layout()),
        ("auto", {"homography": SHIFT}, Layout(("a", "b"))),
        ("views", {"homography": SHIFT}, Layout(wide=("a", "b"))),
        ("auto", posed(0.1, 1), Layout(("a", "b"))),
        ("auto", posed(0.1, 30), Layout(wide=("a", "b"))),
        ("auto", posed(10), Layout(wide=("a", "b"))),
        ("auto", posed(10) | {"homography": SHIFT}, Layout(wide=("a", "b"))),
        ("pixel", posed(10), Layout(("a", "b"))),
        ("views", posed(0.1), Layout(wide=("a", "b"))),
    ],
)
def test_the_layout_follows_the_geometry(mode, second, layout):
    assert make(a=posed(0), b=second, fusion={"mode": mode}).layout() == layout


def test_it_says_once_how_to_calibrate(caplog):
    rig = make()
    for _ in range(50):
        rig.observe("a", 640, 512, "a_optical")
        rig.layout()
    assert caplog.text.count("ir-perception calibrate") == 1


def test_homographies_need_no_frame_from_the_first_camera():
    rig = make(seen="b", b={"homography": SHIFT})
    rig.set_camera_info("a", info())
    np.testing.assert_allclose(rig.mapping("b").to_reference(np.array([[0, 0]])), [[10, -4]])
    np.testing.assert_allclose(rig.mapping("b").from_reference(np.array([[0, 0]])), [[-10, 4]])
    np.testing.assert_allclose(rig.bearings([{"b": (309.5, 259.5)}])[0], [0, 0, 1])


def test_poses_map_close_cameras():
    rig = make(a=posed(0), b=posed(0.1, 2))
    there = rig.mapping("b").to_reference(np.array([CENTRE]))
    np.testing.assert_allclose(there, [[319.5 + rig.lens("a").fx * math.tan(math.radians(2)), 255.5]])
    np.testing.assert_allclose(rig.mapping("b").from_reference(there), [CENTRE])


def test_a_field_of_view_gives_angles_but_not_to_a_camera_of_unknown_pose():
    rig = make(a={"hfov_deg": 40}, b={"hfov_deg": 40})
    left, up, other = rig.bearings([{"a": (-0.5, 255.5)}, {"a": (319.5, 0)}, {"b": CENTRE}])
    output = rig.output(0)
    assert (output.frame_id, other) == ("a_optical", None)
    assert output.angles(left) == pytest.approx((math.radians(20), 0))
    assert output.angles(up)[1] > 0.2


def test_the_version_rises_only_with_news():
    rig = make()
    versions = []
    for _ in range(3):
        rig.observe("a", 640, 512, "a_optical")
        rig.set_camera_info("a", info())
        rig.add_transforms(transform("base", "a_optical", Pose()), True)
        versions.append(rig.version)
    rig.set_camera_info("a", info(LENS.zoomed(1.1)))
    assert versions == [rig.version - 1] * 3


def test_binning_and_roi_keep_a_ray_in_its_place():
    rig, message = make("a", seen=""), info(binning_x=2, binning_y=2)
    message.roi = replace(message.roi, x_offset=100, y_offset=56, width=400, height=400)
    rig.set_camera_info("a", message)
    rig.observe("a", 200, 200)
    np.testing.assert_allclose(rig.lens("a").project(np.array([[0.1, 0, 1]])), [[159.5, 99.5]])


@pytest.mark.parametrize(
    ("size", "crop", "centre"), [((640, 514), [2, 0, 0, 0], (319.5, 257.5)), ((320, 256), [], (159.5, 127.5))]
)
def test_a_lens_follows_telemetry_rows_and_resizing(size, crop, centre):
    rig = make("a", a={"crop": crop})
    rig.set_camera_info("a", info())
    rig.observe("a", *size)
    np.testing.assert_allclose(rig.bearings([{"a": centre}])[0], [0, 0, 1])


@pytest.mark.parametrize(
    "changes",
    [
        {"k": np.zeros(9), "p": np.zeros(12), "d": np.zeros(0)},
        {"k": np.zeros(9)},
        {"k": np.full(9, np.nan)},
        {"width": 1920},
    ],
)
def test_a_useless_camera_info_leaves_the_geometry_with_one_warning(caplog, changes):
    rig = make("a")
    for _ in range(3):
        rig.set_camera_info("a", info(**changes))
    assert (rig.lens("a"), rig.bearings([{"a": CENTRE}])) == (None, [None])
    assert caplog.text.count("a: camera_info") == 1


def test_camera_info_from_a_real_ros_1_bag(data):
    rig = make("a", seen="")
    with AnyReader([data / "user-files/bags/raspicam_ros1.bag"]) as reader:
        for connection, _, raw in reader.messages([c for c in reader.connections if c.msgtype.endswith("Info")]):
            rig.set_camera_info("a", message := reader.deserialize(raw, connection.msgtype))
    assert (rig.lens("a").width, rig.lens("a").fx, rig.lens("a").distortion[0]) == (1280, message.K[0], message.D[0])


def mounted(**parameters):
    rig = make(a={"hfov_deg": 36}, b={"hfov_deg": 36}, **parameters)
    for name, y in (("a", 5), ("b", -5)):
        rig.add_transforms(transform(f"{name}_link", f"/{name}_optical", Pose(OPTICAL_TO_BODY)), True)
        rig.add_transforms(transform("base_link", f"{name}_link", Pose(translation=np.array([0, y, 2.0]))), True)
    return rig


def test_tf_static_places_the_cameras():
    rig = mounted()
    assert (rig.frame_id, rig.layout().wide) == ("base_link", ("a", "b"))
    np.testing.assert_allclose(rig.pose("b").translation, [0, -5, 2])
    assert rig.output(0).angles(rig.bearings([{"b": (-0.5, 255.5)}])[0]) == pytest.approx((math.radians(18), 0))
    np.testing.assert_allclose(
        mounted(geometry={"rig_frame": "a_optical"}).pose("b").translation, [10, 0, 0], atol=1e-9
    )


def test_cameras_that_share_a_frame_id_are_not_taken_as_aligned(caplog):
    rig = mounted()
    rig.observe("b", 640, 512, "a_optical")
    assert rig.layout() == Layout()
    assert "frame_id 'a_optical'" in caplog.text


def test_the_output_follows_tf_at_the_stamp_and_is_never_misnamed(caplog):
    rig = mounted(geometry={"output_frame": "odom"})
    assert [rig.output(stamp).frame_id for stamp in (0, 1)] == ["base_link"] * 2
    assert caplog.text.count("TF does not lead") == 1
    for start in (100, 10):  # the second pass is a bag that loops
        for step in range(3):
            pose = Pose(rotation_matrix([0, 0, 0.2 * step]), np.array([step, 0.0, 0]))
            rig.add_transforms(transform("odom", "base_link", pose, (start + step) * SECOND), False)
        output = rig.output(round((start + 1.25) * SECOND))
        assert (output.frame_id, output.translation[0]) == ("odom", pytest.approx(1.25))
        assert output.angles(output.rotation @ rig.bearings([{"a": CENTRE}])[0]) == pytest.approx((0.25, 0))
        assert rig.output((start + 3) * SECOND).frame_id == "base_link"


def test_poses_from_the_config_reach_tf_through_a_camera():
    rig = make(a=posed(3), b=posed(13), geometry={"output_frame": "map"})
    rig.add_transforms(transform("map", "b_optical", Pose(OPTICAL_TO_BODY)), True)
    output = rig.output(0)
    np.testing.assert_allclose(output.rotation @ [13, 0, 50] + output.translation, [50, 0, 0], atol=1e-9)


def test_the_history_of_tf_is_bounded_and_loops_in_it_do_no_harm():
    rig = mounted(geometry={"output_frame": "odom"})
    message = transform("odom", "base_link", Pose())
    for second in range(100):
        message.transforms[0].header.stamp.sec = second
        rig.add_transforms(message, False)
    rig.add_transforms(transform("a_link", "odom", Pose(), 99 * SECOND), False)
    assert [rig.output(second * SECOND).frame_id for second in (50, 99)] == ["base_link", "odom"]
