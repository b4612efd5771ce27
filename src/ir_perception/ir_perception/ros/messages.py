"""Our results as ROS messages. rclpy needs Python's own floats in float fields."""

import array
import math
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Vector3
from ir_msgs import msg as ir
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from vision_msgs.msg import (
    Detection2D,
    Detection2DArray,
    Detection3D,
    Detection3DArray,
    ObjectHypothesis,
    ObjectHypothesisWithPose,
)

from ir_perception.arrays import Array
from ir_perception.frames import SECOND, Frame
from ir_perception.targets import Result, Target, Vector

ENCODINGS = {("uint8", 2): "mono8", ("uint16", 2): "mono16", ("float32", 2): "32FC1", ("uint8", 3): "bgr8"}


def header(stamp_ns: int, frame_id: str) -> Header:
    sec, nanosec = divmod(max(stamp_ns, 0), SECOND)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame_id)


def source_header(frame: Frame) -> Header:
    """The header that the camera gave the frame."""
    return header(frame.stamp_ns if frame.source_stamp_ns is None else frame.source_stamp_ns, frame.frame_id)


def image(pixels: Array, stamped: Header) -> Image:
    message = Image(header=stamped, height=pixels.shape[0], width=pixels.shape[1], step=pixels[0].nbytes)
    message.encoding = ENCODINGS[pixels.dtype.name, pixels.ndim]
    data = array.array("B")  # any other type is checked element by element
    data.frombytes(np.ascontiguousarray(pixels).data.cast("B"))
    message.data = data
    return message


def target_array(result: Result) -> ir.TargetArray:
    return ir.TargetArray(
        header=header(result.stamp_ns, result.frame_id),
        index=result.index,
        stamp_ns=result.stamp_ns,
        cameras=result.cameras,
        targets=[_target(target) for target in result.targets],
        coasting=[_target(target) for target in result.coasting],
        outvoted=result.outvoted,
        truncated=result.truncated,
    )


def detections_2d(result: Result, frame: Frame) -> Detection2DArray:
    """Each box is centred on the target's centroid."""
    stamped, detections = source_header(frame), []
    for target in result.targets:
        for view in target.views:
            if view.camera == frame.camera:
                detection = Detection2D(header=stamped, id=_id(target), results=[_hypothesis(target)])
                box = detection.bbox
                box.center.position.x, box.center.position.y = view.x, view.y
                box.size_x, box.size_y = float(view.w), float(view.h)
                detections.append(detection)
    return Detection2DArray(header=stamped, detections=detections)


def detections_3d(result: Result) -> Detection3DArray:
    """The targets that have a position."""
    stamped, detections = header(result.stamp_ns, result.frame_id), []
    for target in result.targets:
        if target.position is not None:
            hypothesis, covariance = _hypothesis(target), np.zeros((6, 6))
            covariance[:3, :3] = np.reshape(target.covariance, (3, 3))
            hypothesis.pose.pose.position = _xyz(Point, target.position)
            hypothesis.pose.covariance = covariance.ravel()
            detection = Detection3D(header=stamped, id=_id(target), results=[hypothesis])
            detection.bbox.center.position = _xyz(Point, target.position)
            detections.append(detection)
    return Detection3DArray(header=stamped, detections=detections)


def _target(target: Target) -> ir.Target:
    return ir.Target(
        track=ir.Target.UNCONFIRMED if target.track is None else target.track,
        score=target.score,
        votes=target.votes,
        label=target.label,
        label_score=target.label_score,
        views=[ir.View(camera=view.camera, x=view.x, y=view.y, w=view.w, h=view.h) for view in target.views],
        bearing=_xyz(Vector3, target.bearing),
        azimuth=math.nan if target.azimuth is None else target.azimuth,
        elevation=math.nan if target.elevation is None else target.elevation,
        position=_xyz(Point, target.position),
        covariance=np.array(target.covariance or (math.nan,) * 9),
        velocity=_xyz(Vector3, target.velocity),
    )


def _hypothesis(target: Target) -> ObjectHypothesisWithPose:
    """The score is that of being a target at all, so a filter by score does not drop the `unknown` ones."""
    return ObjectHypothesisWithPose(hypothesis=ObjectHypothesis(class_id=target.label, score=target.score))


def _id(target: Target) -> str:
    return "" if target.track is None else str(target.track)


def _xyz(kind: Any, vector: Vector | None) -> Any:
    x, y, z = vector or (math.nan,) * 3
    return kind(x=x, y=y, z=z)
