"""Every setting, declared once. The node's parameters, the file check and the reference page all come from here."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ir_perception.errors import InputError
from ir_perception.inference import BackendName
from ir_perception.parameters import nest, read_parameters
from ir_perception.schema import parse, setting

MAX_CAMERAS = 16
TUNABLE = ("detection.", "tracking.", "fusion.min_votes", "fusion.parallax_px")  # may change between sets
Palette = Literal["none", "jet", "hot", "inferno", "magma", "plasma", "rainbow", "turbo", "viridis"]


@dataclass(frozen=True)
class CameraConfig:
    topic: str = setting("", "Its Image or CompressedImage topic. Empty: `<camera>/image_raw`.")
    polarity: Literal["white_hot", "black_hot"] = setting("white_hot", "Which end of the scale is hot.")
    palette: Palette = setting("none", "The false-colour palette to undo in colour images.")
    time_offset: float = setting(0.0, "Seconds added to its stamps.", -4e9, 4e9)
    crop: tuple[int, ...] = setting((), "Pixels to leave out at the [top, bottom, left, right], such as telemetry.")
    ignore: str = setting("", "A picture of the frame's size, white where nothing is to be reported.")
    homography: tuple[float, ...] = setting((), "Its pixels to the first camera's: 9 numbers, row by row.")
    calibration: str = setting("", "A ROS calibration file or Kalibr camchain. Empty: its `camera_info` topic.")
    hfov_deg: float = setting(0.0, "Horizontal field of view, for a camera with no calibration. 0: unknown.", 0, 179)
    position: tuple[float, ...] = setting((), "Its optical frame's [x, y, z] in the rig, in m. Empty: `/tf_static`.")
    orientation: tuple[float, ...] = setting((), "Its optical frame's rotation in the rig, as [x, y, z, w].")

    def __post_init__(self) -> None:
        for name, count in (("crop", 4), ("homography", 9), ("position", 3), ("orientation", 4)):
            if len(values := getattr(self, name)) not in (0, count):
                raise ValueError(f"{name} needs {count} numbers, got {len(values)}")
        if min(self.crop, default=0) < 0:
            raise ValueError("crop cannot be negative")
        if self.homography and np.linalg.matrix_rank(np.reshape(self.homography, (3, 3))) < 3:
            raise ValueError("homography has no inverse")
        if self.orientation and not math.isclose(math.hypot(*self.orientation), 1, abs_tol=0.02):
            raise ValueError("orientation must be a unit quaternion [x, y, z, w]")


@dataclass(frozen=True)
class DetectionConfig:
    threshold: float = setting(0.0, "The score that a target needs. 0: the model's own.", 0, 1)
    max_windows: int = setting(128, "Refiner windows a picture, hottest first. Reaching it is reported.", 1, 4096)


@dataclass(frozen=True)
class SyncConfig:
    max_wait: float = setting(0.1, "Seconds that a live set waits for a late camera.", 0.001, 10)


@dataclass(frozen=True)
class FusionConfig:
    mode: Literal["auto", "pixel", "views"] = setting("auto", "How cameras combine. `auto` picks from the geometry.")
    min_votes: int = setting(2, "Cameras that must support a target, at most those that can see it.", 1, MAX_CAMERAS)
    parallax_px: float = setting(24.0, "How far apart aligned cameras may show one small target.", 0, 256)


@dataclass(frozen=True)
class GeometryConfig:
    rig_frame: str = setting("", "The TF frame that camera poses are given in. Empty: found from `/tf_static`.")
    output_frame: str = setting("", "The TF frame of bearings and positions, at the image's stamp. Empty: the rig's.")
    position_error: float = setting(0.05, "Standard deviation of the cameras' positions, in m.", 0, 100)
    orientation_error_deg: float = setting(0.05, "Standard deviation of the cameras' orientations.", 0, 10)
    focal_scales: tuple[float, ...] = setting((), "A factor on each camera's focal length, as `calibrate` fits it.")


@dataclass(frozen=True)
class TrackingConfig:
    confirm_time: float = setting(0.06, "Seconds of clear sightings before a track gets its id.", 0, 10)
    coast_time: float = setting(2.0, "Seconds that an established track lasts unseen.", 0, 60)
    max_speed: float = setting(1200.0, "The fastest new target to follow, in pixels a second.", 1, 1e5)


@dataclass(frozen=True)
class Config:
    """Made by `load` or `from_dict`, which check it. `Config()` has the defaults."""

    cameras: tuple[str, ...] = setting((), "The cameras' names. Each has a section of that name.")
    model: str = setting("fast", "A shipped bundle, or a bundle's folder.")
    backend: BackendName = setting("auto", "The inference runtime.")
    threads: int = setting(0, "CPU threads for inference. 0: one a core, up to 4.", 0, 256)
    reliability: Literal["auto", "best_effort", "reliable"] = setting(
        "auto", "The node's image QoS. `auto` is sensor data, made reliable where the publisher offers that."
    )
    autostart: bool = setting(True, "Whether the node configures and activates itself.")
    detection: DetectionConfig = field(default_factory=DetectionConfig)
    sync: SyncConfig = field(default_factory=SyncConfig)
    fusion: FusionConfig = field(default_factory=FusionConfig)
    geometry: GeometryConfig = field(default_factory=GeometryConfig)
    tracking: TrackingConfig = field(default_factory=TrackingConfig)
    per_camera: dict[str, CameraConfig] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(self.cameras) > MAX_CAMERAS:
            raise ValueError(f"cameras: {len(self.cameras)} is past the limit of {MAX_CAMERAS}")
        for name in self.cameras:
            if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name):
                raise ValueError(
                    f"cameras: '{name}' cannot be part of a topic; use a letter, then letters, digits or _"
                )
            if name in RESERVED:
                raise ValueError(f"cameras: '{name}' is the name of a setting; call the camera something else")
            if self.cameras.count(name) > 1:
                raise ValueError(f"cameras: '{name}' is listed twice")

    def camera(self, name: str) -> CameraConfig:
        return self.per_camera.get(name) or CameraConfig()

    def topic(self, name: str) -> str:
        return self.camera(name).topic or f"{name}/image_raw"

    def without_geometry(self) -> "Config":
        """The same cameras as independent ones."""
        bare = {
            name: replace(camera, homography=(), calibration="", hfov_deg=0.0, position=(), orientation=())
            for name, camera in self.per_camera.items()
        }
        return replace(self, per_camera=bare, geometry=GeometryConfig())

    @classmethod
    def load(cls, path: str | Path) -> "Config":
        """Reads a ROS 2 parameter file. Paths in it are relative to its folder."""
        return cls.from_dict(read_parameters(Path(path)), path)

    @classmethod
    def from_dict(cls, parameters: Mapping[str, Any], where: object = "config") -> "Config":
        """Takes what stands under `ros__parameters`, nested or with dotted keys."""
        data = nest(parameters, where)
        for key in ROS_OWN:
            data.pop(key, None)
        names = parse(cls, {"cameras": data.get("cameras", ())}, where).cameras
        sections = {name: parse(CameraConfig, data.pop(name), where, name) for name in names if name in data}
        camera_keys = {each.name for each in fields(CameraConfig)}
        for key, value in data.items():
            if key == "per_camera" or (key not in RESERVED and isinstance(value, dict) and camera_keys & set(value)):
                raise InputError(f"{where}: {key}: this camera is not listed in `cameras` ({', '.join(names)})")
        config = parse(cls, data, where)
        config.per_camera.update(sections)
        return config


ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")
RESERVED = {*(each.name for each in fields(Config)), *ROS_OWN, "config", "fused", "inference"}
