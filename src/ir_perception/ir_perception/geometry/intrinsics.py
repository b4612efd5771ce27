"""Makes a lens from the numbers in a calibration or a CameraInfo. What is wrong with them raises ValueError."""

from typing import Any

import numpy as np

from ir_perception.arrays import Array
from ir_perception.geometry.lens import Lens

FISHEYE = ("equidistant", "fisheye", "equi", "kannala_brandt")
PINHOLE = ("plumb_bob", "rational_polynomial", "radtan", "none", "")


def numbers(value: Any, name: str, count: int | None = None) -> Array:
    """A list, a list of rows or ROS's {rows, cols, data} as a flat array."""
    value = value.get("data") if isinstance(value, dict) else value
    if value is None:
        raise ValueError(f"{name} is missing")
    try:
        rows = [row if isinstance(row, list) else [row] for row in value] if not isinstance(value, str) else [[value]]
        flat = np.array([float(each) for row in rows[:64] for each in row[:64]])
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must be a list of numbers in square brackets") from None
    if not np.isfinite(flat).all():
        raise ValueError(f"{name} holds something that is not a finite number")
    if count is not None and len(flat) != count:
        raise ValueError(f"{name} needs {count} numbers, got {len(flat)}")
    return flat


def make_lens(size: Any, matrix: Array, model: Any = "", distortion: Any = (), xi: float = 0.0) -> Lens:
    """`size` is [width, height], and `matrix` has three rows."""
    width, height = numbers(size, "the image size", 2)
    if not (0 <= width < 1 << 16 and 0 <= height < 1 << 16):
        raise ValueError(f"the image size {width:g}x{height:g} is impossible")
    if matrix[0, 0] <= 0 or matrix[1, 1] <= 0:
        raise ValueError("the focal length is not above 0, which marks an uncalibrated camera")
    if matrix[2, :2].any():
        raise ValueError("the camera matrix must be [fx, 0, cx, 0, fy, cy, 0, 0, 1], row by row")
    model, terms = str(model or "").strip().lower(), numbers(distortion, "the list of distortion coefficients")
    fisheye = model in FISHEYE
    if not fisheye and model not in PINHOLE and (terms.any() or model == "fov"):
        raise ValueError(f"the distortion model '{model}' is not plumb_bob, rational_polynomial, equidistant or radtan")
    if not model and len(terms) == 4 and terms.any():
        raise ValueError("distortion_model is missing, and 4 coefficients may be plumb_bob or equidistant")
    if terms[(most := 4 if fisheye else 8) :].any():
        raise ValueError(f"only the first {most} distortion coefficients of {model or 'a lens'} may be other than 0")
    fx, fy, cx, cy = matrix[[0, 1, 0, 1], [0, 1, 2, 2]].tolist()
    return Lens(int(width), int(height), fx, fy, cx, cy, tuple(terms[:most].tolist()), fisheye, xi)


def info_values(message: Any) -> tuple[Any, ...]:
    """What matters in a CameraInfo of ROS 1 or 2, in a form that is quick to compare."""
    k, d, p = (
        np.asarray(getattr(message, name if hasattr(message, name) else name.upper()), float).tobytes()
        for name in "kdp"
    )
    roi = message.roi
    return (
        (message.width, message.height),
        (k, d, p),
        message.distortion_model,
        (message.binning_x or 1, message.binning_y or 1),
        (roi.x_offset, roi.y_offset, roi.width, roi.height),
    )


def info_lens(values: tuple[Any, ...], rectified: bool) -> Lens:
    """The lens of the published images, from `info_values`, with binning and ROI applied (REP 104)."""
    size, arrays, model, binning, roi = values
    k, d, p = map(np.frombuffer, arrays)
    lens = make_lens(size, numbers(k, "K", 9).reshape(3, 3), model, d)
    if rectified:
        lens = make_lens(size, numbers(p, "P", 12).reshape(3, 4))
    if roi[2] and roi[3]:
        lens = lens.window(*map(int, roi))
    return lens.scaled(1 / int(binning[0]), 1 / int(binning[1]))


def fitted(lens: Lens, width: int, height: int, crop: tuple[int, ...]) -> tuple[Lens, bool]:
    """The lens for frames of this size, and whether it had to be scaled."""
    top, bottom, left, right = crop or (0, 0, 0, 0)
    if (lens.width, lens.height) in ((width, height), (0, 0)):
        return lens.window(0, 0, width, height), False
    if (lens.width, lens.height) == (width - left - right, height - top - bottom):
        return lens.window(-left, -top, width, height), False
    if lens.width and abs(lens.height * width / lens.width - height) < 1:
        return lens.scaled(width / lens.width, height / lens.height), True
    raise ValueError(f"it is for {lens.width}x{lens.height}, but the frames are {width}x{height}")
