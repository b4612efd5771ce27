"""Takes cameras' messages one at a time, and keeps count of those that it cannot use."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ir_perception.config import Config
from ir_perception.errors import InputError
from ir_perception.frames import SECOND, Frame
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
        self._lossy: set[str] = set()

    def admit(self, camera: str, message: Any, arrival: int) -> None:
        """An Image or CompressedImage."""
        stamp = message.header.stamp.sec * SECOND + message.header.stamp.nanosec
        placed = self.clocks.place(camera, stamp, arrival)
        if placed is None:
            self.refusals[camera].foreign += 1
            return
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
