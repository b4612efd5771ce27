"""Pixels from image files and compressed images, at full depth. The content decides the format, never the name."""

import io
import re
import warnings
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.errors import InputError
from ir_perception.frames import check_size

TIFF_WIDTH, TIFF_HEIGHT = 256, 257  # tags
NETPBM_SIZE = re.compile(rb"P[1-6]" + rb"(?:\s|#[^\r\n]*[\r\n]){1,999}(\d{1,9})" * 2 + rb"\s")


def decode_file(data: Any) -> Array:
    """The bytes of a PNG, TIFF, JPEG, PGM or other image file, as (H, W) or (H, W, 3) in BGR order."""
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pixels = _decode(data)
    except Image.DecompressionBombError as error:
        raise InputError("the image is far past the size limit") from error
    except InputError:
        raise
    except Exception:  # each format's parser has errors of its own
        pixels = None
    if pixels is None:
        raise InputError(f"its {len(data)} bytes are not a whole image in a known format")
    check_size(*pixels.shape[1::-1])
    return pixels if pixels.ndim == 2 else pixels[..., 0] if pixels.shape[2] < 3 else pixels[..., :3]


def read_picture(path: Path) -> Array:
    try:
        return decode_file(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def read_marks(path: Path) -> Array:
    """True where a mask is marked, be it of 0/1, 0/255, 16 bits, class numbers or colours."""
    mask = read_picture(path)
    mask = mask.max(2) if mask.ndim == 3 else mask
    # Small whole values are class or instance numbers. Otherwise grey is a soft edge or JPEG ripple.
    numbered = mask.dtype.kind in "ui" and mask.max() < 64 and path.suffix.lower() not in (".jpg", ".jpeg")
    return mask > (0 if numbered else mask.max() / 2)


def _decode(data: Any) -> Array | None:
    """Pillow looks first: OpenCV allocates whatever a header claims, and a small file can claim gigabytes."""
    from PIL import Image, TiffImagePlugin

    file = io.BytesIO(data)
    if (head := file.read(8))[:4] in (b"II*\0", b"MM\0*"):  # Pillow reads the tags of kinds that it cannot open
        tags = TiffImagePlugin.ImageFileDirectory_v2(head)
        file.seek(tags.next)
        tags.load(file)
        check_size(tags[TIFF_WIDTH], tags[TIFF_HEIGHT])
    elif size := NETPBM_SIZE.match(file.getvalue()):  # Humble's Pillow cannot open those in text form
        check_size(*map(int, size.groups()))
    else:
        image = Image.open(file)
        check_size(*image.size)
        if image.format == "JPEG":  # OpenCV 4 fills the rest of one that is cut short with grey, and says nothing
            return np.asarray(image) if image.mode == "L" else np.asarray(image.convert("RGB"))[..., ::-1]
        image.verify()
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
