"""Reads pictures."""

import copy
from functools import cache
from pathlib import Path

from PIL import Image

from ir_perception.arrays import Array
from ir_perception.camera import Camera
from ir_perception.config import CameraConfig
from ir_perception.errors import InputError
from ir_perception.frames import Frame
from ir_perception.intake.decode import decode_file


@cache
def _camera(name: str) -> Camera:
    """One for each source, so that it gives each warning once."""
    return Camera(name, CameraConfig())


def grey(pixels: Array, name: str) -> Array:
    """The pixels as the pipeline would give them to the segmenter, in a first frame."""
    camera = copy.copy(_camera(name))  # pictures are unrelated and read side by side, so they share only its warnings
    camera.forget()
    return camera.prepare(Frame(name, 0, pixels)).pixels


def read_picture(path: Path) -> Array:
    try:
        return grey(decode_file(path.read_bytes()), path.parent.name)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def size_of(path: Path) -> tuple[int, int]:
    """Width and height, from the header alone."""
    try:
        with Image.open(path) as image:
            return image.size
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: not an image that can be read") from error
