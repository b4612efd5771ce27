"""Boxes and points of still pictures, from CSV, COCO or YOLO files."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from ir_perception.errors import InputError
from ir_perception.schema import setting
from ir_training.classification.footage import read_rows
from ir_training.data.pictures import size_of
from ir_training.halmstad import Box

POINT = 9  # pixels a side of the box that a point stands for

Boxes = dict[str, list[Box]]  # by the picture's stem


@dataclass(frozen=True)
class _Row:
    file: str
    x: float
    y: float
    w: float = setting(0.0, "0 for a point.", 0)
    h: float = setting(0.0, "0 for a point.", 0)


def from_csv(path: Path, pictures: Mapping[str, Path]) -> Boxes:
    """From rows of `file,x,y,w,h` (top-left corner and size) or `file,x,y` (a point)."""
    boxes: Boxes = {stem: [] for stem in pictures}
    for row in read_rows(path, _Row):
        stem = _stem(row.file, pictures, path)
        boxes[stem].append(_checked(Box(row.x, row.y, row.w, row.h), pictures[stem], path))
    return boxes


def from_coco(path: Path, pictures: Mapping[str, Path]) -> Boxes:
    """From the `bbox` of each annotation. A picture that the file does not list is left out."""
    try:
        data = json.loads(path.read_bytes())
        stems = {image["id"]: _stem(image["file_name"], pictures, path) for image in data["images"]}
        boxes: Boxes = {stem: [] for stem in stems.values()}
        for annotation in data["annotations"]:
            stem, (x, y, w, h) = stems[annotation["image_id"]], map(float, annotation["bbox"])
            boxes[stem].append(_checked(Box(x, y, w, h), pictures[stem], path))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not COCO annotations with boxes ({type(error).__name__}: {error})") from error
    return boxes


def from_yolo(folder: Path, pictures: Mapping[str, Path]) -> Boxes:
    """From a file a picture, with lines of class, centre and size as shares. No file means no target, as in YOLO."""
    boxes: Boxes = {stem: [] for stem in pictures}
    for stem, picture in pictures.items():
        if not (path := folder / f"{stem}.txt").is_file():
            continue
        width, height = size_of(picture)
        for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
            if not line.strip():
                continue
            try:
                x, y, w, h = map(float, line.split()[1:])
                if not all(0 <= share <= 1 for share in (x, y, w, h)):
                    raise ValueError
            except ValueError as error:
                raise InputError(f"{path}: line {number}: expected a class and four numbers from 0 to 1") from error
            box = Box((x - w / 2) * width, (y - h / 2) * height, w * width, h * height)
            boxes[stem].append(_checked(box, picture, path))
    if not any(boxes.values()):
        raise InputError(f"{folder}: no file in it gives a box for any of the pictures")
    return boxes


def _stem(name: str, pictures: Mapping[str, Path], where: Path) -> str:
    file = PureWindowsPath(name)  # takes both kinds of slash
    for stem in (file.name, file.stem):
        if stem in pictures:
            return stem
    raise InputError(f"{where}: there is no picture '{name}'")


def _checked(box: Box, picture: Path, where: Path) -> Box:
    if box.w == box.h == 0:
        box = Box(box.x + 0.5 - POINT / 2, box.y + 0.5 - POINT / 2, POINT, POINT)
    width, height = size_of(picture)
    if not (box.w > 0 and box.h > 0 and -box.w < box.x < width and -box.h < box.y < height):
        raise InputError(f"{where}: the box at {box.x:g}, {box.y:g} is empty or outside {picture.name}")
    return box
