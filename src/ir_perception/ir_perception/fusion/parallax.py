"""Finds a target that aligned cameras show at different places, because it is near or their frames differ in time."""

from dataclasses import replace

import cv2
import numpy as np

from ir_perception.arrays import Array, rim_of
from ir_perception.blobs import Blob
from ir_perception.fusion.contrast import Probe, surroundings

LEVEL = 0.35  # of its peak: where a target's outline is drawn
SIZES = 2.0  # parallax is the baseline in target widths at any range, so the search grows with the target
SIGNIFICANT = 3.5  # sigmas, as the best of many places is taken
SIMILAR = 2.5  # factor within which a copy's contrast must lie
WORKING_SIZE = 16  # larger targets are searched for in shrunken pictures


def outline(picture: Array, blob: Blob, sign: float, noise: float) -> Blob:
    """What `picture` shows under the blob, whole. The blob itself where noise or clutter gives it no clear edge."""
    size = max(blob.w, blob.h)
    for margin in (4 + size // 2, 12 + 2 * size, 64 + size):
        rows, columns = surroundings(blob, margin, picture.shape)
        patch = picture[rows, columns] * np.float32(sign)
        rim = rim_of(patch)
        patch -= np.partition(rim, len(rim) // 2)[len(rim) // 2]
        under = np.s_[blob.top - rows.start :, blob.left - columns.start :]
        peak = float(patch[under][: blob.h, : blob.w][blob.mask].max())
        if LEVEL * peak <= 2.5 * noise:
            break
        count, labels = cv2.connectedComponents((patch > LEVEL * peak).view(np.uint8))
        touched = np.zeros(count, np.uint8)
        touched[labels[under][: blob.h, : blob.w][blob.mask]] = 1
        touched[0] = 0
        mask = touched[labels]
        x, y, w, h = cv2.boundingRect(mask)
        left, top = columns.start + x, rows.start + y
        leaks = (0 < left == columns.start, 0 < top == rows.start)
        leaks_far = (picture.shape[1] > left + w == columns.stop, picture.shape[0] > top + h == rows.stop)
        if not any(leaks + leaks_far):
            mask = mask[y : y + h, x : x + w]
            ys, xs = mask.nonzero()
            centre = left + float(xs.mean()), top + float(ys.mean())
            return Blob(*centre, left, top, mask.view(bool), blob.score, blob.cold)
    return blob


def copies(layers: Array, noise: list[float], lead: int, blob: Blob, sign: float, radius: float) -> dict[int, Blob]:
    """The blob of layer `lead` as each other layer shows it, for those that do."""
    shape, size = layers.shape[1:], max(blob.w, blob.h)
    probe, shrink = Probe.around(blob, shape), -(-size // WORKING_SIZE)
    reach = -(-round(radius + SIZES * size) // shrink)
    rows, columns = probe.window
    extent = [2 * reach * shrink + each.stop - each.start for each in (columns, rows)]
    centre = [(each.start + each.stop - 1) / 2 for each in (columns, rows)]

    def shrunk(values: Array) -> Array:
        if shrink == 1:
            return values
        return cv2.resize(values, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)

    kernel = shrunk(probe.kernel) * np.float32(sign * shrink**2)
    kernel -= kernel.mean()

    def response(layer: Array) -> Array:
        window = shrunk(cv2.getRectSubPix(layer, extent, centre))
        return cv2.matchTemplate(window - window[0, 0], kernel, cv2.TM_CCORR)

    own, found = response(layers[lead]), {}
    contrast = float(own[reach, reach])
    for index, layer in enumerate(layers):
        if index == lead or contrast <= 0:
            continue
        other = response(layer)
        floor = max(contrast / SIMILAR, SIGNIFICANT * noise[index] * probe.gain)
        peaks = (other > floor) & (other < contrast * SIMILAR) & (other == cv2.dilate(other, None))
        ys, xs = peaks.nonzero()
        dx, dy = (xs - reach) * shrink, (ys - reach) * shrink
        distance = np.hypot(dx, dy)
        # What the lead camera shows at the same place is scenery or another target, unless it is this one's own body.
        fits = (own[ys, xs] < other[ys, xs] / 2) | (distance <= size / 2 + 1)
        fits &= (blob.x + dx >= 0) & (blob.x + dx <= shape[1] - 1) & (blob.y + dy >= 0) & (blob.y + dy <= shape[0] - 1)
        if fits.any():
            cost = np.abs(np.log(other[ys, xs] / contrast)) + 0.5 * distance / (reach * shrink)
            best = np.where(fits, cost, np.inf).argmin()
            if moved := _moved(blob, int(dx[best]), int(dy[best]), shape):
                found[index] = outline(layer, moved, sign, noise[index])
    return found


def _moved(blob: Blob, dx: int, dy: int, shape: tuple[int, ...]) -> Blob | None:
    left, top = blob.left + dx, blob.top + dy
    mask = blob.mask[max(-top, 0) : shape[0] - top, max(-left, 0) : shape[1] - left]
    if not mask.any():
        return None
    return replace(blob, x=blob.x + dx, y=blob.y + dy, left=max(left, 0), top=max(top, 0), mask=mask)
