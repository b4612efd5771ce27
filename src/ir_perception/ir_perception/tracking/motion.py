"""Measures how the scenery moved between two pictures, so that a panning or shaking platform breaks no track."""

import cv2
import numpy as np

from ir_perception.arrays import Array

WIDTH = 160  # about, of the thumbnail that is followed
CORNERS = 32
MIN_AGREEING = 8  # corners; fewer could be the targets themselves
REFRESH = 10  # pictures between searches for new corners
RESTING, GLANCE = 15, 3  # after this many pictures without motion, only every third is measured
STILL = 0.4  # pixels; smaller motion is the estimate's own noise


class Motion:
    def __init__(self) -> None:
        self._previous: Array | None = None
        self._corners: Array | None = None
        self._age = 0
        self._rest = 0  # pictures since it last moved
        self._shift = np.zeros(2, np.float32)

    def measure(self, pixels: Array) -> Array | None:
        """The 2x3 affine map from the last picture to this one. None if it stood still or has too little texture."""
        resting = self._rest >= RESTING
        self._rest += 1
        if resting and self._rest % GLANCE:
            return None
        affine = self._follow(pixels)
        if affine is not None:
            self._rest = 0
        return None if resting else affine  # a glance spans several pictures

    def _follow(self, pixels: Array) -> Array | None:
        shrink = max(round(max(pixels.shape) / WIDTH), 1)
        if min(pixels.shape) < 24 * shrink:
            return None
        current, previous = _thumbnail(pixels, shrink), self._previous
        self._previous = current
        if previous is None or previous.shape != current.shape:
            self._age = 0
            return None
        if self._age % REFRESH == 0:
            self._corners = cv2.goodFeaturesToTrack(previous, CORNERS, 0.02, 10, blockSize=5)
        self._age += 1
        corners = self._corners
        if corners is None or len(corners) < MIN_AGREEING:
            return None
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            previous, current, corners, corners + self._shift, winSize=(11, 11), maxLevel=2,
            criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02), flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )  # fmt: skip
        good = found.ravel() > 0
        self._shift = np.zeros(2, np.float32)
        if good.sum() < MIN_AGREEING:
            return None
        affine, agreeing = cv2.estimateAffinePartial2D(
            corners[good], moved[good], ransacReprojThreshold=0.4, maxIters=50
        )
        if affine is None or agreeing.sum() < max(MIN_AGREEING, 0.4 * good.sum()):
            return None
        shift = (moved - corners)[good][agreeing.ravel() > 0, 0]
        if np.median(np.abs(shift).max(1)) * shrink < STILL:
            return None
        self._shift, self._corners = shift.mean(0), moved[good]
        centre = np.full(2, (shrink - 1) / 2)  # of a thumbnail's first pixel
        return np.column_stack([affine[:, :2], affine[:, 2] * shrink + centre - affine[:, :2] @ centre])


def _thumbnail(pixels: Array, shrink: int) -> Array:
    """Local contrast in 8 bits, which is all that optical flow takes. Gain, offset and the sun do not change it."""
    height, width = pixels.shape[0] // shrink, pixels.shape[1] // shrink
    small = cv2.resize(pixels[: height * shrink, : width * shrink], (width, height), interpolation=cv2.INTER_AREA)
    small = small.astype(np.float32, copy=False)
    detail = small - cv2.blur(small, (9, 9))
    scale = 12 / max(cv2.norm(detail, cv2.NORM_L1) / detail.size, 1e-12)
    return cv2.addWeighted(detail, scale, detail, 0, 128, dtype=cv2.CV_8U)
