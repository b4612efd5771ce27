"""The few misses, false alarms and tracks that are worth a look. One that lasts many frames is one entry."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from ir_perception.arrays import Array
from ir_perception.evaluation.tallies import Best

SIZE = 12
MAX_OPEN = 128
REACH = 16.0  # pixels that something with no id may move between sightings
LINGER = 3  # sets without a sighting, after which it is over


@dataclass
class Entry:
    """The fields up to `score` are of the sighting that the picture shows."""

    camera: str
    frame: int
    image: str  # the file's name, if the frame had one
    x: float
    y: float
    w: float
    h: float
    label: str
    track: int | str | None
    score: float | None = None  # None for a miss
    frames: int = 1
    first_frame: int = 0
    last_frame: int = 0
    picture: Array | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "picture"}


@dataclass(eq=False)
class _Run:
    entry: Entry
    latest: Entry
    turn: int


class Gallery:
    """`rank` says how much an entry is worth. Each is shown at its highest score, or else at its start."""

    def __init__(self, rank: Callable[[Entry], float], patience: int = LINGER) -> None:
        self._rank, self._patience = rank, patience
        self._best: Best[Entry] = Best(SIZE)
        self._open: list[_Run] = []
        self._turn = 0

    def add(self, sightings: Iterable[Entry], draw: Callable[[Entry], Array]) -> None:
        """Those of one set, the most important first."""
        self._turn += 1
        for seen in sightings:
            run = next((run for run in self._open if run.turn < self._turn and _continues(run.latest, seen)), None)
            if run:
                entry, run.latest, run.turn = run.entry, seen, self._turn
                if (seen.score or 0) > (entry.score or 0):
                    entry = replace(seen, frames=entry.frames, first_frame=entry.first_frame, picture=draw(seen))
                # The class and the id are settled late.
                run.entry = replace(
                    entry, frames=entry.frames + 1, last_frame=seen.frame, label=seen.label, track=seen.track
                )
            elif len(self._open) < MAX_OPEN:
                entry = replace(seen, first_frame=seen.frame, last_frame=seen.frame, picture=draw(seen))
                self._open.append(_Run(entry, seen, self._turn))
        self._close(self._turn - self._patience)

    def entries(self) -> list[Entry]:
        self._close(self._turn)
        return self._best.items()

    def _close(self, turn: int) -> None:
        for run in self._open:
            if run.turn <= turn:
                self._best.offer(self._rank(run.entry), run.entry)
        self._open = [run for run in self._open if run.turn > turn]


def _continues(before: Entry, now: Entry) -> bool:
    if before.track and now.track:
        return before.track == now.track
    return before.camera == now.camera and math.hypot(now.x - before.x, now.y - before.y) < REACH + max(now.w, now.h)
