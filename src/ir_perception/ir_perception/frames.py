"""What goes into the pipeline."""

from dataclasses import dataclass
from typing import Any

from ir_perception.arrays import Array
from ir_perception.errors import InputError

SECOND = 1_000_000_000  # in the nanoseconds of stamps
DEFAULT_PERIOD = SECOND // 30  # between frames, where nothing says otherwise
MAX_SIDE = 4096


@dataclass(frozen=True, eq=False)
class Frame:
    """One image from one camera."""

    camera: str
    stamp_ns: int
    pixels: Array  # (H, W) of any number type, or (H, W, 3 or 4) in OpenCV's BGR order; never written to
    frame_id: str = ""  # its optical frame in TF
    name: str = ""  # the stem of the file that it came from
    number: int | None = None  # its place in its video or folder, from 0
    source_stamp_ns: int | None = None  # the stamp as the camera gave it, where `stamp_ns` is a corrected one


def stamp_of(message: Any) -> int:
    """The stamp of any ROS message with a header, in nanoseconds."""
    return message.header.stamp.sec * SECOND + message.header.stamp.nanosec


def check_size(width: int, height: int) -> None:
    if not (2 <= width <= MAX_SIDE and 2 <= height <= MAX_SIDE):
        raise InputError(f"the image is {width}x{height}; each side must be 2 to {MAX_SIDE} pixels")
