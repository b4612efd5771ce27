import csv

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from ir_perception.cli.simulate import simulate
from ir_perception.config import Config
from ir_perception.errors import InputError
from ir_perception.geometry import Rig
from ir_perception.ros.stock import camera_info
from ir_perception.simulation import Fault, Scenario, Simulator
from ir_perception.simulation.recording import record
from ir_perception.sources import open_recording

SMALL = {"width": 320, "height": 256}
EVERYTHING = {
    "jitter": 0.002,
    "free_running": True,
    "fixed_pattern": 2,
    "insects": 1,
    "glints": 1,
    "pan": 20,
    "shake": 1,
}


def pictures(index=0, **settings):
    return {
        frame.camera: frame.pixels.astype(float) for frame in Simulator(Scenario(**SMALL, **settings)).render(index)[0]
    }


def test_a_seed_fixes_every_frame_in_any_order():
    one, other = (Simulator(Scenario(**SMALL, **EVERYTHING)) for _ in range(2))
    other.render(9)
    (ours, truth), (theirs, same) = one.render(5), other.render(5)
    assert truth == same
    assert all(
        a.stamp_ns == b.stamp_ns and np.array_equal(a.pixels, b.pixels) for a, b in zip(ours, theirs, strict=True)
    )
    assert not np.array_equal(pictures(seed=1)["left"], pictures(seed=2)["left"])


@pytest.mark.parametrize("rig", ["aligned", "wide"])
@pytest.mark.parametrize("extra", [{}, {"distortion": -0.3, "pan": 30}])
def test_pixels_truth_and_config_agree(rig, extra):
    simulator = Simulator(Scenario(rig=rig, clutter=0, noise=0, **SMALL, **extra))
    geometry = Rig(Config.from_dict(simulator.parameters()))
    for index in (0, 77, 1234):
        frames, truth = simulator.render(index)
        assert len(truth) == 9
        for frame in frames:
            geometry.observe(frame.camera, 320, 256, frame.frame_id)
            geometry.set_camera_info(frame.camera, camera_info(simulator.sensors[frame.camera].lens, frame))
        for row in truth:
            pixels = next(frame.pixels for frame in frames if frame.camera == row["camera"])
            left, top, centroid = row["x"] - 3, row["y"] - 3, (row["centroid_x"], row["centroid_y"])
            moments = cv2.moments(pixels[top : top + row["h"] + 6, left : left + row["w"] + 6] - float(pixels.min()))
            assert (left + moments["m10"] / moments["m00"], top + moments["m01"] / moments["m00"]) == pytest.approx(
                centroid, abs=0.05
            )
            sight = [row[f"position_{axis}"] for axis in "xyz"] - simulator.sensors[row["camera"]].pose.translation
            np.testing.assert_allclose(
                geometry.bearings([{row["camera"]: centroid}])[0], sight / np.linalg.norm(sight), atol=2e-5
            )
    assert getattr(geometry.layout(), rig) == ("left", "center", "right")


def test_each_camera_has_its_own_noise_gain_and_offset():
    found = pictures(clutter=0, targets=0, noise=(2, 5, 20), gain=(1, 2, 1), offset=(0, 0, 300))
    assert [each.mean() for each in found.values()] == pytest.approx([8000, 16000, 8300], abs=0.5)
    assert [each.std() for each in found.values()] == pytest.approx([2, 10, 20], rel=0.03)
    later = pictures(1, clutter=0, targets=0)["left"]
    assert np.abs(np.corrcoef([each.ravel() for each in (*found.values(), later)]) - np.eye(4)).max() < 0.02


def test_faults_begin_and_end():
    faults = (Fault("left", "dead", 1, 2), Fault("center", "frozen", 1, 2), Fault("right", "occluded", 1, 2, 1.0))
    during, later = pictures(35, faults=faults), pictures(50, faults=faults)
    assert list(during) == ["center", "right"]
    assert np.array_equal(during["center"], later["center"])
    assert during["right"].std() < 7
    assert [len(Simulator(Scenario(faults=faults, **SMALL)).render(index)[1]) for index in (29, 35, 60)] == [9, 0, 9]


def test_an_approaching_target_ends_100_px_wide_with_parallax():
    truth = Simulator(Scenario(targets=1, approach=2, misalignment=0)).render(60)[1]
    assert truth[0]["w"] == pytest.approx(100, abs=4)
    assert truth[0]["centroid_x"] - truth[2]["centroid_x"] == pytest.approx(24, abs=0.1)


def test_the_first_camera_shows_a_video_pixel_for_pixel_and_it_loops(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "scene.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 25, (160, 120))
    for step in range(4):
        writer.write(cv2.circle(np.zeros((120, 160, 3), np.uint8), (40 + 20 * step, 50), 3, (200,) * 3, -1))
    writer.release()
    simulator = Simulator(Scenario(scene=tmp_path / "scene.avi", width=160, height=120, targets=0))
    for index, x in ((2, 80), (5, 60), (0, 40)):
        pixels = simulator.render(index)[0][0].pixels
        assert np.argwhere(pixels > pixels.max() - 400).mean(0) == pytest.approx((50, x), abs=0.2)
    result = CliRunner().invoke(simulate, [str(tmp_path / "out"), "--scene", str(tmp_path / "scene.avi")])
    assert "Wrote 4 sets" in result.output


def test_the_bag_holds_what_was_rendered(tmp_path):
    simulator = Simulator(Scenario(pan=30, **SMALL))
    record(simulator, tmp_path, range(4))
    config = Config.from_dict(simulator.parameters() | {"geometry.output_frame": "odom"})
    assert Config.load(tmp_path / "config.yaml").per_camera == config.per_camera
    rig = Rig(config)
    sets = list(open_recording([tmp_path / "bag"], config).sets(rig))
    assert [len(frames) for frames in sets] == [3] * 4
    assert np.array_equal(sets[3][1].pixels, simulator.render(3)[0][1].pixels)
    np.testing.assert_allclose(rig.output(sets[3][0].stamp_ns).rotation, simulator.platform.rotation(0.1), atol=1e-6)
    with (tmp_path / "truth.csv").open() as file:
        assert [row["class"] for row in csv.DictReader(file)] == ["drone", "bird", "airplane"] * 12


def test_a_failure_leaves_earlier_output_whole(tmp_path):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def interrupted():
        yield 0
        raise KeyboardInterrupt

    for seed in (0, 1):
        record(Simulator(Scenario(seed=seed, **SMALL)), tmp_path, range(2))
    before = contents()
    with pytest.raises(KeyboardInterrupt):
        record(Simulator(Scenario(**SMALL)), tmp_path, interrupted())
    result = CliRunner().invoke(simulate, [str(tmp_path), "--scene", __file__])
    assert "not a video or picture" in str(result.exception)
    assert contents() == before


def test_it_does_not_replace_a_real_recording(tmp_path):
    (tmp_path / "bag").mkdir()
    (tmp_path / "bag/metadata.yaml").write_text("rosbag2_bagfile_information: {}")
    with pytest.raises(InputError, match="not from an earlier simulation"):
        record(Simulator(Scenario(**SMALL)), tmp_path, range(1))
