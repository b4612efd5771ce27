"""Writes results to files. Each takes the place of an earlier one only when its run has ended well."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from ir_perception.errors import InputError
from ir_perception.files import replacing
from ir_perception.frames import Frame
from ir_perception.targets import Result

Writer = Callable[[Result], object]


def number_of(frame: Frame, result: Result) -> int:
    """Its place in its video or folder, or that of its set in a bag."""
    return result.index if frame.number is None else frame.number


@contextmanager
def jsonl_writer(path: Path) -> Iterator[Writer]:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        yield lambda result: file.write(json.dumps(result.to_dict(), ensure_ascii=False) + "\n")


@contextmanager
def mask_writer(folder: Path, inputs: Sequence[Path]) -> Iterator[Writer]:
    """Adds masks to `folder/<camera>`. All else there stays: a data set keeps its true masks under that name."""

    def write(result: Result) -> None:
        for frame in result.frames:
            place = folder / frame.camera
            if place.resolve() in sources:
                raise InputError(f"{place}: the masks would overwrite this input; choose another --out")
            file = scratch / frame.camera / f"{frame.name or number_of(frame, result)}.png"
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(cv2.imencode(".png", result.mask(frame))[1].tobytes())

    sources = {each.resolve() if each.is_dir() else each.resolve().parent for each in inputs}
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".masks.partial-", dir=folder.parent) as name:
        scratch = Path(name)
        yield write
        for camera in list(scratch.iterdir()):
            (folder / camera.name).mkdir(parents=True, exist_ok=True)
            for file in list(camera.iterdir()):
                file.replace(folder / camera.name / file.name)
