"""Puts cameras' stamps on one timeline, and finds the cameras whose clock is another."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from ir_perception.frames import SECOND

log = logging.getLogger(__name__)

AGREE = SECOND  # clocks closer than this are the same clock
LIVE = SECOND  # a camera silent for longer has no say in which clock is right


@dataclass
class Clock:
    """What one camera's stamps say."""

    correction: int  # the configured offset
    raw: int = 0
    arrival: int | None = None
    repeats: int = 0  # frames in a row with the stamp of the one before
    unstamped: bool = False  # its stamps are 0 or stand still
    foreign: bool = False
    offset: int = 0  # its corrected stamps less those of the leading camera, for frames that arrive together

    @property
    def skew(self) -> int:
        return self.raw + self.correction - (self.arrival or 0)

    def agrees(self, other: "Clock") -> bool:
        """By stamp, which holds for a bag at any rate, or by skew, which holds when one was silent for a while."""
        apart = self.raw + self.correction - other.raw - other.correction
        return min(abs(apart), abs(self.skew - other.skew)) < AGREE


class Clocks:
    def __init__(self, time_offsets: Mapping[str, float]) -> None:
        self.cameras = {camera: Clock(round(offset * SECOND)) for camera, offset in time_offsets.items()}
        self._warned: set[str] = set()

    def place(self, camera: str, stamp: int, arrival: int) -> int | None:
        """The frame's stamp on the timeline that most cameras share, or None if its clock is another."""
        clock = self.cameras[camera]
        clock.repeats = clock.repeats + 1 if stamp == clock.raw else 0
        clock.raw, clock.arrival = stamp, arrival
        clock.unstamped = stamp == 0 or clock.repeats >= 2
        stamped = self.stamped(arrival)
        leader = max(stamped, key=lambda each: sum(map(each.agrees, stamped)), default=None)
        if clock.unstamped or leader is None:
            if camera not in self._warned:
                self._warned.add(camera)
                log.warning("%s: its stamps are 0 or do not advance; using arrival time.", camera)
            clock.foreign, clock.offset = False, 0
            return arrival + clock.correction + (leader.skew if leader else 0)
        clock.foreign, clock.offset = not clock.agrees(leader), clock.skew - leader.skew
        return None if clock.foreign else stamp + clock.correction

    def stamped(self, now: int) -> list[Clock]:
        """Those of the cameras that are sending frames with stamps."""
        live = [each for each in self.cameras.values() if each.arrival is not None and now - each.arrival < LIVE]
        return [each for each in live if not each.unstamped]
