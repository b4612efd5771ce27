"""Averages aligned cameras into one picture, each by the inverse of its noise variance."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.camera import Shot
from ir_perception.frames import SECOND
from ir_perception.fusion.agreement import Agreement
from ir_perception.fusion.canvas import Canvas
from ir_perception.fusion.levels import Levels

log = logging.getLogger(__name__)

CHECK_EVERY = SECOND // 2
DRIFT = 1.15  # weights within this factor of the last ones reuse their maps
GRADE = 1.1  # stills' weights are rounded to powers of this, so that they share maps whatever their order
LAST_RESORT = 1e-4  # the weight of a blurred or saturated camera, which counts only where no other sees


@dataclass(frozen=True, eq=False)
class Blend:
    """The fused picture, and the layers that it was made of. The layers last until the next set."""

    canvas: Canvas
    pixels: Array
    step: float | None
    ignore: Array | None
    cameras: list[str]
    layers: Array  # (cameras, H, W), at matched levels
    noise: list[float]
    trusted: list[bool]  # False: it abstains from votes


class PixelFusion:
    def __init__(self, canvas: Canvas, stills: bool = False) -> None:
        self.canvas, self._stills = canvas, stills
        self._levels = Levels(canvas)
        self._layers = np.empty((len(canvas.shapes), *canvas.shape), np.float32)
        self._maps: dict[tuple[str, ...], tuple[Array, list[Array]]] = {}
        self._ignores: dict[tuple[str, ...], tuple[list[Array | None], Array | None]] = {}
        self.reset()

    def reset(self) -> None:
        """Forgets what earlier sets showed."""
        self.agreement = Agreement()
        self.weights: dict[str, float] = {}  # in the last set; they sum to 1
        self._levels.reset()
        self._checked: int | None = None
        if not self._stills:
            self._maps.clear()

    def blend(self, shots: Sequence[Shot]) -> Blend:
        """Leaves out repeated pictures while others are new, and the cameras in `agreement.misaligned`."""
        shots = [shot for shot in shots if not shot.repeat] or shots
        shots = sorted(shots, key=lambda shot: shot.camera in self.agreement.misaligned)
        count = sum(shot.camera not in self.agreement.misaligned for shot in shots) or 1
        stamp = shots[0].stamp_ns
        check = len(shots) > 1 and (self._checked is None or abs(stamp - self._checked) >= CHECK_EVERY)
        shots = shots if check else shots[:count]
        levels = self._levels.match(shots)
        for shot, (gain, offset), layer in zip(shots, levels, self._layers, strict=False):
            matched = cv2.addWeighted(shot.pixels, gain, shot.pixels, 0, offset, dtype=cv2.CV_32F)
            self.canvas.warp(shot.camera, matched, layer)
        if check:
            self._check(shots)
        shots, gains = shots[:count], [gain for gain, _ in levels[:count]]
        cameras = [shot.camera for shot in shots]
        # A coarser camera's noise is spread over more of the canvas, and averages away more slowly.
        noise = [g * s.noise * max(self.canvas.stretch[s.camera], 1) for s, g in zip(shots, gains, strict=True)]
        trusted = [shot.state != "saturated" and shot.camera not in self.agreement.blurred for shot in shots]
        floor = min((sigma for sigma, ok in zip(noise, trusted, strict=True) if ok), default=min(noise))
        weights = np.where(trusted, np.maximum((floor / np.array(noise)) ** 2, 10 * LAST_RESORT), LAST_RESORT)
        weights /= weights.sum()
        self.weights = dict(zip(cameras, weights.tolist(), strict=True))
        maps = self._weight_maps(tuple(cameras), weights)
        pixels = cv2.multiply(self._layers[0], maps[0])
        for layer, weight in zip(self._layers[1:], maps[1:], strict=False):
            cv2.accumulateProduct(layer, weight, pixels)
        steps = [g * s.step for s, g in zip(shots, gains, strict=True) if s.step]
        step = min(steps) if len(steps) == count else None
        return Blend(self.canvas, pixels, step, self._ignore(shots), cameras, self._layers[:count], noise, trusted)

    def _check(self, shots: Sequence[Shot]) -> None:
        self._checked, before = shots[0].stamp_ns, self.agreement.misaligned
        cameras = [shot.camera for shot in shots]
        self.agreement.check(cameras, self._layers[: len(shots)], [self.canvas.coverage[name] for name in cameras])
        for camera in sorted(self.agreement.misaligned - before):
            log.warning("%s: out of alignment, so reported on its own. Run `ir-perception calibrate`.", camera)

    def _weight_maps(self, cameras: tuple[str, ...], weights: Array) -> list[Array]:
        known = self._maps.pop(cameras, None)
        if self._stills:
            weights = GRADE ** np.rint(np.log(weights / weights.max()) / np.log(GRADE))
        if known is None or np.abs(np.log(known[0] / weights)).max() > (0 if self._stills else np.log(DRIFT)):
            maps = [self.canvas.coverage[name] * np.float32(w) for name, w in zip(cameras, weights, strict=True)]
            total = np.sum(maps, 0)
            known = weights, [each / total for each in maps]
        # Two are kept, since a slow camera is in some sets and not in others.
        self._maps = {**dict(list(self._maps.items())[-1:]), cameras: known}
        return known[1]

    def _ignore(self, shots: Sequence[Shot]) -> Array | None:
        """What no camera sees, and what any camera's mask leaves out."""
        cameras, masks = tuple(shot.camera for shot in shots), [shot.ignore for shot in shots]
        known = self._ignores.pop(cameras, None)
        if known is None or any(old is not new for old, new in zip(known[0], masks, strict=True)):
            seen = [self.canvas.coverage[name] > 1e-4 for name in cameras]
            ignore = ~np.any(seen, 0)
            for name, mask, own in zip(cameras, masks, seen, strict=True):
                if mask is not None:
                    ignore |= own & (self.canvas.warp(name, mask.view(np.uint8)) > 0)
            known = masks, ignore if ignore.any() else None
        self._ignores = {**dict(list(self._ignores.items())[-1:]), cameras: known}
        return known[1]
