"""Groups frames into sets by stamp.

Frames in stamp order are cut into sets at the widest gap, so free-running cameras pair with their nearest frames
however their phases drift, and there is no tolerance to tune. A camera's next stamp is predicted from its rate, so a
set waits only for frames that belong to it.
"""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ir_perception.frames import DEFAULT_PERIOD, SECOND, Frame

log = logging.getLogger(__name__)

OWN_STEP_BACK = SECOND // 4  # a camera's stamps falling by more than this: time has started again
ANY_STEP_BACK = 2 * SECOND  # the same, for a frame behind the other cameras' sets
REGROUP = 0.35  # of a period: by how much a gap inside a set must exceed the gap after it. Jitter stays below.


@dataclass
class Stream:
    """One camera's frames and counts."""

    period: int = DEFAULT_PERIOD  # ns, measured
    received: int = 0
    missing: int = 0  # judged by the gaps in its stamps
    late: int = 0  # came after their set had left
    last: int | None = None
    awaited: bool = True  # False from when it misses a deadline until its next frame
    backwards: int = 0  # frames in a row that were older than `last`
    queue: deque[tuple[Frame, int]] = field(default_factory=deque)  # with arrival times
    intervals: deque[int] = field(default_factory=lambda: deque(maxlen=15))
    undo: tuple[int | None, int, int] = (None, 0, 0)  # `last`, `missing` and `period` before the last frame

    def advance(self, stamp: int) -> None:
        self.undo = self.last, self.missing, self.period
        if self.last is not None:
            self.intervals.append(stamp - self.last)
            # Lost frames make some intervals multiples of the period.
            short = sorted(self.intervals)[len(self.intervals) // 4]
            single = [each for each in self.intervals if each < 1.6 * short]
            self.period = max(sum(single) // len(single), 1)
            if len(self.intervals) > 4:
                self.missing += max(int((stamp - self.last) / self.period - 0.7), 0)
        self.last, self.backwards = stamp, 0

    def retract(self, stamp: int) -> None:
        """Drops the last frame if it still waits, and `stamp` shows that it alone leapt ahead."""
        before = self.undo[0]
        if self.queue and before is not None and before < stamp < self.queue[-1][0].stamp_ns - OWN_STEP_BACK:
            self.queue.pop()
            self.intervals.pop()
            (self.last, self.missing, self.period), self.undo = self.undo, (None, 0, 0)
            self.late += 1


class Synchroniser:
    """Times are in ns. `arrival` and `now` come from any one steady clock."""

    def __init__(self, cameras: Sequence[str], max_wait: float) -> None:
        self.streams = {camera: Stream() for camera in cameras}
        self._max_wait = round(max_wait * SECOND)
        self._sent: tuple[int, int] | None = None  # the first and last stamp of the last set
        self._ready: deque[list[Frame]] = deque()
        self._stray: tuple[Frame, int] | None = None  # a frame that stepped back, and its arrival

    def push(self, frame: Frame, arrival: int) -> None:
        stream, stamp = self.streams[frame.camera], frame.stamp_ns
        stream.received += 1
        stream.retract(stamp)
        behind = 0 if stream.last is None else stream.last - stamp
        if behind > OWN_STEP_BACK or self._far_behind(stamp):
            self._step_back(frame, arrival)
            return
        if self._stray and self._stray[0].camera == frame.camera:
            self._stray = None
        if behind > 0 and stream.backwards >= 2:
            self._restart()
        self._enqueue(frame, arrival)

    def sets(self, now: int | None) -> Iterator[list[Frame]]:
        """The sets that are complete or have waited long enough, in camera order. None: no more frames will come."""
        while self._ready:
            yield self._ready.popleft()
        yield from self._due(now)

    def deadline(self) -> int | None:
        """When `sets` must next be called, if no frame comes before."""
        arrivals = [stream.queue[0][1] for stream in self.streams.values() if stream.queue]
        return min(arrivals) + self._max_wait if arrivals else None

    def _step_back(self, frame: Frame, arrival: int) -> None:
        """One camera's wrong stamp must not cost the tracks, so a rig waits for a second frame to say the same."""
        stray, self._stray = self._stray, (frame, arrival)
        if len(self.streams) == 1:
            self._restart()
            self._enqueue(frame, arrival)
        elif stray and (stray[0].camera == frame.camera or abs(stray[0].stamp_ns - frame.stamp_ns) < ANY_STEP_BACK):
            self.streams[stray[0].camera].late -= 1
            self._restart()
            self._enqueue(*stray)
            self._enqueue(frame, arrival)
        else:
            self.streams[frame.camera].late += 1

    def _enqueue(self, frame: Frame, arrival: int) -> None:
        stream, stamp = self.streams[frame.camera], frame.stamp_ns
        if stream.last is not None and stamp <= stream.last:
            stream.late += 1
            stream.backwards += 1
            return
        stream.advance(stamp)
        # A camera that was given up on would make a set of its own from a frame that belonged to the last one.
        if self._sent and stamp <= (self._sent[0] if stream.awaited else self._sent[1] + stream.period // 4):
            stream.late += 1
        else:
            stream.queue.append((frame, arrival))
        stream.awaited = True

    def _due(self, now: int | None) -> Iterator[list[Frame]]:
        while (deadline := self.deadline()) is not None:
            members = self._next_members()
            if absent := [stream for stream in members if not stream.queue]:
                if now is not None and now < deadline:
                    return
                for stream in absent:
                    stream.awaited = False
                continue
            frames = [s.queue.popleft()[0] for s in self.streams.values() if any(s is member for member in members)]
            stamps = [frame.stamp_ns for frame in frames]
            self._sent = min(stamps), max(stamps)
            yield frames

    def _next_members(self) -> list[Stream]:
        streams = [stream for stream in self.streams.values() if stream.queue or stream.awaited]
        oldest = min(stream.queue[0][0].stamp_ns for stream in streams if stream.queue)
        period = min((stream.period for stream in streams if stream.intervals), default=DEFAULT_PERIOD)
        heads = sorted(((_head(stream, oldest, period), stream) for stream in streams), key=lambda head: head[0])
        stamps, end = [heads[0][0]], heads[0][0] + heads[0][1].period  # `end`: when a member's next frame is due
        for stamp, stream in heads[1:]:
            if stamp >= end:
                break
            stamps.append(stamp)
            end = min(end, stamp + stream.period)
        gaps = [after - before for before, after in pairwise(stamps)]
        count = len(stamps)
        if gaps and max(gaps) > end - stamps[-1] + REGROUP * period:
            count = gaps.index(max(gaps)) + 1
        return [stream for _, stream in heads[:count]]

    def _far_behind(self, stamp: int) -> bool:
        return self._sent is not None and stamp < self._sent[0] - ANY_STEP_BACK

    def _restart(self) -> None:
        log.warning("Stamps stepped back, as when a bag loops: starting afresh.")
        self._ready.extend(self._due(None))
        self._sent = self._stray = None
        for stream in self.streams.values():
            stream.last, stream.awaited = None, True


def _head(stream: Stream, oldest: int, period: int) -> int:
    """The stamp of its next frame: known, or else predicted to be no earlier than would share a set with `oldest`."""
    if stream.queue:
        return stream.queue[0][0].stamp_ns
    if stream.last is None:
        return oldest
    if not stream.intervals:
        return max(oldest, stream.last + 1) if oldest - stream.last > period // 2 else stream.last + period
    periods = -((stream.last - (oldest - 3 * period // 4)) // stream.period)
    return stream.last + max(periods, 1) * stream.period
