"""A real drone, seen by five cameras (ETH Zurich's multi-view data set 3), against its RTK track."""

import json

import numpy as np
from scipy.spatial.transform import Rotation

from ir_perception.blobs import Blob, Segmentation
from ir_perception.calibration.flight import fit_flight
from ir_perception.calibration.trails import Station, Trail
from ir_perception.calibration.wide import wide_settings
from ir_perception.config import Config
from ir_perception.fusion.views import ViewFusion
from ir_perception.geometry import Rig

# Each camera's number, lens and line in campos.txt. That file is not in the cameras' order: of all 720 assignments,
# only this one agrees with the directions in which the cameras see each other.
CAMERAS = {
    "gopro": (0, "gopro3/gopro3", 0),
    "mate": (2, "mate10/mate10_1", 2),
    "nex": (3, "sony5n_1440x1080/sony5n_1440x1080", 1),
    "alpha": (4, "sony5100/sony5100", 3),
    "sony": (5, "sonyG/sonyG_2", 5),
}
HALF = 282.0  # seconds
RTK_RATE = 5


def load(folder, tmp_path):
    """The config, and each camera's times and pixels. The clocks are set only to the nearest second."""
    positions = np.loadtxt(folder / "dataset3/camera-locations/campos.txt")
    starts = np.loadtxt(folder / "dataset3/sync.csv", delimiter=",", skiprows=1)[:, 3]
    parameters, paths = {"cameras": list(CAMERAS)}, {}
    for name, (number, lens, line) in CAMERAS.items():
        known = json.loads((folder / f"calibration/{lens}.json").read_text())
        ros = dict(zip(("image_width", "image_height"), known["resolution"], strict=True))
        ros |= {"camera_matrix": known["K-matrix"], "distortion_coefficients": known["distCoeff"]}
        (tmp_path / name).write_text(json.dumps(ros | {"distortion_model": "plumb_bob"}))
        parameters |= {f"{name}.calibration": str(tmp_path / name), f"{name}.position": positions[line].tolist()}
        table = np.loadtxt(folder / f"dataset3/detections/cam{number}.txt", skiprows=1)
        table = table[table[:, 1] > 0]
        paths[name] = table[:, 0] / known["fps"] - round(starts[number] / known["fps"]), table[:, 1:]
    return parameters, paths


def locate(config, paths, moments):
    """Through the real pairing, from each camera's nearest frame. NaN where it gives no position."""
    rig = Rig(config)
    fusion, found = ViewFusion(rig, config.fusion), np.full((len(moments), 4), np.nan)
    blank = {name: np.zeros((rig.lens(name).height, rig.lens(name).width), np.uint8) for name in paths}
    for row, moment in enumerate(moments):
        inputs, stamps = {}, {}
        for name, (times, pixels) in paths.items():
            lags = times + config.camera(name).time_offset - moment
            if abs(lags[nearest := np.abs(lags).argmin()]) < 0.021:
                x, y = pixels[nearest]
                blob = Blob(x, y, round(x) - 4, round(y) - 4, np.ones((9, 9), bool), 0.9)
                inputs[name] = (blank[name], Segmentation([blob]), None)
                stamps[name] = round((moment + lags[nearest]) * 1e9)
        if len(inputs) > 1:
            found[row, 0] = min(stamps.values()) / 1e9
            for candidate in fusion.fuse(inputs, stamps)[0][::-1]:
                found[row, 1:] = found[row, 1:] if candidate.position is None else candidate.position
    return found[np.isfinite(found[:, 0])]


def against_rtk(rtk, fitting, scoring):
    """Errors of `scoring`, after a delay, a turn and a shift (no scale) that are fitted to `fitting`."""

    def track(times):
        return np.column_stack([np.interp(times * RTK_RATE, np.arange(len(rtk)), axis) for axis in rtk.T])

    def errors(delay, rows):
        ours, theirs = fitting[:, 1:], track(fitting[:, 0] + delay)
        turn = Rotation.align_vectors(theirs - theirs.mean(0), ours - ours.mean(0))[0]
        return np.linalg.norm(
            turn.apply(rows[:, 1:] - ours.mean(0)) + theirs.mean(0) - track(rows[:, 0] + delay), axis=1
        )

    delay = 0
    for delays in (np.arange(-20, 120, 0.5), np.arange(-0.5, 0.5, 0.01)):
        delay = min(delay + delays, key=lambda each: errors(each, fitting).mean())
    return errors(delay, scoring)


def test_a_rig_fitted_on_half_a_flight_places_the_other_half(data, tmp_path):
    parameters, paths = load(data / "eth-multiview", tmp_path)
    config = Config.from_dict(parameters)
    rig, stations = Rig(config), {}
    for name, (times, pixels) in paths.items():
        trail = Trail(times[times < HALF], pixels[times < HALF])
        stations[name] = Station(np.array(config.camera(name).position), rig.lens(name), [trail])
    aims = fit_flight(stations)
    config = Config.from_dict(parameters | wide_settings(config, stations, aims))

    first, second = locate(config, paths, np.arange(0, HALF, 1.0)), locate(config, paths, np.arange(HALF, 565, 0.5))
    placed = np.isfinite(second[:, 1])
    rtk = np.loadtxt(data / "eth-multiview/dataset3/trajectory/rtk.txt")
    errors = against_rtk(rtk, first[np.isfinite(first[:, 1])], second[placed])
    print({name: np.round([aim.residual, aim.offset, aim.zoom], 3).tolist() for name, aim in aims.items()})
    print(
        f"{placed.mean():.1%} of {len(placed)} placed; median and 90th percentile {np.percentile(errors, [50, 90])} m"
    )
    assert placed.mean() > 0.95
    assert np.median(errors) < 0.3
