"""Reads the Halmstad drone detection data set: thermal clips with loose boxes, split by scene."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2

from ir_perception.arrays import Array
from ir_perception.errors import InputError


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
        video, number = cv2.VideoCapture(str(self.path)), 0
        while video.grab():
            if number % every == 0:
                yield number, cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2GRAY), self.boxes.get(number, [])
            number += 1
        if not number:
            raise InputError(f"{self.path}: missing, or not a readable video")


def clips(folder: Path, split: str) -> list[Clip]:
    """The clips of the split `train` or `test`, in the order of their names."""
    boxes: dict[str, dict[int, list[Box]]] = defaultdict(dict)
    for row in _rows(folder / "labels.csv"):
        box = Box(float(row["x"]), float(row["y"]), float(row["w"]), float(row["h"]), row["class"])
        boxes[row["clip"]].setdefault(int(row["frame"]), []).append(box)
    return [
        Clip(row["clip"], row["class"], row["scene"], folder / "clips" / f"{row['clip']}.mp4", boxes[row["clip"]])
        for row in sorted(_rows(folder / "scenes.csv"), key=lambda row: row["clip"])
        if row["split"] == split
    ]


def _rows(path: Path) -> list[dict[str, str]]:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
