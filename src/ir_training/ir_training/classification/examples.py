"""Crops of targets with what is known about each, as columns."""

from __future__ import annotations

import fnmatch
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from ir_perception.arrays import Array
from ir_perception.blobs import Blob
from ir_perception.classification.spec import MOTION_FEATURES, UNKNOWN
from ir_perception.files import replacing
from ir_training.classification.copies import Copy

UNLABELLED = ""
SIZES = (1, 4, 6, 10, 20, 10_000)  # the edges of the bins of a mask's longer side
FULL_BIN = 200  # looks; a class with fewer at some size counts for that much less there
VARIANTS = 3  # of each track's motion, flown at other paces
RUNS, HELD_OUT = 8, (1, 5)  # each class's clips are cut into this many runs, of which these are for validation


def named(motion: Array, names: Sequence[str]) -> Array:
    """Those of MOTION_FEATURES, along the last axis."""
    return motion[..., [MOTION_FEATURES.index(name) for name in names]]


@dataclass
class Look:
    """One row of `Examples`."""

    crop: Array
    blob: Blob
    clip: str
    label: str = UNLABELLED  # `unknown` is clutter
    track: int = 0  # within its clip; 0 is a patch of background, which nothing detected
    stamp: float = 0.0
    motion: Array | None = None  # all of MOTION_FEATURES
    frames: int = 1  # for which the track's verdict stood on this look
    variants: Array | None = None  # rows like `motion`


@dataclass(frozen=True)
class Examples:
    """The looks of one track are consecutive, in time order."""

    crops: Array  # float16, (N, side, side); colour ones have a last axis of blue, green and red from 0 to 1
    sizes: Array  # each mask's width and height
    pixels: Array
    clip: Array
    label: Array
    track: Array
    stamp: Array
    motion: Array  # NaN where the track was too short
    variants: Array
    frames: Array
    copy: Array  # of the clip, that it was cut from

    @classmethod
    def of(cls, looks: Sequence[Look], side: int, copy: Copy = "plain") -> Examples:
        looks = sorted(looks, key=lambda look: (look.clip, look.track))
        motion = np.full((len(looks), 1 + VARIANTS, len(MOTION_FEATURES)), np.nan, np.float32)
        for rows, look in zip(motion, looks, strict=True):
            rows[0], rows[1:] = (np.nan if each is None else each for each in (look.motion, look.variants))
        return cls(
            crops=np.array([look.crop for look in looks] or np.zeros((0, side, side)), np.float16),
            sizes=np.array([(look.blob.w, look.blob.h) for look in looks], np.float32).reshape(-1, 2),
            pixels=np.array([look.blob.mask.sum() for look in looks], int),
            clip=np.array([look.clip for look in looks], str),
            label=np.array([look.label for look in looks], str),
            track=np.array([look.track for look in looks], int),
            stamp=np.array([look.stamp for look in looks], float),
            motion=motion[:, 0],
            variants=motion[:, 1:],
            frames=np.array([look.frames for look in looks], int),
            copy=np.full(len(looks), copy),
        )

    @classmethod
    def join(cls, parts: Sequence[Examples]) -> Examples:
        return cls(*(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls)))

    @classmethod
    def load(cls, path: Path) -> Examples:
        with np.load(path, allow_pickle=False) as columns:
            return cls(**columns)

    def save(self, path: Path) -> None:
        with replacing(path) as scratch:
            np.savez(scratch, **vars(self))

    def __len__(self) -> int:
        return len(self.crops)

    def __getitem__(self, rows: Array) -> Examples:
        return Examples(*(column[rows] for column in vars(self).values()))

    def unlabelled(self) -> Examples:
        return replace(self, label=np.full(len(self), UNLABELLED))

    def labels(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.label.tolist()) - {UNLABELLED, UNKNOWN}))

    def classes(self, labels: Sequence[str]) -> Array:
        """Each row's place in `labels`, or -1."""
        return ((self.label[:, None] == np.array(labels)) * np.arange(1, len(labels) + 1)).sum(1) - 1

    def size_weights(self) -> Array:
        """Weights under which a class is equally common at every size, as far as its examples go.

        Size in pixels is range, not class. If all birds were filmed far off, every distant drone would be called one.
        """
        cells = np.char.add(self.label, np.digitize(self.sizes.max(1), SIZES).astype(str))
        _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
        return 1 / np.maximum(counts[cell], FULL_BIN)

    def tracks(self) -> list[Array]:
        """The rows of each track."""
        keys = (self.clip, self.track, self.copy)
        starts = np.flatnonzero(np.any([key[1:] != key[:-1] for key in keys], 0)) + 1
        return [rows for rows in np.split(np.arange(len(self)), starts) if len(rows) and self.track[rows[0]]]

    def clips_by_class(self) -> dict[str, list[str]]:
        """The clips, in their order here, under the label that each shows most."""
        found: dict[str, list[str]] = {label: [] for label in self.labels()}
        named = np.isin(self.label, list(found))
        clips, labels = self.clip[named], self.label[named]
        for clip in dict.fromkeys(clips.tolist()):
            names, counts = np.unique(labels[clips == clip], return_counts=True)
            found[names[counts.argmax()]].append(clip)
        return found

    def split(self, patterns: Sequence[str] = ()) -> tuple[Examples, Examples]:
        """Those to learn from, and those to validate on.

        Consecutive clips often show one flight, so whole runs of them are held out: a quarter of each class. Shell
        `patterns` name the clips instead.
        """
        runs = [np.array_split(clips, RUNS) for clips in self.clips_by_class().values()]
        chosen = [clip for pattern in patterns for clip in fnmatch.filter(set(self.clip.tolist()), pattern)]
        held = np.isin(self.clip, chosen if patterns else [c for own in runs for k in HELD_OUT for c in own[k]])
        return self[~held], self[held]
