"""A result as markers for rviz: frusta, bearing rays, positions with their uncertainty, trails and labels."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from ir_perception.arrays import Array
from ir_perception.drawing import pen
from ir_perception.drawing.trails import Trails
from ir_perception.geometry import Pose, Rig
from ir_perception.ros import messages
from ir_perception.ros.conversion import POINT, VECTOR
from ir_perception.targets import Result, Target

SIGMAS = 2  # of the uncertainty that is drawn
TRAIL_POINTS = 16
LINE, DOT, TEXT, FRUSTUM = 0.002, 0.012, 0.03, 0.15  # as shares of the distance that is looked at
EDGES = [0, 1, 0, 2, 0, 3, 0, 4, 1, 2, 2, 3, 3, 4, 4, 1]  # of a pyramid whose apex is point 0


class Markers:
    """`reach` is the length in m of a ray to a target whose range is unknown. Markers end after `lifetime` seconds."""

    def __init__(self, rig: Rig, trails: Trails, reach: float, lifetime: int) -> None:
        self._rig, self._trails, self._reach, self._lifetime = rig, trails, reach, Duration(sec=lifetime)

    def of(self, result: Result | None) -> MarkerArray:
        """Each array begins by deleting all, so no marker outlasts its target even if a message is lost."""
        markers = [Marker(action=Marker.DELETEALL)]
        if result is not None and result.frame_id:
            cameras = self._rig_in(result)
            markers += self._frusta(cameras)
            middle = np.mean([pose.translation for pose in cameras.values()] or [np.zeros(3)], 0)
            for number, target in enumerate((*result.targets, *result.coasting), 1):
                for marker in self._target(target, cameras, middle, result.stamp_ns):
                    marker.id = -number if target.track is None else target.track % 2**31
                    markers.append(marker)
            stamped = messages.header(result.stamp_ns, result.frame_id)
            for marker in markers:
                marker.header, marker.lifetime = stamped, self._lifetime
        return MarkerArray(markers=markers)

    def _rig_in(self, result: Result) -> dict[str, Pose]:
        output = self._rig.output(result.stamp_ns)
        poses = {name: self._rig.pose(name) for name in self._rig.config.cameras if output.frame_id == result.frame_id}
        return {name: Pose(output.rotation, output.translation) @ pose for name, pose in poses.items() if pose}

    def _frusta(self, cameras: dict[str, Pose]) -> Iterator[Marker]:
        for number, (name, pose) in enumerate(cameras.items()):
            if (lens := self._rig.lens(name)) and lens.width:
                corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (lens.width - 1.0, lens.height - 1.0)
                points = np.vstack([np.zeros(3), lens.rays(corners) * FRUSTUM * self._reach])[EDGES]
                lines = (points @ pose.rotation.T + pose.translation).reshape(-1, 2, 3)
                marker = self._lines("cameras", lines[np.isfinite(lines).all((1, 2))], pen.FAINT, 0.5)
                marker.id = number
                yield marker

    def _target(self, target: Target, cameras: dict[str, Pose], middle: Array, stamp_ns: int) -> Iterator[Marker]:
        colour, alpha = pen.colour_of(target), 1.0 if target.votes else 0.4
        if target.position:
            end = np.array(target.position)
            starts = [cameras[view.camera].translation for view in target.views if view.camera in cameras] or [middle]
        elif target.bearing:
            end, starts = middle + self._reach * np.array(target.bearing), [middle]
        else:
            return
        size = max(math.dist(end, middle), 1e-3)
        yield self._lines("rays", np.array([(start, end) for start in starts]), colour, 0.6 * alpha)
        if target.position:
            yield _marker("positions", Marker.SPHERE, colour, alpha, (DOT * size,) * 3, Pose(translation=end))
        if target.position and target.covariance:
            variances, axes = np.linalg.eigh(np.reshape(target.covariance, (3, 3)))
            widths = 2 * SIGMAS * np.sqrt(variances.clip(1e-6))
            pose = Pose(axes * np.sign(np.linalg.det(axes)), end)
            yield _marker("uncertainty", Marker.SPHERE, colour, 0.3 * alpha, tuple(widths.tolist()), pose)
        if target.position:
            trail = self._trails.in_space(target, stamp_ns)
        else:
            trail = middle + self._reach * self._trails.bearings(target, stamp_ns)
        if len(trail) > 1:
            trail = trail[np.linspace(0, len(trail) - 1, min(len(trail), TRAIL_POINTS)).round().astype(int)]
            yield self._lines("trails", trail, colour, alpha, Marker.LINE_STRIP)
        if target.track is not None:
            beyond = Pose(translation=middle + (end - middle) * (1 + 2 * TEXT))
            label = _marker("labels", Marker.TEXT_VIEW_FACING, colour, alpha, (0.0, 0.0, TEXT * size), beyond)
            label.text = f"{pen.name_of(target)}\n{target.label}" + f"\n{size:.0f}m" * bool(target.position)
            yield label

    def _lines(self, name: str, points: Array, colour: pen.Colour, alpha: float, kind: int = Marker.LINE_LIST) -> Any:
        marker = _marker(name, kind, colour, alpha, (LINE * self._reach, 0.0, 0.0), Pose())
        marker.points = [messages.xyz(POINT, point) for point in points.reshape(-1, 3).tolist()]
        return marker


def _marker(name: str, kind: int, colour: pen.Colour, alpha: float, scale: tuple[float, ...], pose: Pose) -> Marker:
    blue, green, red = (each / 255 for each in colour)
    return Marker(
        ns=name,
        type=kind,
        pose=messages.pose(pose.translation.tolist(), pose.quaternion),
        scale=messages.xyz(VECTOR, scale),
        color=ColorRGBA(r=red, g=green, b=blue, a=alpha),
    )
