"""ROS's standard messages, made and serialised without ROS."""

from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_typestore

from ir_perception.frames import SECOND, Frame
from ir_perception.geometry import Lens, Pose

STORE = get_typestore(Stores.ROS2_HUMBLE)


def serialised(message: Any) -> bytes:
    """rclpy publishes these bytes as it would its own message."""
    return bytes(STORE.serialize_cdr(message, message.__msgtype__))


def mono16(frame: Frame) -> Any:
    (height, width), data = frame.pixels.shape, frame.pixels.astype("<u2").view(np.uint8).ravel()
    header = _header(frame.stamp_ns, frame.frame_id)
    return _make("sensor_msgs/msg/Image", header, height, width, "mono16", 0, 2 * width, data)


def camera_info(lens: Lens, frame: Frame) -> Any:
    """The CameraInfo that goes with a frame."""
    return _make(
        "sensor_msgs/msg/CameraInfo",
        _header(frame.stamp_ns, frame.frame_id),
        lens.height,
        lens.width,
        "plumb_bob",
        np.array(lens.distortion, float),
        lens.matrix.ravel(),
        np.eye(3).ravel(),
        (lens.matrix @ np.eye(3, 4)).ravel(),
        0,
        0,
        _make("sensor_msgs/msg/RegionOfInterest", 0, 0, 0, 0, False),
    )


def transform(parent: str, child: str, pose: Pose, stamp_ns: int = 0) -> Any:
    """A TFMessage that holds one transform."""
    moved = _make(
        "geometry_msgs/msg/Transform",
        _make("geometry_msgs/msg/Vector3", *pose.translation.tolist()),
        _make("geometry_msgs/msg/Quaternion", *pose.quaternion),
    )
    stamped = _make("geometry_msgs/msg/TransformStamped", _header(stamp_ns, parent), child, moved)
    return _make("tf2_msgs/msg/TFMessage", [stamped])


def _header(stamp_ns: int, frame_id: str) -> Any:
    return _make("std_msgs/msg/Header", _make("builtin_interfaces/msg/Time", *divmod(stamp_ns, SECOND)), frame_id)


def _make(kind: str, *values: Any) -> Any:
    return STORE.types[kind](*values)
