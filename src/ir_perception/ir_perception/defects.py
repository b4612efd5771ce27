"""Finds a sensor's stuck pixels and paints them over.

A stuck pixel stands far from all its neighbours, and keeps its exact value while they change. A hovering target does
neither: the lens spreads it, and noise moves it.
"""

import cv2
import numpy as np

from ir_perception.arrays import Array

SEARCH_EVERY = 15  # frames
STANDS_OUT = 6.0  # sigmas beyond the nearest of its neighbours
PROOF = 2  # frames in which it stood still among changing neighbours
MAX_DEFECTS = 8192
_RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
_AROUND = np.argwhere(_RING) - 1


class Defects:
    """Give it each new frame of one camera, but no repeats."""

    def __init__(self) -> None:
        self._shape: tuple[int, ...] = ()
        self._frames = 0
        self._places = np.zeros(0, np.intp)  # flat indices of the suspects
        self._neighbours = np.zeros((0, 8), np.intp)
        self._values: Array = np.zeros(0)
        self._around: Array = np.zeros((0, 8))
        self._proof = np.zeros(0, int)

    @property
    def count(self) -> int:
        return int((self._proof >= PROOF).sum())

    def learn(self, pixels: Array, noise: float) -> None:
        if pixels.shape != self._shape:
            self._shape, self._frames = pixels.shape, 0
            self._keep(np.zeros(len(self._places), bool))
        if len(self._places):
            around = pixels.take(self._neighbours)
            self._proof += (around != self._around).sum(1) >= 4
            self._around = around
            self._keep(pixels.take(self._places) == self._values)
        if self._frames % SEARCH_EVERY == 0:
            self._search(pixels, noise)
        self._frames += 1

    def repair(self, pixels: Array) -> Array:
        stuck = self._proof >= PROOF
        if not stuck.any():
            return pixels
        pixels = pixels.copy()
        pixels.put(self._places[stuck], np.sort(self._around[stuck])[:, 4])
        return pixels

    def _search(self, pixels: Array, noise: float) -> None:
        above = cv2.subtract(pixels, cv2.dilate(pixels, _RING))
        below = cv2.subtract(cv2.erode(pixels, _RING), pixels)
        excess = cv2.max(above, below)
        places = np.flatnonzero(excess > pixels.dtype.type(min(STANDS_OUT * noise, float(excess.max()))))
        places = np.setdiff1d(places, self._places, assume_unique=True)[:MAX_DEFECTS]
        (height, width), (rows, columns) = pixels.shape, np.divmod(places[:, None], pixels.shape[1])
        rows, columns = np.abs(rows + _AROUND[:, 0]), np.abs(columns + _AROUND[:, 1])
        rows, columns = np.where(rows < height, rows, height - 2), np.where(columns < width, columns, width - 2)
        neighbours = rows * width + columns
        around = pixels.take(neighbours)
        # A point of light, even one that saturates its pixel, lifts the nearest neighbours above the diagonal ones.
        sharp = np.ptp(around.astype(float), axis=1) < np.maximum(0.1 * excess.take(places), STANDS_OUT * noise)
        self._places = np.concatenate([self._places, places[sharp]])
        self._neighbours = np.concatenate([self._neighbours, neighbours[sharp]])
        self._values = np.concatenate([self._values, pixels.take(places[sharp])])
        self._around = np.concatenate([self._around, around[sharp]])
        self._proof = np.concatenate([self._proof, np.zeros(sharp.sum(), int)])
        self._keep(np.arange(len(self._places)) < MAX_DEFECTS)

    def _keep(self, kept: Array) -> None:
        if not kept.all():
            self._places, self._neighbours, self._proof = self._places[kept], self._neighbours[kept], self._proof[kept]
            self._values, self._around = self._values[kept], self._around[kept]
