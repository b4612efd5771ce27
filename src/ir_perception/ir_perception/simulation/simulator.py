"""Puts the scene, the targets and the cameras together."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from ir_perception.arrays import Array
from ir_perception.frames import SECOND, Frame
from ir_perception.geometry import Lens, Pose
from ir_perception.geometry.pose import OPTICAL_TO_BODY, rotation_matrix
from ir_perception.simulation.flights import Flights, Platform
from ir_perception.simulation.scenario import Scenario
from ir_perception.simulation.scenes import HORIZON, Footage, Procedural, Scene
from ir_perception.simulation.sensor import Sensor
from ir_perception.simulation.sprites import Sprite, draw

START_NS = 1_700_000_000 * SECOND
RIG_FRAME, WORLD_FRAME = "base_link", "odom"

# One target in one camera: the box's top-left pixel and size, the centroid, and the position in the rig's frame.
Truth = TypedDict(
    "Truth",
    {
        "frame": int,
        "stamp_ns": int,
        "camera": str,
        "x": int,
        "y": int,
        "w": int,
        "h": int,
        "class": str,
        "track": int,
        "centroid_x": float,
        "centroid_y": float,
        "position_x": float,
        "position_y": float,
        "position_z": float,
    },
)


class Simulator:
    """The same scenario gives the same frames, in whatever order they are asked for. One caller at a time."""

    def __init__(self, scenario: Scenario | None = None) -> None:
        self.scenario = scenario = scenario or Scenario()
        scenery, flights, platform, mounts, noise = (np.random.default_rng([scenario.seed, k]) for k in range(5))
        width, height, focal = scenario.width, scenario.height, scenario.focal_px
        self._scene: Scene = (
            Footage(Path(scenario.scene), (width, height)) if scenario.scene else Procedural(scenario, scenery)
        )
        self.contrast = _plain_contrast(self._scene) if scenario.contrast is None else scenario.contrast
        self._flights, self.platform = Flights(scenario, flights), Platform(scenario, platform)
        self._aim = rotation_matrix([0, -math.atan(HORIZON * height / focal), 0]) @ OPTICAL_TO_BODY
        lens = Lens(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)
        margin = self._scene.margin
        self._to_scene = lens.window(-margin, -margin, 0, 0).matrix @ self._aim.T
        lens = replace(lens, distortion=(scenario.distortion, scenario.distortion**2 / 2, 0, 0, 0))
        self.sensors: dict[str, Sensor] = {}
        for number, name in enumerate(scenario.names):
            error = mounts.uniform(-1, 1, 3) * scenario.misalignment / focal * (number > 0)
            position = np.array([0, scenario.spacing * ((scenario.cameras - 1) / 2 - number), 0])
            pose = Pose(self._aim @ rotation_matrix(error), position)
            self.sensors[name] = Sensor(scenario, number, lens, pose, np.random.default_rng([scenario.seed, 5, number]))
        # Drawing a frame's noise takes milliseconds; the sum of two random stretches of a store is as good.
        self._noise = noise.standard_normal(3 * width * height, np.float32)

    def parameters(self) -> dict[str, Any]:
        """The config of the rig as it was built, for `Config.from_dict`. Distortion is only in `camera_info`."""
        scenario, first = self.scenario, next(iter(self.sensors.values()))
        parameters: dict[str, Any] = {"cameras": list(self.sensors), "geometry": {"rig_frame": RIG_FRAME}}
        by_homography = scenario.rig == "aligned" and not scenario.distortion
        for name, sensor in self.sensors.items():
            own = parameters[name] = dict[str, Any](topic=f"{name}/image_raw")
            own["hfov_deg"] = math.degrees(2 * math.atan(scenario.width / 2 / scenario.focal_px))
            if by_homography:
                turn = first.pose.rotation.T @ sensor.pose.rotation
                matrix = first.lens.matrix @ turn @ np.linalg.inv(sensor.lens.matrix)
                own["homography"] = ((matrix / matrix[2, 2]).round(12) + 0).ravel().tolist()
            if sensor is first or not by_homography:
                own["position"], own["orientation"] = sensor.pose.translation.tolist(), list(sensor.pose.quaternion)
        return parameters

    def render(self, index: int) -> tuple[list[Frame], list[Truth]]:
        """A set of frames, less those of dead cameras, and the targets that each live picture shows."""
        frames, truth, now = [], [], index / self.scenario.rate
        flights: dict[float, tuple[Array, list[Sprite]]] = {}
        for number, (name, sensor) in enumerate(self.sensors.items()):
            active = [each for each in self.scenario.faults if each.camera == name and each.start <= now < each.end]
            faults: dict[str, float] = {each.kind: each.strength for each in active}
            if "dead" in faults:
                continue
            frozen = [math.floor(each.start * self.scenario.rate) for each in active if each.kind == "frozen"]
            shown = max(min([index, *frozen]), 0)
            time = sensor.time(shown)
            if time not in flights:
                flights[time] = self._flights.at(time)
            pixels, rows = self._expose(number, sensor, shown, faults, *flights[time])
            late = np.random.default_rng([self.scenario.seed, 7, number, index]).normal() if self.scenario.jitter else 0
            stamp = START_NS + round((sensor.time(index) + late * self.scenario.jitter) * SECOND)
            frames.append(Frame(name, stamp, pixels, f"{name}_optical_frame"))
            for row in [] if frozen else rows:
                row["stamp_ns"] = stamp
                truth.append(row)
        return frames, truth

    def _expose(
        self, number: int, sensor: Sensor, index: int, faults: dict[str, float], places: Array, looks: list[Sprite]
    ) -> tuple[Array, list[Truth]]:
        scenario, lens, time, rotation = self.scenario, sensor.lens, sensor.time(index), sensor.pose.rotation
        if "knocked" in faults:
            rotation = rotation @ rotation_matrix(np.array([0.8, 0.6, 0]) * faults["knocked"] / lens.focal)
        platform = self.platform.rotation(time)
        picture = sensor.background(self._scene, index, self._to_scene @ platform @ rotation)
        positions = places @ self._aim.T @ platform
        pixels = lens.project((positions - sensor.pose.translation) @ rotation)
        shows = lens.contains(pixels) & (pixels[:, 0] + 0.5 >= faults.get("occluded", 0) * lens.width)
        rows: list[Truth] = []
        for track, ((x, y), position, look) in enumerate(zip(pixels.tolist(), positions.tolist(), looks, strict=True)):
            if math.isfinite(x):
                draw(picture, look, x, y, self.contrast)
            if shows[track]:
                left, top, right, bottom = (round(a + b) for a, b in zip((x, y, x, y), look.box, strict=True))
                left, top, kind = max(left, 0), max(top, 0), self._flights.kinds[track]
                rows.append(
                    {
                        "frame": index,
                        "stamp_ns": 0,
                        "camera": sensor.name,
                        "x": left,
                        "y": top,
                        "w": min(right + 1, lens.width) - left,
                        "h": min(bottom + 1, lens.height) - top,
                        "class": "unknown" if kind == "point" else kind,
                        "track": track + 1,
                        "centroid_x": round(x, 3),
                        "centroid_y": round(y, 3),
                        "position_x": round(position[0], 3),
                        "position_y": round(position[1], 3),
                        "position_z": round(position[2], 3),
                    }
                )
        sensor.add_artefacts(picture, time, abs(self.contrast))
        starts = np.random.default_rng([scenario.seed, 6, number, index]).choice(2 * picture.size, 2, replace=False)
        first, second = (self._noise[start : start + picture.size].reshape(picture.shape) for start in starts)
        return sensor.read_out(picture, faults, (first, second)), rows


def _plain_contrast(scene: Scene) -> float:
    low, high = np.percentile(scene.picture(0)[::4, ::4], [2, 98])
    return max(200.0, 0.4 * float(high - low))
