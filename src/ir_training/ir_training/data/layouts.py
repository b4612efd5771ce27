"""Finds the items of a data set, and names what is missing before any of it is used."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Literal

from natsort import natsorted

from ir_perception.errors import InputError
from ir_perception.evaluation.true_masks import SUFFIXES, read_mask
from ir_perception.sources.media import IMAGES
from ir_training.classification import footage
from ir_training.data import annotations
from ir_training.data.boxes import labels_from_boxes
from ir_training.data.items import Item, Labelled
from ir_training.data.pictures import read_picture, size_of
from ir_training.data.recordings import item_of
from ir_training.halmstad import Box

Split = Literal["train", "test"]

PICTURE_FOLDERS = ("images", "image", "img", "imgs", "irstd1k_img", "jpegimages")
MASK_FOLDERS = ("masks", "mask", "labels", "label", "irstd1k_label", "segmentationclass")
LISTS = {"train": ("trainval.txt", "train.txt", "img_idx/train*.txt"), "test": ("test.txt", "img_idx/test*.txt")}
COCO_FILES = ("annotations.json", "_annotations.coco.json")


def find_items(folder: Path, split: Split, every: int = 1, empty: bool = False) -> list[Item]:
    """The items of a split in natural order. `empty` says that the set has no targets, and so needs no labels."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    if (folder / "clips").is_dir() and not empty:
        return [item_of(each, every) for each in footage.labelled(folder, split)]
    if empty and not _child(folder, PICTURE_FOLDERS):
        return [item_of(each, every) for each in footage.unlabelled(folder)]
    divided = bool(_child(folder / split, PICTURE_FOLDERS))  # train/images and train/masks
    folder = folder / split if divided else folder
    images = _child(folder, PICTURE_FOLDERS)
    if images is None:
        raise InputError(f"{folder}: has no folder `images` or `clips`")
    below = split if (images / split).is_dir() else ""  # images/train and masks/train
    pictures = _by_stem(images / below)
    stems = list(pictures) if divided or below else _listed(folder, split, pictures)
    if not stems:
        raise InputError(f"{images / below}: holds no pictures of the split '{split}'")
    if empty:
        return [Item(stem, partial(_boxed, pictures[stem], [])) for stem in stems]
    masks = _child(folder, MASK_FOLDERS)
    if masks and (files := _by_stem(masks / below)):
        return [Item(stem, partial(_masked, pictures[stem], _mask_of(pictures[stem], files, masks))) for stem in stems]
    boxes = _boxes(folder, masks / below if masks else None, pictures)
    if unlisted := [stem for stem in stems if stem not in boxes]:
        raise InputError(f"{pictures[unlisted[0]]}: the annotations do not list it")
    return [Item(stem, partial(_boxed, pictures[stem], boxes[stem])) for stem in stems]


def is_unlabelled(folder: Path) -> bool:
    """Whether a folder of `images` has nothing that could be labels."""
    others = [path for path in folder.iterdir() if path.is_dir() or path.suffix.lower() in (".csv", ".json")]
    return others == [_child(folder, PICTURE_FOLDERS)]


def has_test_split(folder: Path) -> bool:
    marks = (*LISTS["test"], "scenes.csv", "test/images", "images/test")
    return any(any(folder.glob(mark)) for mark in marks)


def _child(folder: Path, names: Iterable[str]) -> Path | None:
    children = {path.name.lower(): path for path in folder.glob("*") if path.is_dir()}
    return next((children[name] for name in names if name in children), None)


def _by_stem(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in natsorted(folder.glob("[!.]*")):
        if path.suffix.lower() in IMAGES and files.setdefault(path.stem, path) != path:
            raise InputError(f"{path}: has the same name as {files[path.stem].name}, so their labels are ambiguous")
    return files


def _listed(folder: Path, split: Split, pictures: Mapping[str, Path]) -> list[str]:
    """The stems in the split's list. With no list, training takes all that are not kept for testing."""

    def read(kind: Split) -> set[str] | None:
        path = next((path for pattern in LISTS[kind] for path in sorted(folder.glob(pattern))), None)
        if path is None:
            return None
        stems = set()
        for line in filter(None, map(str.strip, path.read_text("utf-8-sig", "replace").splitlines())):
            file = PureWindowsPath(line)
            stems.add(stem := file.name if file.name in pictures else file.stem)
            if stem not in pictures and (kind == split or not line.isprintable()):
                raise InputError(f"{path}: there is no picture {line!r:.80}")
        return stems

    tests = read("test")
    if split == "test":
        if tests is None:
            raise InputError(f"{folder}: has no test.txt")
        return [stem for stem in pictures if stem in tests]
    trains = read("train")
    if both := (trains or set()) & (tests or set()):
        raise InputError(f"{folder}: '{min(both)}' is listed both for training and for testing")
    return [stem for stem in pictures if (stem not in (tests or ()) if trains is None else stem in trains)]


def _mask_of(picture: Path, masks: Mapping[str, Path], folder: Path) -> Path:
    mask = next((masks[picture.stem + suffix] for suffix in SUFFIXES if picture.stem + suffix in masks), None)
    if mask is None:
        raise InputError(f"{picture}: has no mask in {folder}; a picture with no target needs a black one")
    if (size := size_of(mask)) != (wanted := size_of(picture)):
        raise InputError("{}: the mask is {}x{}, but its picture is {}x{}".format(mask, *size, *wanted))
    return mask


def _boxes(folder: Path, yolo: Path | None, pictures: Mapping[str, Path]) -> annotations.Boxes:
    if (folder / "labels.csv").is_file():
        return annotations.from_csv(folder / "labels.csv", pictures)
    for name in COCO_FILES:
        if (folder / name).is_file():
            return annotations.from_coco(folder / name, pictures)
    if yolo:
        return annotations.from_yolo(yolo, pictures)
    raise InputError(
        f"{folder}: has no masks, labels.csv, annotations.json or YOLO labels; "
        "if it holds no targets, mark it `empty: true` in the recipe"
    )


def _masked(picture: Path, mask: Path) -> list[Labelled]:
    return [(read_picture(picture), read_mask(mask).astype("uint8"))]


def _boxed(picture: Path, boxes: list[Box]) -> list[Labelled]:
    pixels = read_picture(picture)
    return [(pixels, labels_from_boxes(pixels, boxes))]
