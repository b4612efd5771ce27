"""Takes cameras' messages one at a time, and keeps count of those that it cannot use."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ir_perception.config import Config
from ir_perception.errors import InputError
from ir_perception.frames import SECOND, Frame, stamp_of
from ir_perception.intake.clocks import Clocks
from ir_perception.intake.decode import decode_message
from ir_perception.intake.sync import Synchroniser

log = logging.getLogger(__name__)

LOG_EVERY = 5 * SECOND


@dataclass
class Refusals:
    """One camera's frames that never reached a set."""

    malformed: int = 0
    foreign: int = 0  # stamped by another clock than the other cameras'
    cause: str = ""  # of the last malformed one
    logged: int | None = None


class Gate:
    """Sets come out of `sync`."""

    def __init__(self, config: Config, max_wait: float, check: Callable[[Frame], None] | None = None) -> None:
        self.sync = Synchroniser(config.cameras, max_wait)
        self.clocks = Clocks({camera: config.camera(camera).time_offset for camera in config.cameras})
        self.refusals = {camera: Refusals() for camera in config.cameras}
        self._check = check
        self._held: dict[str, tuple[Any, int, int]] = {}  # a foreign camera's last message, its stamp and arrival
        self._lossy: set[str] = set()

    def admit(self, camera: str, message: Any, arrival: int) -> None:
        """An Image or CompressedImage."""
        stamp = stamp_of(message)
        placed = self.clocks.place(camera, stamp, arrival)
        if placed is None:
            self.refusals[camera].foreign += 1
            self._held[camera] = message, stamp, arrival
            return
        self._held.pop(camera, None)
        # When a bag loops, the first camera to start again looks foreign until a second one follows.
        for other in [name for name in self._held if self.clocks.cameras[name].agrees(self.clocks.cameras[camera])]:
            held, held_stamp, held_arrival = self._held.pop(other)
            if arrival - held_arrival < SECOND:
                self.refusals[other].foreign -= 1
                self._push(other, held, held_stamp, held_stamp + self.clocks.cameras[other].correction, held_arrival)
        self._push(camera, message, stamp, placed, arrival)

    def _push(self, camera: str, message: Any, stamp: int, placed: int, arrival: int) -> None:
        try:
            frame = Frame(camera, placed, decode_message(message), message.header.frame_id, source_stamp_ns=stamp)
            if self._check:
                self._check(frame)
        except InputError as error:
            self.refuse(camera, f"frame at {stamp / SECOND:.3f} s: {error}", arrival)
            return
        if camera not in self._lossy and hasattr(message, "format") and bytes(message.data[:2]) == b"\xff\xd8":
            self._lossy.add(camera)
            log.warning("%s: JPEG images lose depth and faint targets; raw or PNG is better.", camera)
        self.sync.push(frame, arrival)

    def refuse(self, camera: str, cause: str, arrival: int) -> None:
        refusals = self.refusals[camera]
        refusals.malformed += 1
        if refusals.logged is None or arrival - refusals.logged > LOG_EVERY or refusals.malformed <= 5:
            refusals.logged = arrival
            log.warning("%s: dropped a malformed frame (%d so far): %s", camera, refusals.malformed, cause)
        refusals.cause = cause

    def clock_advice(self, camera: str) -> str:
        clock = self.clocks.cameras[camera]
        return (
            f"its stamps are {clock.offset / SECOND:+.3f} s from the other cameras'; synchronise the clocks, or set "
            f"{camera}.time_offset to {(clock.correction - clock.offset) / SECOND:.3f}"
        )
