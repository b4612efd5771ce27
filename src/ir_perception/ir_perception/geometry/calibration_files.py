"""Reads ROS calibration files and Kalibr camchains."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ir_perception.errors import InputError
from ir_perception.files import read_yaml
from ir_perception.geometry.intrinsics import make_lens, numbers
from ir_perception.geometry.lens import Lens
from ir_perception.geometry.pose import Pose
from ir_perception.topics import base_topic


@dataclass(frozen=True)
class Calibration:
    path: Path
    lens: Lens
    pose: Pose | None = None  # among the other cameras of the same file
    entry: str = ""  # its key in a camchain


def read_calibration(source: str, camera: str, topic: str) -> Calibration:
    """One camera's calibration. `source` is a path, which may end in `#cam1` to choose from a camchain."""
    match = re.fullmatch(r"(.*)#(cam\d+)", source)
    path, entry = (Path(match[1]), match[2]) if match else (Path(source), "")
    data = read_yaml(path)
    try:
        if isinstance(data, dict) and "camera_matrix" in data:
            return Calibration(path, _ros_lens(data, is_rectified(topic)))
        if not isinstance(data, dict) or not (chain := _entries(data)):
            raise ValueError("neither a ROS calibration file (no camera_matrix) nor a Kalibr camchain (no cam0)")
        entry = entry or _choose(chain, camera, topic)
        if entry not in chain:
            raise ValueError(f"has no {entry}, only {', '.join(chain)}")
        return Calibration(path, _kalibr_lens(chain[entry]), _kalibr_pose(chain, entry), entry)
    except ValueError as error:
        raise InputError(": ".join(filter(None, [str(path), entry, str(error)]))) from error


def is_rectified(topic: str) -> bool:
    """Whether the topic's name says that its distortion is already removed."""
    return "/image_rect" in f"/{topic}"


def _ros_lens(data: dict[str, Any], rectified: bool) -> Lens:
    size = [
        *numbers([data.get("image_width") or 0], "image_width"),
        *numbers([data.get("image_height") or 0], "image_height"),
    ]
    if not all(size):
        raise ValueError("image_width or image_height is missing")
    if rectified:
        return make_lens(size, numbers(data.get("projection_matrix"), "projection_matrix", 12).reshape(3, 4))
    matrix = numbers(data["camera_matrix"], "camera_matrix", 9).reshape(3, 3)
    return make_lens(size, matrix, data.get("distortion_model"), data.get("distortion_coefficients") or ())


def _entries(data: dict[Any, Any]) -> dict[str, dict[str, Any]]:
    keys = [key for key, value in data.items() if re.fullmatch(r"cam\d+", str(key)) and isinstance(value, dict)]
    return {key: data[key] for key in sorted(keys, key=lambda key: int(key[3:]))}


def _choose(chain: dict[str, dict[str, Any]], camera: str, topic: str) -> str:
    def bare(name: object) -> str:
        return "/" + base_topic(str(name).strip("/"))

    same_topic = [key for key, each in chain.items() if bare(each.get("rostopic")).endswith(bare(topic))]
    for found in (same_topic, [key for key in chain if key == camera], list(chain)):
        if len(found) == 1:
            return found[0]
    raise ValueError(
        f"cannot tell which of {', '.join(chain)} is camera '{camera}', as no single rostopic is {topic}; "
        f"end the path in #{next(iter(chain))} or the like"
    )


def _kalibr_lens(entry: dict[str, Any]) -> Lens:
    model = entry.get("camera_model", "pinhole")
    if model not in ("pinhole", "omni"):
        raise ValueError(f"the camera model '{model}' is not pinhole or omni")
    *xi, fx, fy, cx, cy = numbers(entry.get("intrinsics"), "intrinsics", 4 + (model == "omni")).tolist()
    size, matrix = numbers(entry.get("resolution"), "resolution", 2), np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    lens = make_lens(size, matrix, entry.get("distortion_model"), entry.get("distortion_coeffs") or (), *xi)
    if lens.xi < 0 or (lens.xi and lens.fisheye):
        raise ValueError("an omni camera needs xi of at least 0, and radtan distortion or none")
    return lens


def _kalibr_pose(chain: dict[str, dict[str, Any]], entry: str) -> Pose | None:
    """The entry's optical frame in that of the file's first camera."""
    keys = list(chain)
    if all("T_cn_cnm1" in chain[key] for key in keys[1:]):
        pose = Pose()
        for number, key in enumerate(keys[1 : keys.index(entry) + 1], int(keys[0][3:]) + 1):
            if key != f"cam{number}":
                raise ValueError(f"the chain is broken: cam{number} is missing")
            pose = pose @ _transform(chain[key], "T_cn_cnm1").inverse()
        return pose if len(keys) > 1 else None
    first, own = chain[keys[0]], chain[entry]
    if "T_cam_imu" in first and "T_cam_imu" in own:
        return _transform(first, "T_cam_imu") @ _transform(own, "T_cam_imu").inverse()
    if "T_bundle_camera" in first and "T_bundle_camera" in own:
        return _transform(first, "T_bundle_camera").inverse() @ _transform(own, "T_bundle_camera")
    return None


def _transform(entry: dict[str, Any], name: str) -> Pose:
    matrix = numbers(entry[name], name, 16).reshape(4, 4)
    left, scales, right = np.linalg.svd(matrix[:3, :3])
    if np.abs(scales - 1).max() > 0.02 or np.linalg.det(matrix[:3, :3]) < 0 or matrix[3, :3].any():
        raise ValueError(f"{name} is not a rotation and a translation")
    return Pose(left @ right, matrix[:3, 3])
