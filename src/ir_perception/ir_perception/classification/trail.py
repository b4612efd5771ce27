"""The last seconds of a track, and the features of how its target moves and flaps."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from ir_perception.arrays import Array
from ir_perception.blobs import Blob
from ir_perception.classification.glints import Glint, describe, measure
from ir_perception.classification.spec import GLINT_FEATURES, MASK_FEATURES

SPAN_S, MIN_SPAN_S = 2.0, 0.9  # of the stretch of track that is judged
MIN_POINTS, MIN_OUTLINES = 8, 4
GLINT_INTERVAL_S, OUTLINE_INTERVAL_S = 0.022, 0.15
FLOORS = np.array([0.2, 0.03, 0.01, 0.05, 0.02, 0.01])  # below these, each of MASK_FEATURES is noise

Shift = tuple[float, float] | None
Sighting = tuple[Array, Blob]  # a white-hot picture, and the target in it


def outline(crop: Array, window: float) -> Array:
    """The elongation, slant and log area of the bright middle of a crop that spans `window` pixels."""
    edge = len(crop) // 4
    mass = np.maximum(crop[edge:-edge, edge:-edge] - 0.25, 0) + 1e-5
    cells = np.arange(len(mass)) - (len(mass) - 1) / 2
    across, down = mass.sum(0) @ cells**2, mass.sum(1) @ cells**2
    spread = across + down
    return np.array([(across - down) / spread, 2 * (cells @ mass @ cells) / spread, math.log(mass.sum() * window**2)])


def glint_of(blob: Blob, shown: Sighting, stamp_s: float) -> Glint | None:
    """The light of the target as `shown`, placed in the camera that saw it as `blob`."""
    glint, own = measure(*shown, stamp_s), shown[1]
    if glint is None or own is blob:
        return glint
    finer = glint.place - complex(own.x, own.y) if own.mask is blob.mask else 0  # another mask errs in its own way
    return glint._replace(place=complex(blob.x, blob.y) + finer)


class Trail:
    """One target in one camera. It measures only what the named features need."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._masks, self._lights = (not set(names).isdisjoint(each) for each in (MASK_FEATURES, GLINT_FEATURES))
        self._points: deque[tuple[float, float, float, float]] = deque(maxlen=512)
        self._glints: deque[Glint] = deque(maxlen=128)
        self._outlines: deque[tuple[float, Array]] = deque(maxlen=32)
        self._scene = 0j

    def wants_glint(self, stamp_s: float) -> bool:
        return self._lights and not (self._glints and 0 < stamp_s - self._glints[-1].stamp_s < GLINT_INTERVAL_S)

    def extend(self, stamp_s: float, blob: Blob, shift: Shift, glint: Glint | None = None) -> None:
        """Adds a sighting. `shift` is how far the scene moved since the last one; None starts afresh."""
        if shift is None or (self._points and stamp_s <= self._points[-1][0]):
            for past in (self._points, self._glints, self._outlines):
                past.clear()
        else:
            self._scene += complex(*shift)
        size = math.log(max(int(np.count_nonzero(blob.mask)), 1))
        self._points.append((stamp_s, blob.x - self._scene.real, blob.y - self._scene.imag, size))
        if glint:
            self._glints.append(Glint(stamp_s, glint.place - self._scene, glint.shape, glint.light))

    def features(self, stamp_s: float, crop: Array, window: float) -> Array | None:
        """Adds a crop that spans `window` pixels, and gives the named features once there is enough to go by.

        Distances are in target lengths, so that lens and range drop out.
        """
        if self._masks and (not self._outlines or stamp_s - self._outlines[-1][0] >= OUTLINE_INTERVAL_S):
            self._outlines.append((stamp_s, outline(crop, window)))
        for past in (self._points, self._glints, self._outlines):
            while past and past[0][0] < stamp_s - SPAN_S:
                past.popleft()
        seen = self._glints if self._lights else self._points
        if len(seen) < MIN_POINTS or seen[-1][0] - seen[0][0] < MIN_SPAN_S:
            return None
        if self._masks and len(self._outlines) < MIN_OUTLINES:
            return None
        length = math.exp(sum([point[3] for point in self._points]) / len(self._points) / 2)
        found = dict(zip(MASK_FEATURES, self._of_masks(length), strict=True)) if self._masks else {}
        if self._lights:
            found.update(zip(GLINT_FEATURES, describe(self._glints, length), strict=True))
        return np.array([found[name] for name in self._names])

    def _of_masks(self, length: float) -> Array:
        points = np.array(self._points)
        powers = np.vander(points[:, 0] - points[:, 0].mean(), 3)
        fit = np.linalg.lstsq(powers, points[:, 1:], rcond=None)[0]
        rest = points[:, 1:] - powers @ fit
        change = np.abs(np.diff([shape for _, shape in self._outlines], axis=0)).mean(0)
        path = np.array([math.hypot(*fit[1, :2]), math.hypot(*fit[0, :2]), rest[:, :2].std()]) / length
        return np.log(FLOORS + np.array([*path, rest[:, 2].std() * length, change[0] + change[1], change[2]]))
