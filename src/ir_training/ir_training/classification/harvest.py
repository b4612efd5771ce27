"""Cuts crops from recordings with the product's own pipeline, so that training sees what the robot will."""

import hashlib
import logging
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ir_perception.arrays import Array
from ir_perception.blobs import Blob
from ir_perception.bundle import Bundle
from ir_perception.classification import UNKNOWN
from ir_perception.classification.crops import crop, resample, window
from ir_perception.classification.spec import CropSpec
from ir_perception.config import Config
from ir_perception.errors import InputError
from ir_perception.intake.decode import decode_file
from ir_perception.pipeline import Pipeline
from ir_perception.sources import is_bag, open_recording
from ir_training.classification.collector import Collector
from ir_training.classification.copies import USUAL_LENGTH, Change, Copy
from ir_training.classification.examples import UNLABELLED, Examples, Look
from ir_training.classification.footage import Footage
from ir_training.halmstad import Box

log = logging.getLogger(__name__)

VERSION = 2  # of what is cached
PATCH_INTERVAL_S = 0.5  # between patches of background
SHRINKABLE = 5  # pixels
COPIED = {"noisy": 1 / 3, "distant": 1 / 3, "far": 2 / 3}  # of a recording
BOX_FILL = 0.7  # how much of a loose box's side its target takes


@dataclass
class Harvester:
    """Keeps each recording's crops in `cache`, until the recording, its labels or the segmenter change."""

    config: Config
    crop: CropSpec
    cache: Path

    def __post_init__(self) -> None:
        self._collector = Collector(self.crop)
        self._segmenter = Bundle.open(self.config.model).manifest.segmenter
        self._pipelines: dict[tuple[tuple[str, ...], bool], Pipeline] = {}

    def cut(
        self, footage: Sequence[Footage], copy: Copy = "plain", limit: int | None = None, length: float = USUAL_LENGTH
    ) -> Examples:
        """A recording is read until it has given `limit` crops. `length` is its target's, for a far copy."""
        parts = []
        for each in tqdm(footage, "Cutting crops", unit="recording", disable=None, leave=False):
            files = sorted(each.path.iterdir()) if each.path.is_dir() else [each.path]
            state = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
            key = (
                VERSION,
                each.name,
                each.label,
                each.boxes,
                state,
                copy,
                limit,
                length,
                self._segmenter,
                self.config,
                self.crop,
            )
            path = self.cache / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.npz"
            if not path.is_file():
                Examples.of(self._looks(each, copy, limit, length), self.crop.side, copy).save(path)
            parts.append(Examples.load(path))
            if copy == "plain" and (each.boxes or each.label not in (UNLABELLED, UNKNOWN)) and not parts[-1].labels():
                log.warning("%s: the detector finds none of its labelled targets.", each.path)
        return Examples.join(parts)

    def cut_copies(self, footage: Sequence[Footage], plain: Examples, copy: Copy) -> list[Examples]:
        """Copies of the first part of each recording. A distant one needs targets that are large enough to shrink."""
        named, parts = np.isin(plain.label, plain.labels()), []
        for each in footage:
            own = plain.clip == each.name
            if copy != "plain" and (own & named).any() and (copy == "noisy" or not each.still):
                length = float(np.median(plain.sizes[own & named].max(1)))
                if copy != "distant" or length >= SHRINKABLE:
                    parts.append(self.cut([each], copy, math.ceil(own.sum() * COPIED[copy]), length))
        return parts

    def _looks(self, footage: Footage, copy: Copy, limit: int | None, length: float) -> list[Look]:
        config = self.config
        if not is_bag(footage.path):  # a video or a folder is the first camera's
            config = replace(config, cameras=config.cameras[:1] or ("camera",))
        recording = open_recording([footage.path], config, footage.still)
        if footage.boxes and len(recording.config.cameras) > 1:
            raise InputError(f"{footage.path}: has several cameras; give a `config` that names the labelled one")
        key = (recording.config.cameras, footage.still)
        if key not in self._pipelines:
            self._pipelines[key] = Pipeline(recording.config, footage.still, self._collector)
        pipeline, collector, rng = (
            self._pipelines[key],
            self._collector,
            np.random.default_rng(zlib.crc32(footage.name.encode())),
        )
        pipeline.reset()
        looks: list[Look] = []
        change, patched = Change(copy, rng, length), -np.inf
        for index, frames in enumerate(recording.sets(pipeline.rig)):
            number = index if frames[0].number is None else frames[0].number
            collector.seen, collector.fresh = [], []
            pipeline.process([replace(frame, pixels=change(frame.pixels)) for frame in frames])
            for look in collector.fresh:
                look.label = _label(look.blob, collector.seen, footage, number, change.scale)
            looks += collector.fresh
            if collector.picture is not None and collector.fresh[0].stamp - patched >= PATCH_INTERVAL_S:
                patched = collector.fresh[0].stamp
                looks += self._patch(
                    collector.picture, [*collector.seen, *(look.blob for look in collector.fresh)], rng
                )
            if footage.still and not looks and footage.label not in (UNLABELLED, UNKNOWN):
                pixels = pipeline.cameras[frames[0].camera].prepare(frames[0]).pixels
                blob = _blob(None, pixels)  # a picture cut so close that the detector has nothing to compare
                looks.append(Look(crop(pixels, blob, self.crop), blob, "", footage.label, 1))
            if limit is not None and len(looks) >= limit:
                break
        if footage.boxes and is_bag(footage.path) and any(each.malformed for each in recording.gate.refusals.values()):
            raise InputError(f"{footage.path}: has unreadable frames, so its boxes cannot be matched by frame number")
        collector.finish(rng)
        return [replace(look, clip=footage.name) for look in looks]

    def _patch(self, pixels: Array, blobs: list[Blob], rng: np.random.Generator) -> list[Look]:
        """A piece of the background, unless the spot drawn is near a target."""
        y, x = rng.random(2) * pixels.shape
        patch = Blob(x, y, 0, 0, np.ones((rng.choice([4, 6, 8, 16]),) * 2, bool), 0)
        if any(
            max(abs(x - blob.x), abs(y - blob.y)) < window(patch, self.crop) + max(blob.w, blob.h) for blob in blobs
        ):
            return []
        return [Look(crop(pixels, patch, self.crop), patch, "", UNKNOWN)]


def colour_crops(pictures: Sequence[tuple[Path, Box | None]], spec: CropSpec) -> Examples:
    """Crops in colour, for HSV views. A picture with no box is taken to be a crop already."""
    looks = []
    for path, box in pictures:
        try:
            pixels = decode_file(path.read_bytes())
        except (OSError, InputError) as error:
            raise InputError(f"{path}: {error.strerror if isinstance(error, OSError) else error}") from error
        if pixels.ndim != 3 or pixels.dtype != np.uint8:
            raise InputError(f"{path}: not an 8-bit colour picture; list thermal pictures under `sets`")
        blob = _blob(box, pixels)
        looks.append(Look((resample(pixels[..., :3], blob, spec) / 255).clip(0, 1), blob, path.name, track=1))
    return Examples.of(looks, spec.side)


def _blob(box: Box | None, pixels: Array) -> Blob:
    fill, box = (BOX_FILL, box) if box else (0.5, Box(0, 0, pixels.shape[1], pixels.shape[0]))
    mask = np.ones((max(round(box.h * fill), 1), max(round(box.w * fill), 1)), bool)
    return Blob(box.x + box.w / 2 - 0.5, box.y + box.h / 2 - 0.5, 0, 0, mask, 1)


def _label(blob: Blob, seen: list[Blob], footage: Footage, number: int, scale: float) -> str:
    """A box labels the largest blob in it, and a class's folder labels the best blob of each frame."""
    if footage.boxes is None:
        best = all(blob.score * blob.mask.size >= each.score * each.mask.size for each in seen)
        return footage.label if best or footage.label == UNKNOWN else UNLABELLED
    boxes = [Box(b.x * scale, b.y * scale, b.w * scale, b.h * scale, b.label) for b in footage.boxes.get(number, [])]
    for box in sorted(boxes, key=lambda box: np.hypot(box.x + box.w / 2 - blob.x, box.y + box.h / 2 - blob.y)):
        if box.holds(blob.x, blob.y):
            largest = all(blob.mask.sum() >= each.mask.sum() for each in seen if box.holds(each.x, each.y))
            return box.label if largest else UNLABELLED
    return UNKNOWN if boxes else UNLABELLED
