"""Our results as rclpy's messages."""

import array
from importlib import import_module
from typing import Any

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from ir_perception.arrays import Array
from ir_perception.ros.conversion import Converter

ENCODINGS = {("uint8", 2): "mono8", ("uint16", 2): "mono16", ("float32", 2): "32FC1", ("uint8", 3): "bgr8"}


def find_type(name: str) -> Any:
    """The class of a type such as `std_msgs/msg/Header`."""
    module, _, kind = name.replace("/", ".").rpartition(".")
    return getattr(import_module(module), kind)


_converter = Converter(find_type)
header, source_header, pose, xyz = _converter.header, _converter.source_header, _converter.pose, _converter.xyz
target_array, detections_2d, detections_3d = _converter.target_array, _converter.detections_2d, _converter.detections_3d


def image(pixels: Array, stamped: Header) -> Image:
    message = Image(header=stamped, height=pixels.shape[0], width=pixels.shape[1], step=pixels[0].nbytes)
    message.encoding, message.data = ENCODINGS[pixels.dtype.name, pixels.ndim], octets(pixels)
    return message


def octets(values: Array) -> "array.array[int]":
    """For a `uint8[]` field, where any other type is checked element by element."""
    data = array.array("B")
    data.frombytes(np.ascontiguousarray(values).data.cast("B"))
    return data
