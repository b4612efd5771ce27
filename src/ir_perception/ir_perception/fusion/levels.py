"""Matches aligned cameras' gains and offsets, from the scene that they share."""

from collections.abc import Sequence

import numpy as np

from ir_perception.arrays import Array
from ir_perception.camera import Shot
from ir_perception.fusion.canvas import Canvas

SAMPLES = 800
CONTRAST = 10.0  # times the noise: a scene with less spread than this says nothing about gain
ALIKE = 0.6  # correlation below which two pictures are not of the same scene


class Levels:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        self._gains: dict[str, float] = {}
        self._shared: dict[tuple[str, str], tuple[Array, Array]] = {}

    def reset(self) -> None:
        self._gains.clear()

    def match(self, shots: Sequence[Shot]) -> list[tuple[float, float]]:
        """For each shot, the gain and offset that bring it to the levels of the first one that is not saturated."""
        anchor = min(shots, key=lambda shot: shot.state == "saturated")
        base = self._gains.setdefault(anchor.camera, 1.0)
        return [(base, 0.0) if shot is anchor else self._match(shot, anchor, base) for shot in shots]

    def _match(self, shot: Shot, anchor: Shot, base: float) -> tuple[float, float]:
        if shot.camera not in self._gains:
            # Until the scene shows otherwise, like cameras have like gains, and unlike ones have like sensitivity.
            like = shot.pixels.dtype == anchor.pixels.dtype
            self._gains[shot.camera] = base * (1.0 if like else anchor.noise / shot.noise)
        pair = (anchor.camera, shot.camera)
        if pair not in self._shared:
            self._shared[pair] = self._canvas.shared_pixels(*pair, SAMPLES)
        there, here = self._shared[pair]
        if len(here) < 20:
            there, here = (np.linspace(0, each.pixels.size - 1, SAMPLES).astype(np.intp) for each in (anchor, shot))
        values = np.stack([anchor.pixels.take(there), shot.pixels.take(here)]).astype(float)
        ranked = np.sort(values)
        low, middle, high = (ranked[:, round(share * (len(here) - 1))] for share in (0.05, 0.5, 0.95))
        spread, noise = high - low, np.array([anchor.noise, shot.noise])
        if (spread > CONTRAST * noise).all():
            a, b = values.clip(low[:, None], high[:, None]) - middle[:, None]
            a, b = a - a.mean(), b - b.mean()
            if a @ b > ALIKE * ((a @ a) * (b @ b)) ** 0.5:
                scene = spread**2 - (3.3 * noise) ** 2  # noise alone spans 3.3 sigma between those ranks
                self._gains[shot.camera] = base * float(scene[0] / scene[1]) ** 0.5
        gain = self._gains[shot.camera]
        return gain, float(base * middle[0] - gain * middle[1])
