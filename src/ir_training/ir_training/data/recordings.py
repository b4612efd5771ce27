"""Frames of bags, videos and folders as items."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ir_perception.errors import InputError
from ir_perception.sources import open_recording
from ir_training.classification.footage import Footage
from ir_training.data.boxes import labels_from_boxes
from ir_training.data.items import Item, Labelled
from ir_training.data.pictures import grey

MAX_FRAMES = 200  # of one recording, evenly spread


def item_of(footage: Footage, every: int) -> Item:
    """Each `every`-th labelled frame, or, if the footage has no boxes at all, frames that hold no target."""
    return Item(footage.name, partial(_load, footage, every))


def _load(footage: Footage, every: int) -> list[Labelled]:
    return list(_frames(footage, every))


def _frames(footage: Footage, every: int) -> Iterator[Labelled]:
    recording = open_recording([footage.path])
    cameras = len(recording.config.cameras)
    if footage.boxes and cameras > 1:
        raise InputError(f"{footage.path}: holds {cameras} cameras, but boxes can only be for a recording of one")
    numbers = sorted(footage.boxes) if footage.boxes else range(max(recording.length, 1))
    wanted = set(numbers[:: max(every, -(-len(numbers) * cameras // MAX_FRAMES))])
    for number, frames in enumerate(recording.sets()):
        if number in wanted:
            wanted.remove(number)
            for frame in frames:
                pixels = grey(frame.pixels, frame.camera)
                boxes = footage.boxes[number] if footage.boxes else []
                yield pixels, labels_from_boxes(pixels, boxes) if boxes else np.zeros(pixels.shape, np.uint8)
    if wanted and footage.boxes:
        raise InputError(f"{footage.path}: has no frame {min(wanted)}, which is labelled; frames count from 0")
