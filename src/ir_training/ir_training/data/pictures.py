"""Reads pictures and masks."""

from functools import cache
from pathlib import Path

import numpy as np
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
    """The pixels as the pipeline would give them to the segmenter."""
    return _camera(name).prepare(Frame(name, 0, pixels)).pixels


def read_picture(path: Path) -> Array:
    return grey(_decoded(path), path.parent.name)


def read_mask(path: Path) -> Array:
    """1 on targets, from a mask of 0/1, 0/255, 16 bits, class numbers or colours."""
    mask = _decoded(path)
    if mask.ndim == 3:
        mask = mask.max(2)
    # Small values are class or instance numbers. Otherwise grey is a soft edge or JPEG ripple.
    marked = mask > (0 if mask.max() < 64 and path.suffix.lower() not in (".jpg", ".jpeg") else mask.max() / 2)
    if marked.mean() > 0.5:
        raise InputError(f"{path}: more than half of the mask is marked; targets must be white on black")
    return marked.astype(np.uint8)


def size_of(path: Path) -> tuple[int, int]:
    """Width and height, from the header alone."""
    try:
        with Image.open(path) as image:
            return image.size
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: not an image that can be read") from error


def _decoded(path: Path) -> Array:
    try:
        return decode_file(path.read_bytes())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
