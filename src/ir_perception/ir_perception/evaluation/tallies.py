"""Summaries that take the same memory however long the recording is."""

import heapq
import math
from collections import Counter
from collections.abc import Mapping
from itertools import count
from typing import Generic, TypeVar

from ir_perception.frames import SECOND

T = TypeVar("T")
STEP = 1.01  # between a histogram's bins
PAUSE = 10 * SECOND  # a longer gap is not time in which the cameras watched


class Spread:
    """Positive values, with quantiles to within half a percent."""

    def __init__(self) -> None:
        self.count, self._sum, self._most = 0, 0.0, 0.0
        self._bins: Counter[int] = Counter()

    def add(self, value: float) -> None:
        self.count, self._sum, self._most = self.count + 1, self._sum + value, max(self._most, value)
        self._bins[round(math.log(max(value, 1e-9), STEP))] += 1

    def quantile(self, share: float) -> float:
        below = 0
        for number in sorted(self._bins):
            below += self._bins[number]
            if below >= share * self.count:
                return min(STEP**number, self._most)
        return math.nan

    def summary(self) -> dict[str, float] | None:
        if not self.count:
            return None
        middle, high = self.quantile(0.5), self.quantile(0.95)
        return {"mean": self._sum / self.count, "median": middle, "p95": high, "max": self._most}


class Span:
    """The time that a run of frames covers, without its pauses and its steps back."""

    def __init__(self) -> None:
        self.count = self._steps = self._total = self._last = 0

    def add(self, stamp_ns: int) -> None:
        if self.count and 0 < stamp_ns - self._last <= PAUSE:
            self._steps, self._total = self._steps + 1, self._total + stamp_ns - self._last
        self.count, self._last = self.count + 1, stamp_ns

    @property
    def period(self) -> float | None:
        """Seconds."""
        return self._total / self._steps / SECOND if self._steps else None


class Best(Generic[T]):
    """The `size` items of highest rank; of equal ones, the earliest."""

    def __init__(self, size: int) -> None:
        self._size, self._order = size, count()
        self._heap: list[tuple[float, int, T]] = []

    def offer(self, rank: float, item: T) -> None:
        push = heapq.heappush if len(self._heap) < self._size else heapq.heappushpop
        push(self._heap, (rank, -next(self._order), item))

    def items(self) -> list[T]:
        return [item for *_, item in sorted(self._heap, reverse=True)]


class Timeline:
    """Sums over runs of `width` sets. The runs double in length when there are too many."""

    def __init__(self, most: int = 400) -> None:
        self.width, self._most = 1, most
        self._runs: list[Counter[str]] = []

    def add(self, counts: Mapping[str, int]) -> None:
        if not self._runs or self._runs[-1]["sets"] == self.width:
            if len(self._runs) == self._most:
                self._runs = [a + b for a, b in zip(self._runs[::2], self._runs[1::2], strict=True)]
                self.width *= 2
            self._runs.append(Counter())
        self._runs[-1].update(counts, sets=1)

    def series(self, name: str) -> list[int]:
        return [run[name] for run in self._runs]
