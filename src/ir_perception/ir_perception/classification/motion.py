"""How a target moves and flaps, which tells classes apart where a few pixels cannot."""

import math
from collections import deque

import numpy as np

from ir_perception.arrays import Array
from ir_perception.classification.spec import MotionSpec

SPAN_S, MIN_SPAN_S = 2.0, 0.9  # of the stretch of track that is judged
MIN_POINTS, MIN_OUTLINES, OUTLINE_INTERVAL_S = 8, 4, 0.15
FLOORS = np.array([0.2, 0.03, 0.01, 0.05, 0.02, 0.01])  # below these, each of the features is noise
REACH = 2.5  # standard deviations; nothing is extrapolated past what training saw
DOUBT = 0.15  # the share of targets taken to move unlike their class, which bounds this evidence
STILL, MOVING = 0.2, 0.8  # target lengths a second


def outline(crop: Array, window: float) -> Array:
    """The elongation, slant and log area of the bright middle of a crop that spans `window` pixels."""
    edge = len(crop) // 4
    mass = np.maximum(crop[edge:-edge, edge:-edge] - 0.25, 0) + 1e-5
    cells = np.arange(len(mass)) - (len(mass) - 1) / 2
    across, down = mass.sum(0) @ cells**2, mass.sum(1) @ cells**2
    spread = across + down
    return np.array([(across - down) / spread, 2 * (cells @ mass @ cells) / spread, math.log(mass.sum() * window**2)])


class Trail:
    """The last seconds of one target in one camera."""

    def __init__(self) -> None:
        self._points: deque[tuple[float, float, float, float]] = deque(maxlen=512)
        self._outlines: deque[tuple[float, Array]] = deque(maxlen=32)
        self._scene = (0.0, 0.0)

    def extend(self, stamp_s: float, x: float, y: float, pixels: int, shift: tuple[float, float] | None) -> None:
        """Adds a position. `shift` is how far the scene moved since the last one; None starts afresh."""
        if shift is None or (self._points and stamp_s <= self._points[-1][0]):
            self._points.clear()
            self._outlines.clear()
        else:
            self._scene = (self._scene[0] + shift[0], self._scene[1] + shift[1])
        self._points.append((stamp_s, x - self._scene[0], y - self._scene[1], math.log(max(pixels, 1))))

    def features(self, stamp_s: float, shape: Array) -> Array | None:
        """Adds an outline. Once there is enough to go by, gives the logs of speed, acceleration, wobble and the
        flutter of size, shape and glow. Distances are in target lengths, so that lens and range drop out."""
        if not self._outlines or stamp_s - self._outlines[-1][0] >= OUTLINE_INTERVAL_S:
            self._outlines.append((stamp_s, shape))
        for past in (self._points, self._outlines):
            while past and past[0][0] < stamp_s - SPAN_S:
                past.popleft()
        if len(self._points) < MIN_POINTS or len(self._outlines) < MIN_OUTLINES:
            return None
        points = np.array(self._points)
        if points[-1, 0] - points[0, 0] < MIN_SPAN_S:
            return None
        powers = np.vander(points[:, 0] - points[:, 0].mean(), 3)
        fit = np.linalg.lstsq(powers, points[:, 1:], rcond=None)[0]
        rest = points[:, 1:] - powers @ fit
        length = math.exp(points[:, 3].mean() / 2)
        change = np.abs(np.diff([shape for _, shape in self._outlines], axis=0)).mean(0)
        path = np.array([math.hypot(*fit[1, :2]), math.hypot(*fit[0, :2]), rest[:, :2].std()]) / length
        return np.log(FLOORS + np.array([*path, rest[:, 2].std() * length, change[0] + change[1], change[2]]))


def terms(features: Array, mean: Array, spread: Array) -> Array:
    """The standardised features (..., n) and a constant, multiplied in pairs."""
    standard = ((features - mean) / spread).clip(-REACH, REACH)
    extended = np.concatenate([standard, np.ones_like(standard[..., :1])], -1)
    first, second = np.triu_indices(extended.shape[-1])
    return extended[..., first] * extended[..., second]


def motion_logits(features: Array, spec: MotionSpec) -> Array:
    """Bounded evidence for each label. A still target gives none: it may hover, come head on or be followed."""
    logits = np.array(spec.weights) @ terms(features, np.array(spec.mean), np.array(spec.spread))
    odds = np.exp(logits - logits.max())
    speed = math.exp(features[0]) - FLOORS[0]
    trust = min(max((speed - STILL) / (MOVING - STILL), 0), 1)
    return trust * np.log((1 - DOUBT) * len(odds) * odds / odds.sum() + DOUBT)
