"""What all kinds of recording share."""

import logging
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING

from ir_perception.config import MAX_CAMERAS, RESERVED, Config
from ir_perception.errors import InputError
from ir_perception.frames import Frame
from ir_perception.intake.gate import Gate

if TYPE_CHECKING:
    from ir_perception.geometry import Rig

log = logging.getLogger(__name__)

MAX_WAIT = 1.0  # seconds of recorded time: offline, waiting for a slow camera costs nothing
Event = list[Frame] | Callable[["Rig"], None]  # a set, or news of the geometry


class Recording(ABC):
    """Read it once, with `sets`."""

    def __init__(self, config: Config, sources: Sequence[str], length: int) -> None:
        self.config = config  # with `cameras` filled in
        self.sources = dict(zip(config.cameras, sources, strict=True))  # each camera's file or topic
        self.topics: dict[str, str] = {}  # by camera, for a bag
        self.length = length  # about how many sets it holds
        self.gate = Gate(config, max(config.sync.max_wait, MAX_WAIT))

    def sets(self, rig: "Rig | None" = None) -> Iterator[list[Frame]]:
        """Every set in order. `rig` is told of recorded intrinsics and transforms as they come."""
        events = self._events()
        with ThreadPoolExecutor(1) as reader:  # decodes the next set while the caller works on this one
            ahead = reader.submit(_up_to_a_set, events)
            while batch := ahead.result():
                ahead = reader.submit(_up_to_a_set, events)
                for event in batch:
                    if isinstance(event, list):
                        yield event
                    elif rig is not None:
                        event(rig)
        self._account()

    @abstractmethod
    def _events(self) -> Iterator[Event]: ...

    def _account(self) -> None:
        """Says what was left out. A recording with no usable frame is an error."""
        streams, refusals = self.gate.sync.streams, self.gate.refusals
        if not any(stream.received for stream in streams.values()):
            camera = max(refusals, key=lambda each: refusals[each].malformed)
            raise InputError(f"{self.sources[camera]}: no usable frame. {refusals[camera].cause}".strip())
        for camera, refused in refusals.items():
            if refused.malformed:
                log.warning("%s: %d malformed frames were dropped.", camera, refused.malformed)
            if self.gate.clocks.cameras[camera].foreign:
                log.warning("%s: %d frames were left out: %s.", camera, refused.foreign, self.gate.clock_advice(camera))
            if streams[camera].late:
                log.warning("%s: %d frames were left out for coming late or twice.", camera, streams[camera].late)


def _up_to_a_set(events: Iterator[Event]) -> list[Event]:
    batch = []
    for event in events:
        batch.append(event)
        if isinstance(event, list) or len(batch) >= 1000:
            break
    return batch


def with_cameras(config: Config, paths: Sequence[Sequence[str]]) -> Config:
    """Names one camera for each path, given as its parts: by its last part, or by as many as tell them apart."""
    if len(paths) > MAX_CAMERAS:
        raise InputError(
            f"{len(paths)} inputs would be {len(paths)} cameras, past the limit of {MAX_CAMERAS}; "
            "for the frames of one camera, give their folder"
        )
    for depth in range(1, 4):
        names = [_name(parts[-depth:]) for parts in paths]
        if len(set(names)) == len(names):
            break
    else:
        names = [f"camera{number}" for number in range(len(paths))]
    return replace(config, cameras=tuple(names))


def _name(parts: Sequence[str]) -> str:
    name = "_".join(re.findall("[A-Za-z0-9]+", " ".join(parts)))
    return name if name[:1].isalpha() and name not in RESERVED else f"camera_{name}".rstrip("_")
