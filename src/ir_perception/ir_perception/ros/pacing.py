"""When a bag's next message may go: by the clock, or in step with the perception node."""

import threading
import time
from collections.abc import Callable, Iterable

from ir_perception.frames import DEFAULT_PERIOD, SECOND

TICK = 0.01  # seconds between /clock messages
BEHIND = 0.1  # seconds; time lost beyond this is not made up, since a burst would make the node drop sets
PATIENCE = 10.0  # seconds to wait for an answer to a frame


class Timed:
    """`tick` is given the bag's time as it passes."""

    def __init__(self, rate: float, stop: threading.Event, tick: Callable[[int], None]) -> None:
        self._rate, self._stop, self._tick = rate, stop, tick
        self._last: tuple[int, float] | None = None  # a message's time in the bag, and when it was due

    def wait(self, bag_time: int, camera: str | None) -> None:
        before, due = self._last or (bag_time, time.monotonic())
        gap = bag_time - before if bag_time >= before else DEFAULT_PERIOD
        due = max(due + gap / SECOND / self._rate, time.monotonic() - BEHIND)
        while (left := due - time.monotonic()) > 0 and not self._stop.is_set():
            if bag_time >= before:
                self._tick(max(bag_time - round(left * self._rate * SECOND), before))
            self._stop.wait(min(left, TICK))
        self._last = bag_time, due


class InStep:
    """A camera's next frame waits until its last has been in a result, so no set is dropped on any machine."""

    def __init__(self, cameras: Iterable[str], stop: threading.Event) -> None:
        self._stop, self._changed = stop, threading.Condition()
        self._heeded = set(cameras)  # a camera whose frames the node refuses is waited for only once
        self._owed: set[str] = set()

    def answer(self, cameras: Iterable[str]) -> None:
        with self._changed:
            self._heeded.update(cameras)
            self._owed.difference_update(cameras)
            self._changed.notify()

    def wait(self, bag_time: int, camera: str | None) -> None:
        deadline = time.monotonic() + PATIENCE
        with self._changed:
            while camera in self._owed and camera in self._heeded and not self._stop.is_set():
                self._changed.wait(0.1)
                if time.monotonic() > deadline:
                    self._heeded.discard(camera)
            if camera:
                self._owed.add(camera)
