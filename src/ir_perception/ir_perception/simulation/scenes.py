"""The background, infinitely far away: a picture on a plane in front of the rig."""

import math
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.errors import InputError
from ir_perception.simulation.scenario import Scenario
from ir_perception.sources.media import Images, open_media

SKY = 8000.0  # counts
COUNTS_PER_LEVEL = 5.0  # of an 8-bit scene
HORIZON = 0.34  # heights of the view below its centre


class Scene(Protocol):
    margin: int  # px of the picture beyond each side of the first camera's view
    still: bool

    def picture(self, index: int) -> Array:
        """Counts, as float32."""


class Procedural:
    """Sky that warms towards the horizon, cloud, and a line of trees over mottled ground."""

    still = True

    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self.margin = math.ceil(64 + 1.3 * scenario.pan + 4 * scenario.shake)
        shape = (scenario.height + 2 * self.margin, scenario.width + 2 * self.margin)
        rows = (np.arange(shape[0], dtype=np.float32)[:, None] - shape[0] / 2) / scenario.height - HORIZON
        cloud = 1 / (1 + np.exp(-2.2 * (_fractal(rng, shape, (110, 260), 5, 0.5) - 0.5)))
        sky = 160 * np.exp(2.5 * np.minimum(rows, 0)) + 90 * cloud
        skyline = 0.012 * _fractal(rng, (1, shape[1]), (1, 160), 5, 0.6)
        land = 1 / (1 + np.exp(np.clip((skyline - rows) * scenario.height / 0.9, -30, 30)))
        ground = 380 + 30 * _fractal(rng, shape, (30, 90), 4, 0.6)
        self._picture = (SKY + scenario.clutter * (sky + land * (ground - sky))).astype(np.float32)

    def picture(self, index: int) -> Array:
        return self._picture


class Footage:
    """A picture, or a video or folder that gives a frame for each set and starts again at its end."""

    margin = 0

    def __init__(self, path: Path, size: tuple[int, int] | None = None) -> None:
        self._path, media = path, open_media(path)
        self.rate, self.length, self.still = media.rate, media.length, isinstance(media, Images) and media.length == 1
        self._frames, self._at, self._loop = iter(media), -1, int(self.still)
        first = self._next()
        assert first is not None
        if first.dtype not in (np.uint8, np.uint16):
            raise InputError(f"{path}: a scene must have 8 or 16 bits a pixel, not {first.dtype}")
        self.size = size or (first.shape[1], first.shape[0])
        self._picture = self._counts(first)

    def picture(self, index: int) -> Array:
        wanted = index % self._loop if self._loop else index
        if wanted < self._at:
            self._frames, self._at = iter(open_media(self._path)), -1
        while self._at < wanted:
            if (pixels := self._next()) is None:
                self._loop = self._at + 1
                return self.picture(index)
            self._picture = self._counts(pixels)
        return self._picture

    def _next(self) -> Array | None:
        _, pixels = next(self._frames, ("", None))
        if isinstance(pixels, InputError):
            raise pixels
        if pixels is None and self._at < 0:
            raise InputError(f"{self._path}: holds no frame that can be read")
        self._at += pixels is not None
        return pixels

    def _counts(self, pixels: Array) -> Array:
        grey = (cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) if pixels.ndim == 3 else pixels).astype(np.float32)
        if pixels.dtype == np.uint8:
            grey = grey * COUNTS_PER_LEVEL + (SKY - 128 * COUNTS_PER_LEVEL)
        return cv2.resize(
            grey, self.size, interpolation=cv2.INTER_AREA if self.size[0] < grey.shape[1] else cv2.INTER_CUBIC
        )


def _fractal(
    rng: np.random.Generator, shape: tuple[int, int], cell: tuple[int, int], octaves: int, fade: float
) -> Array:
    """Smooth noise of about unit deviation, whose coarsest detail is `cell` pixels high and wide."""
    total = np.zeros(shape, np.float32)
    for octave in range(octaves):
        grid = [side * 2**octave // step + 2 for side, step in zip(shape, cell, strict=True)]
        coarse = rng.standard_normal(grid, np.float32)
        total += fade**octave * cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)
    return total
