"""Writes results to files.

Each writer takes `staged`, and its result replaces an earlier one only when that ends well. Close all the writers
before it, and a full disk leaves the earlier run's results, not a mixture.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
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
def jsonl_writer(staged: ExitStack, path: Path) -> Iterator[Writer]:
    with staged.enter_context(replacing(path)).open("w", encoding="utf-8") as file:
        yield lambda result: file.write(json.dumps(result.to_dict(), ensure_ascii=False) + "\n")


def mask_writer(staged: ExitStack, folder: Path, inputs: Sequence[Path]) -> Writer:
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
    scratch = staged.enter_context(_adding_to(folder))
    return write


@contextmanager
def _adding_to(folder: Path) -> Iterator[Path]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".masks.partial-", dir=folder.parent) as name:
        yield Path(name)
        for camera in list(Path(name).iterdir()):
            (folder / camera.name).mkdir(parents=True, exist_ok=True)
            for file in list(camera.iterdir()):
                file.replace(folder / camera.name / file.name)
