"""Finds the recordings and labels in a user's folder."""

from collections.abc import Iterator
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Literal, TypeVar, get_args, get_type_hints

from natsort import natsorted

from ir_perception.errors import InputError
from ir_perception.evaluation.table import Table
from ir_perception.schema import parse
from ir_perception.sources import is_bag
from ir_perception.sources.media import IMAGES
from ir_training.classification.examples import UNLABELLED
from ir_training.halmstad import Box

VIDEOS = (".mp4", ".avi", ".mkv", ".mov", ".m4v", ".mpg", ".mpeg", ".webm", ".wmv", ".ts")
OTHER_NAMES = {"class": ("label",), "w": ("width",), "h": ("height",)}  # of columns
Row = TypeVar("Row")


@dataclass(frozen=True)
class Footage:
    """A bag, a video, a folder of frames or one still picture."""

    path: Path
    name: str
    label: str = UNLABELLED  # of its main target
    boxes: dict[int, list[Box]] | None = None  # by frame number

    @property
    def still(self) -> bool:
        return self.path.suffix.lower() in IMAGES


@dataclass(frozen=True)
class _Place:
    x: float
    y: float
    w: float = field(metadata={"low": 0})
    h: float = field(metadata={"low": 0})


@dataclass(frozen=True, kw_only=True)
class _LabelRow(_Place):
    clip: str
    frame: float
    class_: str

    def __post_init__(self) -> None:
        if self.frame < 0 or not self.frame.is_integer():
            raise ValueError(f"frame: expected a whole number from 0, got {self.frame:g}")


@dataclass(frozen=True, kw_only=True)
class _IndexRow(_Place):
    file: str


@dataclass(frozen=True)
class _SplitRow:
    clip: str
    split: Literal["train", "test"]


def labelled(folder: Path, split: str = "train") -> list[Footage]:
    """The footage of a folder with labels.csv, or of one with a folder for each class."""
    if (folder / "labels.csv").is_file():
        return _boxed(folder, split)
    if split == "test":
        raise InputError(f"{folder}: a test split needs labels.csv and scenes.csv")
    found = [
        Footage(path, str(path.relative_to(folder)), own.name)
        for own in _entries(folder)
        if own.is_dir()
        for path in _recordings(own)
    ]
    if not found:
        raise InputError(f"{folder}: holds neither labels.csv nor a folder of pictures, videos or bags for each class")
    return found


def unlabelled(folder: Path, label: str = UNLABELLED) -> list[Footage]:
    """All recordings under a folder, but for those that its scenes.csv or train.txt keeps for testing."""
    if (folder / "labels.csv").is_file():
        paths = [each.path for each in _boxed(folder, "train")]
    elif (folder / "train.txt").is_file():
        names = set((folder / "train.txt").read_text("utf-8-sig", "replace").split())
        paths = [path for path in _entries(folder / "images") if path.stem in names]
    else:
        paths = [folder] if is_bag(folder) or folder.is_file() else list(_recordings(folder))
    if not paths:
        raise InputError(f"{folder}: holds no bags, videos or pictures")
    return [Footage(path, path.name if path == folder else str(path.relative_to(folder)), label) for path in paths]


def pictures(folder: Path) -> list[tuple[Path, Box | None]]:
    """The pictures under a folder, each with its target's box if index.csv gives it."""
    if (folder / "index.csv").is_file():
        return [
            (folder / row.file, Box(row.x, row.y, row.w, row.h)) for row in read_rows(folder / "index.csv", _IndexRow)
        ]
    found = [path for path in natsorted(folder.rglob("[!.]*")) if path.suffix.lower() in IMAGES]
    if not found:
        raise InputError(f"{folder}: holds no pictures")
    return [(path, None) for path in found]


def _boxed(folder: Path, split: str) -> list[Footage]:
    files = {name: path for path in _entries(folder / "clips") for name in (path.stem, path.name)}
    boxes: dict[Path, dict[int, list[Box]]] = {}
    for row in read_rows(folder / "labels.csv", _LabelRow):
        if row.clip not in files:
            raise InputError(f"{folder / 'labels.csv'}: the clip '{row.clip}' is not in {folder / 'clips'}")
        box = Box(row.x, row.y, row.w, row.h, row.class_)
        boxes.setdefault(files[row.clip], {}).setdefault(int(row.frame), []).append(box)
    splits = read_rows(folder / "scenes.csv", _SplitRow) if (folder / "scenes.csv").is_file() else []
    if strangers := [row.clip for row in splits if row.split == "test" and row.clip not in files]:
        raise InputError(f"{folder / 'scenes.csv'}: the clip '{strangers[0]}' is not in {folder / 'clips'}")
    tests = {files[row.clip] for row in splits if row.split == "test"}
    chosen = [path for path in natsorted(boxes) if (path in tests) == (split == "test")]
    if not chosen:
        raise InputError(f"{folder}: no labelled clip is in the split '{split}'")
    return [Footage(path, path.name, boxes=boxes[path]) for path in chosen]


def _entries(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    return natsorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))


def _recordings(folder: Path) -> Iterator[Path]:
    """Pictures in `folder` itself are stills, and those in a folder below it are the frames of one recording."""
    for path in _entries(folder):
        if path.is_file():
            if path.suffix.lower() in (*IMAGES, *VIDEOS) or (is_bag(path) and path.name != "metadata.yaml"):
                yield path
        elif is_bag(path) and (path / "metadata.yaml").is_file():
            yield path
        else:
            inner = list(_recordings(path))
            frames = [each for each in inner if each.parent == path and each.suffix.lower() in IMAGES]
            yield from [path] if frames and len(frames) == len(inner) else inner


def read_rows(path: Path, kind: type[Row]) -> list[Row]:
    """The rows of a CSV file as a dataclass of text and numbers. A field with a default may be absent or empty."""
    columns = {column.name.rstrip("_"): column for column in fields(kind)}  # type: ignore[arg-type]
    numeric = {name for name, hint in get_type_hints(kind).items() if float in (hint, *get_args(hint))}
    needed = [name for name, column in columns.items() if column.default is MISSING]
    found = []
    for row in Table(path, {name: OTHER_NAMES.get(name, ()) for name in columns}, needed):
        cells = {c.name: row.number(name) if c.name in numeric else row.text(name) for name, c in columns.items()}
        given = {name: cell for name, cell in cells.items() if cell not in (None, "")}
        found.append(parse(kind, given, f"{path}: line {row.line}"))
    return found
