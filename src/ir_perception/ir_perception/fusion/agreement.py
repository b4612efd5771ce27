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
BEHIND = 0.7  # of the best pair's median correlation
BLURRED = 0.62  # of every other camera's detail, in amplitude; against just one, its dirt would pass for sharpness
PATIENCE = 2  # checks in a row


class Agreement:
    """A scene with too little texture changes nothing."""

    def __init__(self) -> None:
        self.misaligned: set[str] = set()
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
        likeness: dict[tuple[str, str], tuple[float, float]] = {}  # the tiles' median correlation, and the best fifth's
        sharpness: dict[str, float] = {}
        for i, j in combinations(range(len(cameras)), 2):
            a, b = (np.maximum(energy[k] - noise[k], 1e-20) for k in (i, j))
            shared = seen[i] & seen[j]
            textured = [shared & (each > TEXTURED * noise[k]) for each, k in ((a, i), (b, j))]
            if min(each.sum() for each in textured) >= needed:
                used = textured[0] | textured[1]  # a knock moves the texture into other tiles
                scale = np.sqrt(np.maximum(a[used], noise[i]).astype(float) * np.maximum(b[used], noise[j]))
                correlation = tiles(details[i] * details[j])[used] / scale
                likeness[cameras[i], cameras[j]] = tuple(np.quantile(correlation, (0.5, 0.8)).tolist())
            either = shared & (np.maximum(a, b) > TEXTURED * max(noise[i], noise[j]))
            either &= (a > 0.1 * noise[i]) & (b > 0.1 * noise[j])
            if either.sum() >= needed:
                ratio = float(np.median(a[either].astype(float) / b[either])) ** 0.5
                for camera, relative in ((cameras[i], ratio), (cameras[j], 1 / ratio)):
                    sharpness[camera] = max(sharpness.get(camera, 0.0), relative)
        self.blurred = (self.blurred - set(sharpness)) | {name for name, each in sharpness.items() if each < BLURRED}
        # A horizon still correlates after a knock along it, so each pair is also held against the best pair.
        best = max((median for median, _ in likeness.values()), default=0.0)
        sound_pairs = [pair for pair, (median, top) in likeness.items() if top > ALIGNED and median > BEHIND * best]
        agree, differ = ({name for pair in pairs for name in pair} for pairs in (sound_pairs, likeness))
        # Where no two agree there is no telling who moved; one camera stays, so that tracks keep their picture.
        strays = [name for name in cameras if name in differ - agree - self.blurred]
        self._settle(aligned=agree, strays=strays if agree else strays[1:])

    def _settle(self, aligned: set[str], strays: Sequence[str]) -> None:
        self._doubts.update(strays)
        for camera in aligned:
            del self._doubts[camera]
        self.misaligned = {camera for camera, count in self._doubts.items() if count >= PATIENCE}
