"""Reads the Halmstad drone detection data set: thermal clips with loose boxes, split by scene."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2

from ir_perception.arrays import Array
from ir_perception.errors import InputError
from ir_perception.evaluation.table import Row, Table
from ir_perception.sources.media import Video


class Box(NamedTuple):
    """Covers [x, x + w) by [y, y + h), with pixel edges at integers."""

    x: float
    y: float
    w: float
    h: float
    label: str = ""

    def holds(self, x: float, y: float) -> bool:
        """Whether a centroid, with pixel centres at integers, is inside."""
        return self.x <= x + 0.5 <= self.x + self.w and self.y <= y + 0.5 <= self.y + self.h


@dataclass(frozen=True)
class Clip:
    name: str
    label: str
    scene: str
    path: Path
    boxes: dict[int, list[Box]]  # by frame number

    def frames(self, every: int = 1) -> Iterator[tuple[int, Array, list[Box]]]:
        """The number, grey pixels and boxes of each `every`-th frame."""
        for number, (_, pixels) in enumerate(Video(self.path)):
            if isinstance(pixels, InputError):
                raise pixels
            if number % every == 0:
                yield number, cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), self.boxes.get(number, [])


def clips(folder: Path, split: str) -> list[Clip]:
    """The clips of the split `train` or `test`, in the order of their names."""
    boxes: dict[str, dict[int, list[Box]]] = defaultdict(dict)
    for row in _table(folder / "labels.csv", "clip", "frame", "class", "x", "y", "w", "h"):
        frame, x, y, w, h = (_number(row, column) for column in ("frame", "x", "y", "w", "h"))
        boxes[row.text("clip")].setdefault(int(frame), []).append(Box(x, y, w, h, row.text("class")))
    scenes = [row.cells for row in _table(folder / "scenes.csv", "clip", "class", "scene", "split")]
    return [
        Clip(row["clip"], row["class"], row["scene"], folder / "clips" / f"{row['clip']}.mp4", boxes[row["clip"]])
        for row in sorted(scenes, key=lambda row: row["clip"])
        if row["split"] == split
    ]


def _table(path: Path, *columns: str) -> Table:
    return Table(path, dict.fromkeys(columns, ()), columns)


def _number(row: Row, column: str) -> float:
    if (number := row.number(column)) is None:
        raise row.error(f"{column}: is missing")
    return number
