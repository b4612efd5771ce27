"""Pixels from sensor_msgs images, at full depth. Messages may be rclpy's or rosbags'."""

from typing import Any, NamedTuple

import numpy as np

from ir_perception.arrays import Array
from ir_perception.errors import InputError
from ir_perception.frames import check_size
from ir_perception.intake.pictures import decode_file

__all__ = ["ENCODINGS", "decode_file", "decode_message"]


class _Layout(NamedTuple):
    dtype: str
    channels: int = 1
    keep: int | slice = 0  # the channel with the luma, or those that give BGR


_BGR, _RGB = slice(0, 3), slice(2, None, -1)
_DEPTHS = {"8U": "u1", "8S": "i1", "16U": "u2", "16S": "i2", "32S": "i4", "32F": "f4", "64F": "f8"}
ENCODINGS = {
    "mono8": _Layout("u1"),
    "mono16": _Layout("u2"),
    **{f"{depth}C1": _Layout(dtype) for depth, dtype in _DEPTHS.items()},
    **{
        f"{order}{bits}": _Layout(f"u{bits // 8}", len(order), _RGB if order[0] == "r" else _BGR)
        for order in ("bgr", "rgb", "bgra", "rgba")
        for bits in (8, 16)
    },
    **{f"{depth}C{n}": _Layout(_DEPTHS[depth], n, _BGR) for depth in ("8U", "16U", "32F") for n in (3, 4)},
    **dict.fromkeys(("yuv422", "uyvy"), _Layout("u1", 2, 1)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), _Layout("u1", 2, 0)),
    **dict.fromkeys(("nv12", "nv21", "nv24"), _Layout("u1")),  # a plane of luma comes first
}
_BY_LOWER_CASE = {name.lower(): layout for name, layout in ENCODINGS.items()}


def decode_message(message: Any) -> Array:
    """An Image or CompressedImage as (H, W), or (H, W, 3) in BGR order. A plain Image is not copied."""
    if hasattr(message, "encoding"):
        return _decode_raw(message)
    return decode_file(message.data)


def _decode_raw(message: Any) -> Array:
    width, height, step, encoding = message.width, message.height, message.step, message.encoding
    layout = _BY_LOWER_CASE.get(encoding.lower())
    if layout is None:
        raise InputError(f"unknown encoding {encoding!r:.40}; accepted: {', '.join(ENCODINGS)}")
    check_size(width, height)
    dtype = np.dtype((">" if message.is_bigendian else "<") + layout.dtype)
    pixel = dtype.itemsize * layout.channels
    if step < width * pixel:
        raise InputError(f"step is {step}, but a row of {width} {encoding} pixels takes {width * pixel} bytes")
    size, expected = len(message.data), step * height
    # Surplus bytes mean a wrong size or encoding, which would garble the picture, except where chroma follows.
    if size < expected or (size >= expected + step and not encoding.lower().startswith("nv")):
        raise InputError(f"expected {expected} bytes for {width}x{height} {encoding} with step {step}, got {size}")
    strides = (step, pixel, dtype.itemsize)
    pixels: Array = np.ndarray((height, width, layout.channels), dtype, message.data, strides=strides)
    return np.require(pixels[..., layout.keep], dtype.newbyteorder("="), ["C", "A"])
