"""Compares the fine detail of aligned cameras, to notice one that is blurred or has been knocked."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

from ir_perception.arrays import Array

TILE = 16  # in pixels of the half-size picture
TEXTURED = 2.0  # detail over noise, in energy, from which a tile says anything
MIN_SHARE = 0.06  # of the tiles: fewer could all be targets, which parallax displaces
ALIGNED = 0.5  # correlation that the best fifth of the tiles must reach; near ground never does
BLURRED = 0.62  # of every other camera's detail, in amplitude; against just one, its dirt would pass for sharpness
PATIENCE = 2  # checks in a row


class Agreement:
    """A scene with too little texture changes nothing."""

    def __init__(self) -> None:
        self.misaligned: set[str] = set()
        self.shifts: dict[str, tuple[float, float]] = {}  # that would bring them back, in canvas pixels
        self.blurred: set[str] = set()
        self._doubts: Counter[str] = Counter()

    def check(self, cameras: Sequence[str], pictures: Array, coverage: Sequence[Array]) -> None:
        """`pictures` are on one canvas, at matched levels."""
        grid = (pictures.shape[2] // 2 // TILE, pictures.shape[1] // 2 // TILE)
        if min(grid) < 3:
            return

        def tiles(values: Array) -> Array:
            return cv2.resize(values, grid, interpolation=cv2.INTER_AREA)

        inner = np.s_[: grid[1] * 2 * TILE, : grid[0] * 2 * TILE]
        halves = [cv2.resize(each[inner], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for each in pictures]
        details = [half - cv2.blur(half, (5, 5)) for half in halves]
        energy = [tiles(detail * detail) for detail in details]
        noise = [max(float(np.sort(each, None)[each.size // 10]), 1e-20) for each in energy]
        seen = [each[inner][TILE :: 2 * TILE, TILE :: 2 * TILE] > 0.99 for each in coverage]
        needed = max(MIN_SHARE * grid[0] * grid[1], 6)
        agree: set[str] = set()
        differ: set[str] = set()
        sharpness: dict[str, float] = {}
        for i, j in combinations(range(len(cameras)), 2):
            a, b = (np.maximum(energy[k] - noise[k], 1e-20) for k in (i, j))
            shared = seen[i] & seen[j]
            both = shared & (a > TEXTURED * noise[i]) & (b > TEXTURED * noise[j])
            if both.sum() >= needed:
                correlation = tiles(details[i] * details[j])[both] / np.sqrt(a[both].astype(float) * b[both])
                (agree if np.quantile(correlation, 0.8) > ALIGNED else differ).update((cameras[i], cameras[j]))
            either = shared & (np.maximum(a, b) > TEXTURED * max(noise[i], noise[j]))
            either &= (a > 0.1 * noise[i]) & (b > 0.1 * noise[j])
            if either.sum() >= needed:
                ratio = float(np.median(a[either].astype(float) / b[either])) ** 0.5
                for camera, relative in ((cameras[i], ratio), (cameras[j], 1 / ratio)):
                    sharpness[camera] = max(sharpness.get(camera, 0.0), relative)
        self.blurred = (self.blurred - set(sharpness)) | {name for name, each in sharpness.items() if each < BLURRED}
        # Where no two agree there is no telling who moved; one camera stays, so that tracks keep their picture.
        strays = [name for name in cameras if name in differ - agree - self.blurred]
        self._settle(aligned=agree, strays=strays if agree else strays[1:])
        sound = [k for k, name in enumerate(cameras) if name not in self.misaligned]
        for k, name in enumerate(cameras):
            if sound and name in self.misaligned:
                (dx, dy), _ = cv2.phaseCorrelate(details[k], details[sound[0]])
                self.shifts[name] = 2 * dx, 2 * dy

    def _settle(self, aligned: set[str], strays: Sequence[str]) -> None:
        self._doubts.update(strays)
        for camera in aligned:
            del self._doubts[camera]
        self.misaligned = {camera for camera, count in self._doubts.items() if count >= PATIENCE}
