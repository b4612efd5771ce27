"""What the judge is shown of a blob: a near view with its outline, and a wide one. Training uses the same function."""

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.blobs import Blob
from ir_perception.segmentation.windows import cut

SIDE, CHANNELS = 32, 6
WIDE = 4  # pixels of the near view for each one of the wide view
FITS = 20  # pixels; a larger blob is shown shrunken
MAX_ZOOM = 4
RELATIVE = 3.0  # peaks; the limit of the planes that are measured against the blob
_CELL = np.ones((WIDE, WIDE), np.uint8)


def views(frame: Array, blob: Blob, out: Array) -> None:
    """Fills `out`, of CHANNELS x SIDE x SIDE, from a normalised frame. A cold blob's frame is negated.

    Near: contrast; contrast against the blob's own, which shows its shape at any brightness; the mask, -1 if cold.
    Wide: each cell's mean contrast, and its highest and lowest against the blob's, which show the blob's rivals.
    """
    zoom, sign = min(-(-max(blob.w, blob.h) // FITS), MAX_ZOOM), -1 if blob.cold else 1
    around, mask = np.zeros((SIDE * WIDE * zoom,) * 2, np.float32), np.zeros((SIDE * zoom,) * 2, np.float32)
    y, x = round(blob.y), round(blob.x)
    cut(frame, y - len(around) // 2, x - len(around) // 2, around)
    cut(blob.mask, y - len(mask) // 2 - blob.top, x - len(mask) // 2 - blob.left, mask)
    if zoom > 1:
        around, mask = _shrunken(around, zoom), _shrunken(mask, zoom)
    if blob.cold:
        np.negative(around, out=around)
    margin = SIDE * (WIDE - 1) // 2
    near = around[margin:-margin, margin:-margin]
    out[0], out[2], out[3] = near, mask * sign, _shrunken(around, WIDE)
    out[1] = near
    out[4] = cv2.dilate(around, _CELL, anchor=(0, 0))[::WIDE, ::WIDE]
    out[5] = cv2.erode(around, _CELL, anchor=(0, 0))[::WIDE, ::WIDE]
    sample = np.sort(near[::2, ::2], axis=None)
    level, peak = np.sinh([sample[len(sample) // 2], (near + 99 * (mask > 0)).max() - 99])
    for planes in (out[1:2], out[4:]):
        np.clip((np.sinh(planes) - level) / max(peak - level, 0.05), -RELATIVE, RELATIVE, out=planes)


def _shrunken(plane: Array, factor: int) -> Array:
    return cv2.resize(plane, (len(plane) // factor,) * 2, interpolation=cv2.INTER_AREA)
