"""Results as messages and back, for rclpy's classes and rosbags' alike. It imports neither.

rosbags needs every field to be given, and rclpy needs Python's own floats in float fields.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from ir_perception.frames import SECOND, Frame
from ir_perception.targets import Result, Target, Vector, View

UNCONFIRMED = -1
POINT, VECTOR = "geometry_msgs/msg/Point", "geometry_msgs/msg/Vector3"
ZERO, UNKNOWN = (0.0,) * 3, (math.nan,) * 3


class Converter:
    """`find` gives the class of a type's name, such as `std_msgs/msg/Header`."""

    def __init__(self, find: Callable[[str], Any]) -> None:
        self._type = cache(find)

    def header(self, stamp_ns: int, frame_id: str) -> Any:
        sec, nanosec = divmod(max(stamp_ns, 0), SECOND)
        stamp = self._type("builtin_interfaces/msg/Time")(sec=sec, nanosec=nanosec)
        return self._type("std_msgs/msg/Header")(stamp=stamp, frame_id=frame_id)

    def source_header(self, frame: Frame) -> Any:
        """The header that the camera gave the frame."""
        return self.header(frame.stamp_ns if frame.source_stamp_ns is None else frame.source_stamp_ns, frame.frame_id)

    def target_array(self, result: Result) -> Any:
        return self._type("ir_msgs/msg/TargetArray")(
            header=self.header(result.stamp_ns, result.frame_id),
            index=result.index,
            stamp_ns=result.stamp_ns,
            cameras=result.cameras,
            targets=[self._target(target) for target in result.targets],
            coasting=[self._target(target) for target in result.coasting],
            outvoted=result.outvoted,
            truncated=result.truncated,
        )

    def detections_2d(self, result: Result, frame: Frame) -> Any:
        """Each box is centred on the target's centroid."""
        stamped, detections = self.source_header(frame), []
        for target in result.targets:
            for view in target.views:
                if view.camera == frame.camera:
                    centre = self._vision("Pose2D", position=self._vision("Point2D", x=view.x, y=view.y), theta=0.0)
                    box = self._vision("BoundingBox2D", center=centre, size_x=float(view.w), size_y=float(view.h))
                    detections.append(self._detection("Detection2D", stamped, target, box, located=False))
        return self._vision("Detection2DArray", header=stamped, detections=detections)

    def detections_3d(self, result: Result) -> Any:
        """The targets that have a position."""
        stamped, detections = self.header(result.stamp_ns, result.frame_id), []
        for target in result.targets:
            if target.position is not None:
                box = self._vision("BoundingBox3D", center=self.pose(target.position), size=self.xyz(VECTOR, ZERO))
                detections.append(self._detection("Detection3D", stamped, target, box, located=True))
        return self._vision("Detection3DArray", header=stamped, detections=detections)

    def pose(self, position: Sequence[float] | None, orientation: Sequence[float] = (0.0, 0.0, 0.0, 1.0)) -> Any:
        x, y, z, w = orientation
        turn = self._type("geometry_msgs/msg/Quaternion")(x=x, y=y, z=z, w=w)
        return self._type("geometry_msgs/msg/Pose")(position=self.xyz(POINT, position or ZERO), orientation=turn)

    def xyz(self, kind: str, vector: Sequence[float] | None) -> Any:
        x, y, z = vector or UNKNOWN
        return self._type(kind)(x=x, y=y, z=z)

    def _target(self, target: Target) -> Any:
        view = self._type("ir_msgs/msg/View")
        return self._type("ir_msgs/msg/Target")(
            track=UNCONFIRMED if target.track is None else target.track,
            score=target.score,
            votes=target.votes,
            label=target.label,
            label_score=target.label_score,
            views=[view(camera=each.camera, x=each.x, y=each.y, w=each.w, h=each.h) for each in target.views],
            bearing=self.xyz(VECTOR, target.bearing),
            azimuth=math.nan if target.azimuth is None else target.azimuth,
            elevation=math.nan if target.elevation is None else target.elevation,
            position=self.xyz(POINT, target.position),
            covariance=np.array(target.covariance or UNKNOWN * 3),
            velocity=self.xyz(VECTOR, target.velocity),
        )

    def _detection(self, kind: str, stamped: Any, target: Target, box: Any, located: bool) -> Any:
        """The score is that of being a target at all, so a filter by score does not drop the `unknown` ones."""
        covariance = np.zeros((6, 6))
        if located:
            covariance[:3, :3] = np.reshape(np.array(target.covariance), (3, 3))
        pose = self._type("geometry_msgs/msg/PoseWithCovariance")(
            pose=self.pose(target.position if located else None), covariance=covariance.ravel()
        )
        hypothesis = self._vision("ObjectHypothesis", class_id=target.label, score=target.score)
        results = [self._vision("ObjectHypothesisWithPose", hypothesis=hypothesis, pose=pose)]
        name = "" if target.track is None else str(target.track)
        return self._vision(kind, header=stamped, id=name, results=results, bbox=box)

    def _vision(self, kind: str, **fields: Any) -> Any:
        return self._type(f"vision_msgs/msg/{kind}")(**fields)


def result_of(message: Any, frames: Sequence[Frame] = ()) -> Result:
    """What a TargetArray says. It holds no pixels, so `frames` are the caller's."""
    return Result(
        index=message.index,
        stamp_ns=message.stamp_ns,
        frames=tuple(frames),
        targets=[_target_of(each) for each in message.targets],
        coasting=[_target_of(each) for each in message.coasting],
        frame_id=message.header.frame_id,
        outvoted=message.outvoted,
        truncated=message.truncated,
    )


def _target_of(message: Any) -> Target:
    return Target(
        track=None if message.track == UNCONFIRMED else message.track,
        score=message.score,
        votes=message.votes,
        label=message.label,
        label_score=message.label_score,
        views=tuple(View(each.camera, each.x, each.y, each.w, each.h) for each in message.views),
        bearing=_vector_of(message.bearing),
        azimuth=None if math.isnan(message.azimuth) else message.azimuth,
        elevation=None if math.isnan(message.elevation) else message.elevation,
        position=_vector_of(message.position),
        covariance=None if math.isnan(message.covariance[0]) else tuple(message.covariance.tolist()),
        velocity=_vector_of(message.velocity),
    )


def _vector_of(message: Any) -> Vector | None:
    return None if math.isnan(message.x) else (message.x, message.y, message.z)
