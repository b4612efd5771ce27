"""All that is known of the cameras' geometry, gathered from files and messages as they come."""

import logging
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ir_perception.arrays import Array
from ir_perception.config import Config
from ir_perception.errors import InputError
from ir_perception.geometry.calibration_files import Calibration, is_rectified, read_calibration
from ir_perception.geometry.intrinsics import fitted, info_lens, info_values
from ir_perception.geometry.layout import Layout, choose_layout
from ir_perception.geometry.lens import Lens
from ir_perception.geometry.mapping import Homography, Mapping, Turn
from ir_perception.geometry.output import Output
from ir_perception.geometry.placement import is_optical, place
from ir_perception.geometry.pose import Pose, unit
from ir_perception.geometry.transforms import Transforms

log = logging.getLogger(__name__)

PATIENCE = 10  # frames a camera that camera_info and /tf_static get to arrive in, before their absence is told
MAX_WARNINGS = 256


class Rig:
    """One caller at a time."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.version = 0  # rises whenever the layout, a mapping, a lens or a pose changes
        self.advises = True  # whether it says how to calibrate cameras that it cannot fuse
        self._files = _read_files(config)
        self._homographies = _homographies(config)
        self._zooms = _zooms(config)
        self._transforms = Transforms()
        self._seen: dict[str, tuple[int, int, str]] = {}
        self._infos: dict[str, tuple[str, tuple[Any, ...]]] = {}
        self._said: set[str] = set()
        self._waited = 0
        self._state: object = None
        self._update()

    def observe(self, camera: str, width: int, height: int, frame_id: str = "") -> None:
        """Notes a frame's size, before any crop, and its TF frame."""
        self._waited += 1 if frame_id else PATIENCE * len(self.config.cameras)
        if self._seen.get(camera) != (width, height, frame_id):
            self._seen[camera] = (width, height, frame_id)
            self._update()

    def set_camera_info(self, camera: str, message: Any) -> None:
        info = (message.header.frame_id, info_values(message))
        if self._infos.get(camera) != info:
            self._infos[camera] = info
            self._update()

    def add_transforms(self, message: Any, static: bool) -> None:
        geometry = self.config.geometry
        if (static or geometry.output_frame or geometry.rig_frame) and self._transforms.add(message, static):
            self._update()

    def lens(self, camera: str) -> Lens | None:
        return self._lenses.get(camera)

    def pose(self, camera: str) -> Pose | None:
        """The camera's optical frame in the rig's."""
        return self._placement.poses.get(camera)

    @property
    def frame_id(self) -> str:
        """The name of the rig's frame."""
        return self._placement.frame_id

    def layout(self) -> Layout:
        if self.advises and self._advice and self._waited >= PATIENCE * len(self.config.cameras):
            self._warn(self._advice, "advice")
        return self._layout

    def mapping(self, camera: str) -> Mapping:
        """Between its pixels and those of its group's first camera: for `aligned`, or `wide` by homographies."""
        if self.by_homography:
            return self._homographies[camera]
        (lens, pose), (reference, base) = self._placed[camera], self._placed[self._layout.aligned[0]]
        return Homography(np.eye(3)) if pose is base else Turn(lens, reference, base.rotation.T @ pose.rotation)

    def bearings(self, targets: Sequence[dict[str, tuple[float, float]]]) -> list[Array | None]:
        """For each target, the mean of its views' unit rays in the rig's frame, or None if no view has one."""
        total = np.zeros((len(targets), 3))
        for camera in self.config.cameras if self._placed else ():
            rows = [row for row, views in enumerate(targets) if camera in views]
            if rows and (rays := self._rays(camera, np.array([targets[row][camera] for row in rows]))) is not None:
                total[rows] += np.where(np.isnan(rays), 0, rays)
        return [None if math.isnan(bearing[0]) else bearing for bearing in unit(total)]

    def output(self, stamp_ns: int) -> Output:
        """Into `geometry.output_frame` at that time. Where TF cannot say, the rig's own frame under its own name."""
        geometry = self.config.geometry
        wanted = (geometry.output_frame or geometry.rig_frame).lstrip("/")
        if wanted in ("", self.frame_id):
            return self._own
        routes = [(self._frames[name], pose) for name, pose in self._placement.poses.items() if name in self._frames]
        for frame, pose in [(self.frame_id, Pose()), *routes]:
            if found := self._transforms.lookup(wanted, frame, stamp_ns):
                found = found @ pose.inverse()
                return Output(wanted, found.rotation, found.translation, is_optical(wanted, self._frames))
        if self._placed:
            self._warn(
                f"TF does not lead from '{self.frame_id}' to '{wanted}' at the images' stamps; "
                f"while that lasts, bearings and positions are in '{self.frame_id}'"
            )
        return self._own

    def _rays(self, camera: str, points: Array) -> Array | None:
        linked = self._homographies if self.by_homography else {}
        if camera in linked and (other := next((name for name in linked if name in self._placed), None)):
            camera, points = other, linked[other].from_reference(linked[camera].to_reference(points))
        if camera not in self._placed:
            return None
        lens, pose = self._placed[camera]
        return lens.rays(points) @ pose.rotation.T

    def _update(self) -> None:
        cameras = self.config.cameras
        self._lenses = {name: lens.zoomed(self._zooms[name]) for name in cameras if (lens := self._find_lens(name))}
        named = {name: self._seen.get(name, (0, 0, ""))[2] or self._infos.get(name, ("",))[0] for name in cameras}
        self._frames = {name: frame.lstrip("/") for name, frame in named.items() if frame}
        first = next(iter(self._lenses), cameras[0])
        self._placement = placement = place(self.config, self._files, self._frames, self._transforms, first, self._warn)
        self._placed = {name: (self._lenses[name], pose) for name, pose in placement.poses.items() if self.lens(name)}
        self._own = Output(placement.frame_id, np.eye(3), np.zeros(3), placement.optical)
        self._layout, self.by_homography = choose_layout(
            self.config.fusion.mode, tuple(self._homographies), self._placed
        )
        alone = [name for name in cameras if name not in (*self._layout.aligned, *self._layout.wide)]
        self._advice = (
            f"{', '.join(alone)}: reported independently, for want of a homography, or of a lens with a position and "
            "an orientation. To fuse the cameras, run `ir-perception calibrate RECORDING --out rig.yaml`"
            if alone and len(cameras) > 1
            else ""
        )
        poses = {name: (pose.rotation.tobytes(), pose.translation.tobytes()) for name, pose in placement.poses.items()}
        if (state := (self._layout, self._lenses, poses)) != self._state:
            self._state, self.version = state, self.version + 1

    def _find_lens(self, name: str) -> Lens | None:
        camera, size = self.config.camera(name), self._seen.get(name, ())[:2]
        source = self._files[name].path if name in self._files else "camera_info"
        try:
            if name in self._files or name in self._infos:
                rectified = is_rectified(self.config.topic(name))
                lens = self._files[name].lens if name in self._files else info_lens(self._infos[name][1], rectified)
                if not size:
                    return lens
                resized, scaled = fitted(lens, *size, camera.crop)
                if scaled:
                    self._warn(f"{name}: {source} is for {lens.width}x{lens.height}; scaled to {size[0]}x{size[1]}")
                return resized
        except ValueError as error:
            instead = "hfov_deg is used instead" if camera.hfov_deg else "the camera goes on without a lens"
            self._warn(f"{name}: {source}: {error}; {instead}")
        if not (size and camera.hfov_deg):
            return None
        (width, height), (top, bottom, left, right) = size, camera.crop or (0, 0, 0, 0)
        lens = Lens.from_hfov(width - left - right, height - top - bottom, camera.hfov_deg)
        return lens.window(-left, -top, width, height) if lens.fx > 0 else None

    def _warn(self, text: str, key: str = "") -> None:
        if (key or text) not in self._said and len(self._said) < MAX_WARNINGS:
            self._said.add(key or text)
            log.warning(text)


def _read_files(config: Config) -> dict[str, Calibration]:
    files: dict[str, Calibration] = {}
    for name in config.cameras:
        if source := config.camera(name).calibration:
            own = read_calibration(source, name, config.topic(name))
            for other, each in files.items():
                if own.pose and (each.path, each.entry) == (own.path, own.entry):
                    raise InputError(f"{own.path}: {own.entry} would be both camera '{other}' and camera '{name}'")
            files[name] = own
    return files


def _zooms(config: Config) -> dict[str, float]:
    scales = config.geometry.focal_scales or (1.0,) * len(config.cameras)
    if len(scales) != len(config.cameras) or not all(0.5 <= scale <= 2 for scale in scales):
        raise InputError(f"geometry.focal_scales needs a number from 0.5 to 2 for each of {', '.join(config.cameras)}")
    return dict(zip(config.cameras, scales, strict=True))


def _homographies(config: Config) -> dict[str, Homography]:
    """For the first camera and those that have one, or for none if no other has."""
    first, *others = config.cameras
    given = {name: np.reshape(numbers, (3, 3)) for name in others if (numbers := config.camera(name).homography)}
    base = np.linalg.inv(np.reshape(config.camera(first).homography or np.eye(3), (3, 3)))
    linked = {name: Homography(base @ matrix) for name, matrix in given.items()}
    return {first: Homography(np.eye(3)), **linked} if linked else {}
