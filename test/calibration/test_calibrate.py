import re

import cv2
import numpy as np
import pytest
import yaml
from click.testing import CliRunner

from ir_perception.calibration.flight import fit_flight
from ir_perception.calibration.homography import align
from ir_perception.calibration.trails import Station, Trail
from ir_perception.cli.calibrate import calibrate
from ir_perception.config import Config
from ir_perception.errors import InputError
from ir_perception.geometry import Lens, Pose, Rig
from ir_perception.geometry.mapping import Homography
from ir_perception.geometry.pose import OPTICAL_TO_BODY, rotation_matrix, rotation_vector
from ir_perception.simulation import Scenario, Simulator
from ir_perception.simulation.recording import record

GRID = np.array([[x, y] for x in (20, 160, 300) for y in (20, 128, 236)], float)
LENS = Lens(640, 512, 700, 700, 320, 256, (-0.2, 0.05, 0, 0, 0))


def run(*arguments):
    return CliRunner().invoke(calibrate, list(map(str, arguments)), catch_exceptions=False).output


def degrees(a, b):
    return np.degrees(np.linalg.norm(rotation_vector(a.T @ b)))


def test_an_aligned_rig_gets_a_config_that_works_as_it_is(tmp_path):
    record(Simulator(Scenario(width=320, height=256, misalignment=15, fixed_pattern=2, seed=4)), tmp_path, range(10))
    printed = run(tmp_path / "bag", "--out", tmp_path / "rig.yaml")
    assert [float(each) < 0.5 for each in re.findall(r"residual ([\d.]+) px", printed)] == [True, True]
    fitted, true = (Rig(Config.load(tmp_path / name)) for name in ("rig.yaml", "config.yaml"))
    assert set(fitted.layout().aligned) == {"left", "center", "right"}
    assert fitted.config.topic("left") == "/left/image_raw"
    ours, theirs = (
        rig.mapping("left").from_reference(rig.mapping("right").to_reference(GRID)) for rig in (fitted, true)
    )
    assert np.abs(ours - theirs).max() < 0.75

    before = (tmp_path / "config.yaml").read_text()
    run(tmp_path / "bag", "--config", tmp_path / "config.yaml", "--out", tmp_path / "config.yaml")
    assert (tmp_path / "config.yaml.bak").read_text() == before
    assert Config.load(tmp_path / "config.yaml").camera("left").hfov_deg == true.config.camera("left").hfov_deg


@pytest.mark.parametrize("settings", [{"targets": 0}, {"targets": 0, "fixed_pattern": 8}, {"targets": 3}])
def test_a_scene_without_texture_is_refused(tmp_path, settings):
    record(Simulator(Scenario(clutter=0, cameras=2, **settings)), tmp_path, range(3))
    (tmp_path / "rig.yaml").write_text("earlier")
    with pytest.raises(InputError, match="bag: right against left: too little texture"):
        run(tmp_path / "bag", "--out", tmp_path / "rig.yaml")
    assert (tmp_path / "rig.yaml").read_text() == "earlier"


@pytest.mark.parametrize(("angle", "zoom", "size"), [(1, 0.5, (160, 128)), (180, 1, (320, 256)), (8, 1.3, (320, 256))])
def test_cameras_may_differ_in_size_zoom_and_roll(angle, zoom, size):
    rng = np.random.default_rng(0)
    scene = sum(
        sigma * cv2.GaussianBlur(rng.normal(0, 100, (256, 320)).astype(np.float32), (0, 0), sigma) for sigma in (2, 5)
    )
    there = cv2.getRotationMatrix2D((160, 128), angle, zoom)
    there[:, 2] += np.array(size) / 2 - (157, 130)
    other = 0.3 * cv2.warpAffine(scene, there, size) + rng.normal(0, 1, size[::-1]).astype(np.float32)
    found = align([(scene, other)])
    assert np.abs(Homography(found.matrix).to_reference(GRID @ there[:, :2].T + there[:, 2]) - GRID).max() < 0.5


def test_a_horizon_alone_is_refused():
    rng = np.random.default_rng(0)
    pair = [(rng.normal(0, 5, (256, 320)) + 400 * (np.arange(256) > 200)[:, None]).astype(np.float32) for _ in range(2)]
    with pytest.raises(ValueError, match="too little texture"):
        align([pair])


def flight(positions, offsets, zooms=(1, 1, 1), reach=1.0):
    """Two targets and a decoy, seen by cameras that are turned towards them."""
    rng, times, stations, truth = np.random.default_rng(0), np.arange(600) / 30, {}, {}
    for name, position, offset, zoom in zip("abc", np.array(positions, float), offsets, zooms, strict=True):
        truth[name] = rotation_matrix([0, 0, -position[1] / 100]) @ rotation_matrix([0.02, -0.2, 0]) @ OPTICAL_TO_BODY
        trails = [Trail(times, 200 + 100 * np.sin(np.outer(times, rng.uniform(0.3, 1, 2))))]
        for rates in ([0.3, 0.9, 0.55], [0.45, -0.6, 1.1]):
            path = (100, 0, 20) + reach * np.array([30, 25, 15]) * np.sin(np.outer(times + offset, rates))
            pixels = LENS.zoomed(zoom).project((path - position) @ truth[name]) + rng.normal(0, 0.2, (600, 2))
            trails += [Trail(times[part], pixels[part]) for part in (slice(0, 250), slice(270, None))]
        stations[name] = Station(position, LENS, trails)
    return stations, truth


TRIANGLE = [(0, 20, 0), (15, 0, 1), (0, -20, 0)]


def test_a_flight_gives_orientations_time_offsets_and_focal_lengths():
    stations, truth = flight(TRIANGLE, (0, 0.137, -0.21), (1, 1.04, 0.97))
    aims = fit_flight(stations, 0.3)
    assert [aim.offset for aim in aims.values()] == pytest.approx([0, 0.137, -0.21], abs=0.002)
    assert [aim.zoom for aim in aims.values()] == pytest.approx([1, 1.04, 0.97], abs=0.005)
    assert max(degrees(aims[name].rotation, truth[name]) for name in aims) < 0.1


def test_a_flight_that_fixes_nothing_is_refused():
    with pytest.raises(ValueError, match="all over the shared view"):
        fit_flight(flight(TRIANGLE, (0, 0, 0), reach=0.02)[0], 0)


def test_a_wide_rig_is_calibrated_from_its_bag(tmp_path):
    simulator = Simulator(
        Scenario(rig="wide", width=320, height=256, distance=80, speed=5, targets=4, kinds=("drone",))
    )
    record(simulator, tmp_path, range(90))
    parameters = simulator.parameters()
    del parameters["center"]["orientation"], parameters["right"]["orientation"]
    parameters["right"]["time_offset"] = 0.1  # wrong
    (tmp_path / "measured.yaml").write_text(yaml.safe_dump({"ir_perception": {"ros__parameters": parameters}}))
    run(tmp_path / "bag", "--config", tmp_path / "measured.yaml", "--out", tmp_path / "rig.yaml")
    config = Config.load(tmp_path / "rig.yaml")
    assert config.camera("right").time_offset == pytest.approx(0, abs=0.003)
    for name, sensor in simulator.sensors.items():
        assert (
            degrees(Pose.from_quaternion((0, 0, 0), config.camera(name).orientation).rotation, sensor.pose.rotation)
            < 0.2
        )
    with pytest.raises(InputError, match="measured `position`"):
        run(tmp_path / "bag", "--rig", "wide", "--out", tmp_path / "rig.yaml")
