"""Cuts a target from its picture, in the same way for training and at run time."""

import math

import cv2
import numpy as np

from ir_perception.arrays import Array, rim_of
from ir_perception.blobs import Blob
from ir_perception.classification.spec import CropSpec

LIMIT = 1.5  # of a crop's values, so that hot ground beside a faint target cannot swamp it


def crop(pixels: Array, blob: Blob, spec: CropSpec) -> Array:
    """A float32 square around the target, with the background at 0 and the target's peak at 1.

    Gain, offset and the sign of the contrast drop out, so counts, video and cold targets all look alike.
    """
    cells = resample(pixels, blob, spec)
    rim = np.sort(rim_of(cells))
    cells -= rim[len(rim) // 2]
    scale = spec.side / window(blob, spec)
    rows, columns = (
        slice(max((spec.side - n) // 2, 0), (spec.side + n + 1) // 2)
        for n in (math.ceil(blob.h * scale), math.ceil(blob.w * scale))
    )
    target = cells[rows, columns]
    # The sign is judged against the nearest surroundings: the rim may lie on warm ground.
    around = cells[max(rows.start - 3, 0) : rows.stop + 3, max(columns.start - 3, 0) : columns.stop + 3]
    bright = target.mean() >= around.mean()
    peak = float(target.max() if bright else -target.min())
    peak = max(peak, float(target.max() - target.min()))
    cells *= (1 if bright else -1) / peak if peak > 0 else 0
    return np.clip(cells, -LIMIT, LIMIT, out=cells)


def window(blob: Blob, spec: CropSpec) -> float:
    """How many pixels of the picture a crop spans."""
    return max(spec.min_window, spec.context * max(blob.w, blob.h))


def resample(pixels: Array, blob: Blob, spec: CropSpec) -> Array:
    """The target's window, grey or colour, as float32 cells. A grey one loses its offset. Edges are repeated."""
    span = window(blob, spec)
    reach = math.ceil(span / 2) + 3
    x, y = min(max(blob.x, 0), pixels.shape[1] - 1), min(max(blob.y, 0), pixels.shape[0] - 1)
    left, top = max(int(x) - reach, 0), max(int(y) - reach, 0)
    patch = pixels[top : int(y) + reach + 1, left : int(x) + reach + 1].astype(np.float32)
    if pixels.dtype.kind == "f" and not (valid := np.isfinite(patch)).all():
        patch[~valid] = np.median(patch[valid]) if valid.any() else 0
    if patch.ndim == 2:
        patch -= patch.min()  # interpolating on top of a large offset would leave rounding noise
    step = span / spec.side
    if step > 1:
        patch = cv2.GaussianBlur(patch, (0, 0), 0.4 * math.sqrt(step * step - 1) + 0.01)
    half = step * (spec.side - 1) / 2
    to_patch = np.array([[step, 0, x - left - half], [0, step, y - top - half]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(patch, to_patch, (spec.side, spec.side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
