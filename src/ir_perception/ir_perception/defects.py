"""Finds a sensor's stuck pixels and paints them over.

A stuck pixel, or a cluster of up to 2x2, stands far from its neighbours and keeps its exact value while they change.
A hovering target does neither: the lens spreads it, and noise moves it.
"""

import cv2
import numpy as np

from ir_perception.arrays import Array

SEARCH_EVERY = 15  # frames
STANDS_OUT = 6.0  # sigmas beyond the nearest of its neighbours
PROOF = 2  # frames in which it stood still among changing neighbours
BLINK = 300  # frames for which a proven one is remembered while it works
MAX_DEFECTS = 8192
_RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
_WIDE_RING = np.pad(np.zeros((3, 3), np.uint8), 1, constant_values=1)
_AROUND = np.argwhere(_RING) - 1
_SUSPECT = np.dtype(
    [
        ("place", np.intp),  # a flat index,
        ("neighbours", np.intp, 8),
        ("value", np.float32),
        ("around", np.float32, 8),  # the neighbours' values in the last frame
        ("proof", int),
        ("working", int),  # frames since it last had `value`
    ]
)


class Defects:
    """Give it each new frame of one camera, but no repeats."""

    def __init__(self) -> None:
        self._shape: tuple[int, ...] = ()
        self._frames = 0
        self._suspects = np.zeros(0, _SUSPECT)

    @property
    def count(self) -> int:
        return int((self._suspects["proof"] >= PROOF).sum())

    def learn(self, pixels: Array, noise: float) -> None:
        if pixels.shape != self._shape:
            self._shape, self._frames, self._suspects = pixels.shape, 0, self._suspects[:0]
        if len(known := self._suspects):
            around, same = pixels.take(known["neighbours"]), pixels.take(known["place"]) == known["value"]
            known["proof"] += same & ((around != known["around"]).sum(1) >= 4)
            known["around"], known["working"] = around, np.where(same, 0, known["working"] + 1)
            self._suspects = known[known["working"] <= BLINK * (known["proof"] >= PROOF)]
        if self._frames % SEARCH_EVERY == 0:
            new = self._search(pixels, noise)
            old = self._suspects[~np.isin(self._suspects["place"], new["place"])]
            self._suspects = np.concatenate([old, new])[:MAX_DEFECTS]
        self._frames += 1

    def repair(self, pixels: Array) -> Array:
        known = self._suspects
        if not len(known) or not len(stuck := known[(known["proof"] >= PROOF) & (known["working"] == 0)]):
            return pixels
        pixels = pixels.copy()
        pixels.put(stuck["place"], np.sort(stuck["around"])[:, 4].astype(pixels.dtype))
        return pixels

    def _search(self, pixels: Array, noise: float) -> Array:
        excess = cv2.max(_excess(pixels, _RING), _excess(pixels, _WIDE_RING))
        places = np.flatnonzero(excess > pixels.dtype.type(min(STANDS_OUT * noise, float(excess.max()))))
        # One that has drifted to another value starts again.
        held = self._suspects["place"][self._suspects["working"] == 0]
        places = places[~np.isin(places, held)][:MAX_DEFECTS]
        (height, width), (rows, columns) = pixels.shape, np.divmod(places[:, None], pixels.shape[1])
        rows, columns = np.abs(rows + _AROUND[:, 0]), np.abs(columns + _AROUND[:, 1])
        rows, columns = np.where(rows < height, rows, height - 2), np.where(columns < width, columns, width - 2)
        new = np.zeros(len(places), _SUSPECT)
        new["place"], new["neighbours"], new["value"] = places, rows * width + columns, pixels.take(places)
        new["around"] = around = pixels.take(new["neighbours"])
        cluster = around == new["value"][:, None]
        sound = np.where(cluster, np.sort(around)[:, 4:5], around).astype(float)
        # A point of light, even one that saturates its pixel, lifts the nearest neighbours above the diagonal ones.
        # One between four pixels lifts them less.
        lift, peak = np.ptp(sound, axis=1), excess.take(places)
        sharp = lift < np.where(cluster.any(1), 0.015 * peak, np.maximum(0.1 * peak, STANDS_OUT * noise))
        sharp &= (np.abs(sound - new["value"][:, None]).min(1) > STANDS_OUT * noise) & (cluster.sum(1) <= 3)
        return new[sharp]


def _excess(pixels: Array, ring: Array) -> Array:
    """How far each pixel lies above, or below, all those of a ring around it."""
    return cv2.max(cv2.subtract(pixels, cv2.dilate(pixels, ring)), cv2.subtract(cv2.erode(pixels, ring), pixels))
