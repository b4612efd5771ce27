"""The cascade: a scout reads each whole picture, and a refiner segments the few windows that it marks."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ir_perception.arrays import Array
from ir_perception.blobs import Blob, Segmentation
from ir_perception.inference import Backend, Network
from ir_perception.segmentation import windows
from ir_perception.segmentation.extract import extract, merged
from ir_perception.segmentation.normalise import normalise
from ir_perception.segmentation.picture import Picture

if TYPE_CHECKING:
    from ir_perception.bundle import Bundle

MAX_WINDOWS = 64
STAGES = ("normalise", "scout", "refine", "blobs", "networks")


class Segmenter:
    """Segments pictures with a bundle's networks. One caller at a time."""

    def __init__(self, bundle: Bundle, backend: Backend, max_windows: int = MAX_WINDOWS) -> None:
        self._spec = spec = bundle.manifest.segmenter
        self._scout = backend.load(bundle.folder, spec.scout)
        self._refiner = backend.load(bundle.folder, spec.refiner) if spec.refiner else None
        self._side = (spec.refiner.side if spec.refiner else None) or 0
        self._candidate = _logit(spec.decision.candidate)
        self.max_windows = max_windows  # for each picture
        self.threshold = spec.decision.threshold
        self.timings = dict.fromkeys(STAGES, 0.0)  # seconds of the last call; "networks" is part of the others

    def segment(self, pictures: Sequence[Picture]) -> list[Segmentation]:
        """The blobs of each picture."""
        self.timings = dict.fromkeys(STAGES, 0.0)
        frames, heats = self._scouted(pictures)
        results = [Segmentation() for _ in pictures]
        with self._timed("refine"):
            patches = self._refined(pictures, frames, heats, results)
        with self._timed("blobs"):
            for picture, heat, own, result in zip(pictures, heats, patches, results, strict=True):
                blobs = [self._scored(blob, heat) for patch in own for blob in extract(*_visible(picture, *patch))]
                result.blobs = merged([blob for blob in blobs if blob.score >= self.threshold])
                result.faint = merged([blob for blob in blobs if blob.score < self.threshold])
        return results

    def _scouted(self, pictures: Sequence[Picture]) -> tuple[list[Array], list[Array]]:
        """Each picture normalised, and the scout's logits for its cells. Pictures of one size are one batch."""
        spec, frames, heats = self._spec, {}, {}
        for height, width in {picture.pixels.shape for picture in pictures}:
            members = [k for k, picture in enumerate(pictures) if picture.pixels.shape == (height, width)]
            with self._timed("normalise"):
                padded = (height + -height % spec.multiple, width + -width % spec.multiple)
                batch = np.empty((len(members), 1, *padded), np.float32)
                for k, plane in zip(members, batch[:, 0], strict=True):
                    frames[k] = normalise(pictures[k].pixels, spec.contrast, pictures[k].step, plane[:height, :width])
                    if padded != (height, width):
                        plane[:] = np.pad(frames[k], ((0, padded[0] - height), (0, padded[1] - width)), "reflect")
            with self._timed("scout"):
                for k, heat in zip(members, self._run(self._scout, batch), strict=True):
                    heats[k] = heat[: -(-height // spec.cell), : -(-width // spec.cell)]
        return [frames[k] for k in sorted(frames)], [heats[k] for k in sorted(heats)]

    def _refined(
        self, pictures: Sequence[Picture], frames: list[Array], heats: list[Array], results: list[Segmentation]
    ) -> list[list[tuple[int, int, Array]]]:
        """For each picture, the top, left and probabilities of the patches that may hold targets."""
        if self._refiner is None:
            return [[(0, 0, _sigmoid(heat))] for heat in heats]
        size, chosen = self._spec.window, []
        for picture, heat, result in zip(pictures, heats, results, strict=True):
            corners, result.truncated = windows.choose(self._spots(picture, heat), size, self.max_windows)
            result.windows = len(corners)
            chosen.append([windows.inside(corner, size, picture.pixels.shape) for corner in corners])
        places = [(frame, *corner) for frame, corners in zip(frames, chosen, strict=True) for corner in corners]
        if not places:
            return [[] for _ in pictures]
        batch, margin = np.zeros((len(places), 1, self._side, self._side), np.float32), (self._side - size) // 2
        for (frame, top, left), plane in zip(places, batch[:, 0], strict=True):
            windows.cut(frame, top - margin, left - margin, plane)
        answers = np.split(_sigmoid(self._run(self._refiner, batch)), np.cumsum([len(own) for own in chosen]))
        return [list(windows.join(corners, own)) for corners, own in zip(chosen, answers, strict=False)]

    def _spots(self, picture: Picture, heat: Array) -> Array:
        """The (y, x) pixels that deserve a window: the scout's cells, hottest first, and then the hints."""
        cell, (height, width) = self._spec.cell, picture.pixels.shape
        rows, columns = np.divmod(np.flatnonzero(heat > self._candidate), heat.shape[1])
        spots = np.stack([rows, columns], 1)[np.argsort(-heat[rows, columns], kind="stable")] * cell + cell // 2
        hints = [(round(y), round(x)) for x, y in picture.hints if -1 < x < width and -1 < y < height]
        if hints:
            spots = np.concatenate([spots, hints])
        if picture.ignore is not None and len(spots):
            around = np.arange(cell) - cell // 2
            ys, xs = (spots[:, :1] + around).clip(0, height - 1), (spots[:, 1:] + around).clip(0, width - 1)
            spots = spots[~picture.ignore[ys[:, :, None], xs[:, None]].all(axis=(1, 2))]
        return spots

    def _scored(self, blob: Blob, heat: Array) -> Blob:
        """The blob, scored by a weighted mean of its own peak logit and the scout's.

        The refiner learnt only from the scout's candidates, so under a hint with a colder scout it is trusted less.
        """
        cell, share = self._spec.cell, self._spec.decision.scout_share
        rows = slice(blob.top // cell, (blob.top + blob.h - 1) // cell + 1)
        columns = slice(blob.left // cell, (blob.left + blob.w - 1) // cell + 1)
        scout = float(heat[rows, columns].max())
        logit = share * scout + (1 - share) * _logit(blob.score)
        return replace(blob, score=(0.5 + 0.5 * math.tanh(logit / 2)) * math.exp(min(scout - self._candidate, 0) / 2))

    def _run(self, network: Network, batch: Array) -> Array:
        with self._timed("networks"):
            return network(batch)[:, 0]

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.timings[stage] += time.perf_counter() - began


def _logit(probability: float) -> float:
    return math.log((probability + 1e-6) / (1 - probability + 1e-6))


def _sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def _visible(picture: Picture, top: int, left: int, patch: Array) -> tuple[Array, int, int]:
    """The part of a patch that is inside the picture, zero where ignored, with its new top and left."""
    height, width = picture.pixels.shape
    patch = patch[max(-top, 0) : height - top, max(-left, 0) : width - left]
    top, left = max(top, 0), max(left, 0)
    if picture.ignore is not None:
        patch = patch * ~picture.ignore[top : top + patch.shape[0], left : left + patch.shape[1]]
    return patch, top, left
