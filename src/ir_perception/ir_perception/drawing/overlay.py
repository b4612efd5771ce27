"""The whole picture of a set: the fused view, the cameras beside it, and a card for each target below."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.drawing import cards, pen
from ir_perception.drawing.contrast import Contrast
from ir_perception.drawing.plan import draw_plan
from ir_perception.drawing.sights import Sight, Sights
from ir_perception.drawing.tile import Tile, captions
from ir_perception.drawing.trails import Trails
from ir_perception.fusion.candidates import FUSED
from ir_perception.geometry import Rig
from ir_perception.targets import Result, Target

MAIN, SIDE, HEIGHT, BAR, GAP = 960, 320, 768, 32, 4
PLAN = "from above"  # no camera can have this name


class Overlay:
    """Give every result to `trails.add`, which is cheap, and any of them to `draw`. All pictures have one `size`."""

    def __init__(self, rig: Rig, trails: Trails | None = None) -> None:
        self.trails = trails or Trails()
        self.size = MAIN + SIDE * (len(rig.config.cameras) > 1), BAR + HEIGHT + cards.HEIGHT
        self._rig, self._sights = rig, Sights(rig)
        self._contrasts: defaultdict[str, Contrast] = defaultdict(Contrast)
        self._blank = np.full((*self.size[::-1], 3), pen.PAPER, np.uint8)

    def draw(self, result: Result, warning: str = "") -> Array:
        """A new BGR picture."""
        image, pictures = self._blank.copy(), self._sights.of(result.frames)
        # In the order of their ids, so that cards keep their places.
        targets = sorted((*result.targets, *result.coasting), key=lambda each: (each.track is None, each.track or 0))
        names = self._names()
        for name, area in zip(names, _areas(image[BAR : BAR + HEIGHT], len(names)), strict=True):
            if name == PLAN:
                draw_plan(area, targets, self.trails, self._rig, result.stamp_ns)
            elif name in pictures:
                self._tile(area, pictures[name], targets, names[0], result.stamp_ns)
            else:
                cv2.rectangle(area, (0, 0), area.shape[1::-1], pen.PANEL, cv2.FILLED)
                pen.tag(area, f"{name}: no frame", 0, len(area) - 19, 12, pen.ALARM)
        cards.draw_cards(image[BAR + HEIGHT :], targets, pictures, self._sights)
        _status(image[:BAR], result, warning)
        return image

    def _names(self) -> list[str]:
        """Of the tiles, the large one first."""
        names, wide = list(self._rig.config.cameras), self._rig.layout().wide
        if self._sights.fusing:
            return [FUSED, *names]
        names.insert(0, names.pop((len(names) - 1) // 2))
        return [*names, PLAN] if wide and not self._rig.by_homography else names

    def _tile(self, area: Array, sight: Sight, targets: Sequence[Target], main: str, stamp_ns: int) -> None:
        name, sights = sight.name, self._sights
        tile = Tile(area, sight.pixels, self._contrasts[name].follow(sight.pixels, sight.noise, sight.stamp_ns))
        marked = []
        for target in targets:
            view = sights.source(target, name)
            if view and name in (FUSED, view.camera) and (spot := sights.spot(view, name)) is not None:
                bold = bool(target.votes) and target.track is not None
                marked.append((target, view, tile.mark(spot, (view.w, view.h), pen.colour_of(target), bold)))
        for target, view, _ in marked:
            if len(points := self.trails.in_camera(target, view.camera, stamp_ns)):
                tile.trail(sights.carry(points, view.camera, name), pen.colour_of(target))
        ailing = sight.note and name != FUSED
        tile.title(f"{name}: {sight.note}" if sight.note else name, pen.ALARM if ailing else pen.INK)
        for target, _, box in marked:
            tile.label(box, captions(target, name == main or not sights.source(target, main)), pen.colour_of(target))


def _areas(image: Array, count: int) -> list[Array]:
    """The large area, and the small ones in a grid beside it."""
    columns = max(math.ceil(math.sqrt((count - 1) / 3)), 1)
    width, height = SIDE // columns, HEIGHT // (3 * columns)
    corners = [(MAIN + number % columns * width, number // columns * height) for number in range(count - 1)]
    return [image[:-GAP, : MAIN - GAP], *(image[y : y + height - GAP, x : x + width] for x, y in corners)]


def _status(bar: Array, result: Result, warning: str) -> None:
    count = len(result.targets)
    facts = [f"{count} target{'s' * (count != 1)}"]
    facts += [f"{len(result.coasting)} coasting"] * bool(result.coasting)
    facts += [f"{result.outvoted} outvoted"] * bool(result.outvoted)
    end = 0 if warning else pen.write(bar, ",  ".join(facts), 6, 9, 15) + 18
    pen.write(bar, warning or "limit reached: targets may be missing" * result.truncated, end + 6, 9, 15, pen.ALARM)
    clock = f"set  {result.index},  {result.stamp_ns / 1e9:.3f} s"
    pen.write(bar, clock, bar.shape[1] - 6 - pen.text_width(re.sub(r"\d", "0", clock), 13), 10, 13, pen.FAINT)
