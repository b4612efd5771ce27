"""The cascade: a scout reads each picture, a refiner segments the windows that it marks, a judge weighs each blob."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ir_perception.arrays import Array
from ir_perception.blobs import Blob, Segmentation
from ir_perception.inference import Backend, Network
from ir_perception.segmentation import judge, windows
from ir_perception.segmentation.extract import extract, merged
from ir_perception.segmentation.normalise import normalise
from ir_perception.segmentation.picture import Picture

if TYPE_CHECKING:
    from ir_perception.bundle import Bundle

MAX_WINDOWS = 64
COLD_RIM = 8  # pixels at a picture's edge, where the scout sees cold spots that are not there
JUDGED = 4  # blobs, at most, for each window of the limit
STAGES = ("normalise", "scout", "refine", "judge", "blobs", "networks")


@dataclass
class _Search:
    """The warm or the cold targets of one picture."""

    picture: Picture
    heat: Array  # the scout's logits
    cold: bool
    result: Segmentation  # the picture's, which both searches add to


class Segmenter:
    """Segments pictures with a bundle's networks. One caller at a time."""

    def __init__(self, bundle: Bundle, backend: Backend, max_windows: int = MAX_WINDOWS) -> None:
        self._spec = spec = bundle.manifest.segmenter
        self._scout = backend.load(bundle.folder, spec.scout)
        self._refiner = backend.load(bundle.folder, spec.refiner) if spec.refiner else None
        self._judge = backend.load(bundle.folder, spec.judge) if spec.judge else None
        self._side = (spec.refiner.side if spec.refiner else None) or 0
        self._candidate = _logit(spec.decision.candidate)
        self.max_windows = max_windows  # for each picture
        self.is_cascade, self.has_judge = spec.refiner is not None, spec.judge is not None
        self.threshold = spec.decision.threshold
        self.timings = dict.fromkeys(STAGES, 0.0)  # seconds of the last call; "networks" is part of the others

    def segment(self, pictures: Sequence[Picture]) -> list[Segmentation]:
        """The blobs of each picture."""
        results = self.propose(pictures)
        with self.timed("judge"):
            self._judge_all(results)
        with self.timed("blobs"):
            for result in results:
                result.faint = merged([blob for blob in result.blobs if blob.score < self.threshold])
                result.blobs = merged([blob for blob in result.blobs if blob.score >= self.threshold])
        return results

    def propose(self, pictures: Sequence[Picture]) -> list[Segmentation]:
        """All the blobs of each picture, however faint, before the judge has seen them."""
        self.timings = dict.fromkeys(STAGES, 0.0)
        frames, heats = self._scouted(pictures)
        results = [Segmentation(frame=frame) for frame in frames]
        searches = [
            _Search(picture, plane, cold, result)
            for picture, heat, result in zip(pictures, heats, results, strict=True)
            for plane, cold in zip(heat, (False, True), strict=False)
        ]
        with self.timed("refine"):
            patches = self._refined(searches)
        with self.timed("blobs"):
            for search, own in zip(searches, patches, strict=True):
                blobs = (blob for patch in own for blob in extract(*_visible(search.picture, *patch)))
                search.result.blobs += [self._scored(blob, search) for blob in blobs]
        return results

    def second_opinion(self, result: Segmentation, blob: Blob) -> float:
        """The score of a blob that was found by other means in the result's picture, once any judge has seen it."""
        own = Segmentation([blob], frame=result.frame)
        self._judge_all([own])
        return own.blobs[0].score

    def _scouted(self, pictures: Sequence[Picture]) -> tuple[list[Array], list[Array]]:
        """Each picture normalised, and the scout's logits for its cells. Pictures of one size are one batch."""
        spec, frames, heats = self._spec, {}, {}
        for height, width in {picture.pixels.shape for picture in pictures}:
            members = [k for k, picture in enumerate(pictures) if picture.pixels.shape == (height, width)]
            with self.timed("normalise"):
                padded = (height + -height % spec.multiple, width + -width % spec.multiple)
                batch = np.empty((len(members), 1, *padded), np.float32)
                for k, plane in zip(members, batch[:, 0], strict=True):
                    frames[k] = normalise(pictures[k].pixels, spec.contrast, pictures[k].step, plane[:height, :width])
                    if padded != (height, width):
                        plane[:] = np.pad(frames[k], ((0, padded[0] - height), (0, padded[1] - width)), "reflect")
            with self.timed("scout"):
                for k, heat in zip(members, self._run(self._scout, batch), strict=True):
                    heats[k] = heat[:, : -(-height // spec.cell), : -(-width // spec.cell)]
        return [frames[k] for k in sorted(frames)], [heats[k] for k in sorted(heats)]

    def _refined(self, searches: list[_Search]) -> list[list[tuple[int, int, Array]]]:
        """For each search, the top, left and probabilities of the patches that may hold targets."""
        if self._refiner is None:
            return [[(0, 0, _sigmoid(search.heat))] for search in searches]
        size, chosen = self._spec.window, []
        for search in searches:
            corners, truncated = windows.choose(self._spots(search), size, self.max_windows - search.result.windows)
            search.result.windows += len(corners)
            search.result.truncated |= truncated
            chosen.append([windows.inside(corner, size, search.picture.pixels.shape) for corner in corners])
        places = [(search, *corner) for search, corners in zip(searches, chosen, strict=True) for corner in corners]
        if not places:
            return [[] for _ in searches]
        batch, margin = np.zeros((len(places), 1, self._side, self._side), np.float32), (self._side - size) // 2
        for (search, top, left), plane in zip(places, batch[:, 0], strict=True):
            windows.cut(search.result.frame, top - margin, left - margin, plane)
            if search.cold:  # the refiner knows only warm targets
                np.negative(plane, out=plane)
        answers = _sigmoid(self._run(self._refiner, batch)[:, 0])
        parts = np.split(answers, np.cumsum([len(own) for own in chosen]))
        return [list(windows.join(corners, own)) for corners, own in zip(chosen, parts, strict=False)]

    def _spots(self, search: _Search) -> Array:
        """The (y, x) pixels that deserve a window: the scout's cells, hottest first, and then the hints."""
        picture, heat, cell = search.picture, search.heat, self._spec.cell
        height, width = picture.pixels.shape
        least = _logit(self._spec.decision.cold_candidate) if search.cold else self._candidate
        rows, columns = np.divmod(np.flatnonzero(heat > least), heat.shape[1])
        spots = np.stack([rows, columns], 1)[np.argsort(-heat[rows, columns], kind="stable")] * cell + cell // 2
        hints = [(round(y), round(x)) for x, y in picture.hints if -1 < x < width and -1 < y < height]
        if search.cold:
            spots = spots[((spots >= COLD_RIM) & (spots < np.array([height, width]) - COLD_RIM)).all(axis=1)]
        elif hints:
            spots = np.concatenate([spots, hints])
        if picture.ignore is not None and len(spots):
            around = np.arange(cell) - cell // 2
            ys, xs = (spots[:, :1] + around).clip(0, height - 1), (spots[:, 1:] + around).clip(0, width - 1)
            spots = spots[~picture.ignore[ys[:, :, None], xs[:, None]].all(axis=(1, 2))]
        return spots

    def _scored(self, blob: Blob, search: _Search) -> Blob:
        """The blob, scored by a weighted mean of its own peak logit and the scout's.

        The refiner learnt only from the scout's candidates, so under a hint with a colder scout it is trusted less.
        """
        cell, share = self._spec.cell, self._spec.decision.scout_share
        rows = slice(blob.top // cell, (blob.top + blob.h - 1) // cell + 1)
        columns = slice(blob.left // cell, (blob.left + blob.w - 1) // cell + 1)
        scout = float(search.heat[rows, columns].max())
        score = _mixed(blob.score, scout, share) * math.exp(min(scout - self._candidate, 0) / 2)
        return replace(blob, score=score, cold=search.cold)

    def _judge_all(self, results: list[Segmentation]) -> None:
        """Mixes the judge's logit into each score. Past the limit, a picture's weakest blobs keep their own."""
        if self._judge is None:
            return
        cases = []
        for result in results:
            result.blobs.sort(key=lambda blob: -blob.score)
            cases += [(result.frame, result.blobs, k) for k in range(min(len(result.blobs), JUDGED * self.max_windows))]
        if not cases:
            return
        batch = np.empty((len(cases), judge.CHANNELS, judge.SIDE, judge.SIDE), np.float32)
        for (frame, blobs, k), planes in zip(cases, batch, strict=True):
            judge.views(frame, blobs[k], planes)
        for (_, blobs, k), logit in zip(cases, self._run(self._judge, batch).ravel().tolist(), strict=True):
            blob, decision = blobs[k], self._spec.decision
            score = _mixed(blob.score, logit - decision.cold_doubt * blob.cold, decision.judge_share)
            blobs[k] = replace(blob, score=score)

    def _run(self, network: Network, batch: Array) -> Array:
        with self.timed("networks"):
            return network(batch)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        """Adds to the last call's `timings`."""
        began = time.perf_counter()
        yield
        self.timings[stage] += time.perf_counter() - began


def _logit(probability: float) -> float:
    return math.log((probability + 1e-6) / (1 - probability + 1e-6))


def _mixed(probability: float, logit: float, share: float) -> float:
    """The probability, with this share of its logit replaced by the other."""
    return 0.5 + 0.5 * math.tanh((share * logit + (1 - share) * _logit(probability)) / 2)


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
