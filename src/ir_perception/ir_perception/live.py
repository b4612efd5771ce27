"""Runs the pipeline on live cameras: callbacks only queue, and one worker thread processes."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ir_perception.frames import SECOND, Frame
from ir_perception.intake.gate import Gate
from ir_perception.pipeline import Pipeline
from ir_perception.targets import Result

log = logging.getLogger(__name__)

# A short hiccup is caught up with. Past either limit, the newest set wins.
BACKLOG, STALE = 4, SECOND // 20
MAX_CHORES = 4096


@dataclass
class Tally:
    """What the worker has done since it started."""

    sets: int = 0
    dropped: int = 0
    failed: int = 0
    truncated: int = 0
    outvoted: int = 0
    failure: str = ""
    busy_since: int | None = None
    latencies: deque[float] = field(default_factory=lambda: deque(maxlen=300))  # seconds from complete to published


class Live:
    """Hold `lock` to read `gate` or `tally`."""

    def __init__(self, pipeline: Pipeline, publish: Callable[[Result], None]) -> None:
        self.pipeline, self._publish = pipeline, publish
        self.gate = Gate(pipeline.config, pipeline.config.sync.max_wait, self._check)
        self.tally = Tally()
        self.lock = threading.Condition()
        self._epoch = time.time_ns() - time.monotonic_ns()
        self._waiting: deque[tuple[list[Frame], int]] = deque()
        self._chores: deque[Callable[[Pipeline], None]] = deque(maxlen=MAX_CHORES)
        self._stopping = False
        self._thread = threading.Thread(target=self._work, name="pipeline")
        self._thread.start()

    def now(self) -> int:
        """A steady clock that began at the time of day, so that it can stand in for missing stamps."""
        return time.monotonic_ns() + self._epoch

    def admit(self, camera: str, message: Any) -> None:
        with self.lock:
            idle = self.gate.sync.deadline() is None
            self.gate.admit(camera, message, self.now())
            self._collect()
            if idle or self._waiting:
                self.lock.notify()

    def soon(self, chore: Callable[[Pipeline], None]) -> None:
        """Has the worker do something to the pipeline before the next set."""
        with self.lock:
            self._chores.append(chore)
            if len(self._chores) > MAX_CHORES // 8:  # with silent cameras, /tf must not push the others out
                self.lock.notify()

    def stop(self, abort: bool = False) -> None:
        """`abort` also closes the back end, which ends an engine build that could take minutes."""
        with self.lock:
            self._stopping = True
            self.lock.notify()
        if abort:
            self._thread.join(0.5)
            self.pipeline.close()
        self._thread.join()

    def _check(self, frame: Frame) -> None:
        self.pipeline.cameras[frame.camera].check(frame)

    def _collect(self) -> None:
        now = self.now()
        self._waiting.extend((frames, now) for frames in self.gate.sync.sets(now))
        if len(self._waiting) > BACKLOG or (len(self._waiting) > 1 and now - self._waiting[0][1] > STALE):
            self.tally.dropped += len(self._waiting) - 1
            self._waiting = deque([self._waiting[-1]])

    def _work(self) -> None:
        while True:
            with self.lock:
                self.tally.busy_since = None
                self._collect()
                while not (self._waiting or self._chores or self._stopping):
                    deadline = self.gate.sync.deadline()
                    self.lock.wait(None if deadline is None else max(deadline - self.now(), 0) / SECOND)
                    self._collect()
                if self._stopping:
                    return
                chores = [self._chores.popleft() for _ in range(len(self._chores))]
                waiting = self._waiting.popleft() if self._waiting else None
                self.tally.busy_since = self.now()
            for chore in chores:
                self._guarded(chore, self.pipeline)
            if waiting:
                self._guarded(self._process, *waiting)

    def _process(self, frames: list[Frame], complete: int) -> None:
        result = self.pipeline.process(frames)
        self._publish(result)
        with self.lock:
            self.tally.sets += 1
            self.tally.truncated += result.truncated
            self.tally.outvoted += result.outvoted
            self.tally.latencies.append((self.now() - complete) / SECOND)

    def _guarded(self, work: Callable[..., None], *arguments: Any) -> None:
        """One failure must not end the worker, nor pass for an empty sky."""
        try:
            work(*arguments)
        except Exception as error:
            failure = f"{type(error).__name__}: {error}"
            if not self._stopping and (failure != self.tally.failure or self.tally.failed % 300 == 0):
                log.exception("The pipeline failed, and nothing was published for that set.")
            with self.lock:
                self.tally.failed, self.tally.failure = self.tally.failed + 1, failure
