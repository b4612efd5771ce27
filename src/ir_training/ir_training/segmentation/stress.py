"""Simulated raw frames that ask what the public sets do not: faint, cold and large targets, and the sun.

The scenes and targets are the simulator's, which training does not use.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ir_perception.arrays import Array
from ir_perception.evaluation.masks import paint
from ir_perception.simulation import Scenario
from ir_perception.simulation.scenes import Procedural
from ir_perception.simulation.sprites import VISIBLE, draw, sprite
from ir_training.segmentation.report import markdown
from ir_training.segmentation.scoring import Finder

NOISE = 5.0  # counts
FULL_SCALE = 16383
COLUMNS = (90, 245, 400, 555)  # a target near each


@dataclass(frozen=True)
class Case:
    kinds: tuple[str, ...]
    width: float  # pixels
    contrast: float  # of the peak, in deviations of the sensor's noise
    over: Literal["sky", "ground"] = "sky"
    sun: bool = False


CRAFT = ("drone", "airplane", "bird", "point")
CASES = {
    **{f"Faint: 2 px at {n} sigma": Case(("point",), 2, n) for n in (3, 4, 5, 6, 8)},
    **{f"Cold on warm ground: 6 px at -{n} sigma": Case(CRAFT, 6, -n, "ground") for n in (8, 15, 40)},
    **{f"Large: {n} px at 40 sigma": Case(CRAFT, n, 40) for n in (25, 50, 75, 100)},
    **{f"Sun in view: 2 px at {n} sigma": Case(("point",), 2, n, sun=True) for n in (6, 8, 40)},
}


@dataclass
class Tally:
    frames: int = 0
    targets: int = 0
    found: int = 0
    whole: int = 0  # found as exactly one blob
    strays: int = 0


def scene(case: Case, seed: int) -> tuple[Array, list[Array]]:
    """A 640x512 frame of 14-bit counts, and a mask for each of its targets."""
    random = np.random.default_rng(seed)
    background = Procedural(Scenario(), random)
    counts = background.picture(0)[background.margin :, background.margin :][:512, :640].copy()
    masks = []
    for k, column in enumerate(COLUMNS):
        lift = np.zeros_like(counts)
        row = random.uniform(170, 340) if case.over == "sky" else random.uniform(465, 500)
        draw(lift, sprite(case.kinds[k % len(case.kinds)], case.width), column + random.uniform(-15, 15), row, 1)
        counts += lift * (case.contrast * NOISE)
        masks.append(lift > VISIBLE)
    if case.sun:
        y, x = np.ogrid[:512, :640]
        distance = np.hypot(x - random.uniform(40, 600), y - random.uniform(20, 80)) / random.uniform(6, 14)
        counts += np.where(distance < 1, FULL_SCALE, 2000 / np.maximum(distance, 1) ** 2)
    counts += random.normal(0, NOISE, counts.shape)
    return counts.round().clip(0, FULL_SCALE).astype(np.uint16), masks


def run(find: Finder, case: Case, frames: int) -> Tally:
    """A blob that touches a target belongs to it. `find` gives detections only."""
    tally = Tally(frames)
    for seed in range(frames):
        pixels, masks = scene(case, seed)
        blobs = [paint([blob], pixels.shape) for blob in find(pixels)]
        touches = np.array([[(blob & mask).any() for mask in masks] for blob in blobs], bool).reshape(-1, len(masks))
        tally.targets += len(masks)
        tally.found += int(touches.any(0).sum())
        tally.whole += int((touches.sum(0) == 1).sum())
        tally.strays += int((~touches.any(1)).sum())
    return tally


def table(find: Finder, frames: int) -> str:
    rows = [["Case", "Found, %", "As one blob, %", "Strays a frame"]]
    for name, case in CASES.items():
        own = run(find, case, frames)
        shares = (f"{100 * count / own.targets:.0f}" for count in (own.found, own.whole))
        rows.append([name, *shares, f"{own.strays / frames:.2f}"])
    return markdown(rows)
