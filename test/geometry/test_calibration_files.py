import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ir_perception.config import Config
from ir_perception.errors import InputError
from ir_perception.geometry import Rig
from ir_perception.geometry.calibration_files import read_calibration

ROS = {
    "image_width": 640,
    "image_height": 512,
    "camera_matrix": {"rows": 3, "cols": 3, "data": [800, 0, 320, 0, 810, 250, 0, 0, 1]},
    "distortion_model": "plumb_bob",
    "distortion_coefficients": {"data": [-0.2, 0.1, 0, 0, 0]},
    "projection_matrix": {"data": [700, 0, 321, 0, 0, 700, 251, 0, 0, 0, 1, 0]},
}
STEP = [[1, 0, 0, -2], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
CHAIN = {
    f"cam{k}": {"intrinsics": [500 + k, 500, 320, 256], "resolution": [640, 512], "rostopic": f"/rig/{name}/image_raw"}
    | ({"T_cn_cnm1": STEP} if k else {})
    for k, name in enumerate("abc")
}


def saved(folder, contents):
    (folder / "lens.yaml").write_text(yaml.safe_dump(contents))
    return str(folder / "lens.yaml")


def test_the_size_and_the_camera_matrix_are_enough(tmp_path):
    lens = read_calibration(saved(tmp_path, dict(list(ROS.items())[:3])), "a", "a/image_raw").lens
    assert (lens.width, lens.fx, lens.fy, lens.cy, lens.distortion) == (640, 800, 810, 250, ())


def test_a_rectified_topic_takes_the_projection_matrix(tmp_path):
    lens = read_calibration(saved(tmp_path, ROS), "a", "/a/image_rect").lens
    assert (lens.fx, lens.cx, lens.distortion) == (700, 321, ())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"camera_matrix": [0] * 9}, "uncalibrated"),
        ({"camera_matrix": [800, 0, 0, 0, 800, 0, 320, 256, 1]}, "row by row"),
        ({"camera_matrix": [800, 0, 320]}, "needs 9 numbers"),
        ({"camera_matrix": [float("nan")] * 9}, "finite"),
        ({"image_width": None}, "image_width"),
        ({"distortion_model": "double_sphere"}, "double_sphere"),
        ({"distortion_model": None, "distortion_coefficients": [0.1, 0, 0, 0]}, "distortion_model is missing"),
        ({"distortion_model": "equidistant", "distortion_coefficients": [0.1] * 5}, "first 4"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, change, cause):
    with pytest.raises(InputError, match=f"lens.yaml: .*{cause}"):
        Rig(Config.from_dict({"cameras": ["a"], "a.calibration": saved(tmp_path, ROS | change)}))


values = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.just("data"), inner),
    max_leaves=8,
)


@given(st.sampled_from([*ROS, *CHAIN["cam1"], "camera_model", "distortion_coeffs"]), values)
def test_any_value_gives_a_lens_or_an_input_error(tmp_path_factory, key, value):
    for contents in (ROS | {key: value}, CHAIN | {"cam1": CHAIN["cam1"] | {key: value}}):
        try:
            lens = read_calibration(saved(tmp_path_factory.getbasetemp(), contents), "cam1", "x").lens
        except InputError as error:
            assert "lens.yaml" in str(error)
        else:
            assert lens.fx > 0


def test_a_camchain_is_matched_by_topic_and_gives_poses(tmp_path):
    path = saved(tmp_path, CHAIN)
    rig = Rig(Config.from_dict({"cameras": ["c", "a"], "c.calibration": path, "a.calibration": path}))
    assert (rig.lens("c").fx, rig.lens("a").fx) == (502, 500)
    np.testing.assert_allclose(rig.pose("a").translation, [-4, 0, 0])
    assert (rig.frame_id, rig.layout().wide) == ("c_optical_frame", ("c", "a"))


def test_one_given_pose_anchors_a_camchain(tmp_path):
    path = saved(tmp_path, CHAIN)
    quarter = {"calibration": path, "position": [0, 0, 5], "orientation": [0, 0, 0.7071, 0.7071]}
    rig = Rig(Config.from_dict({"cameras": ["a", "b"], "a.calibration": path, "b": quarter}))
    np.testing.assert_allclose(rig.pose("a").translation, [0, -2, 5], atol=1e-6)


def test_a_camchain_is_never_matched_by_guess(tmp_path):
    path = saved(tmp_path, CHAIN)
    with pytest.raises(InputError, match="cannot tell which of cam0, cam1, cam2 is camera 'left'"):
        read_calibration(path, "left", "left/image_raw")
    assert read_calibration(path + "#cam1", "left", "left/image_raw").lens.fx == 501
    with pytest.raises(InputError, match="both camera 'x' and camera 'y'"):
        Rig(Config.from_dict({"cameras": ["x", "y"], "x.calibration": path + "#cam1", "y.calibration": path + "#cam1"}))


def test_real_files_give_lenses_that_undo_themselves(data):
    paths = [*data.glob("user-files/camera_info/*"), *data.glob("user-files/kalibr/*")]
    assert len(paths) == 10
    for path in paths:
        lens = read_calibration(str(path), "cam1", "x").lens
        pixels = np.random.default_rng(0).random((500, 2)) * (lens.width, lens.height)
        errors = np.abs(lens.project(lens.rays(pixels)) - pixels).max(1)
        assert np.nanmax(errors) < 0.01, path
        assert np.isfinite(errors).mean() > 0.8, path  # a fisheye's corners lie outside its circle


def test_a_real_camchain_agrees_with_its_own_imu_transforms(data):
    path = data / "user-files/kalibr/euroc_2cam_equidistant.yaml"
    first, second = (np.array(each["T_cam_imu"]) for each in yaml.safe_load(path.read_text()).values())
    pose = read_calibration(str(path), "right", "/cam1/image_raw").pose
    np.testing.assert_allclose(
        np.column_stack([pose.rotation, pose.translation]), (first @ np.linalg.inv(second))[:3], atol=1e-6
    )
