"""Time by stage."""

from collections.abc import Mapping
from time import perf_counter

NETWORKS = "networks"  # time inside the runtime, which is also part of other stages


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._began = self._last = perf_counter()

    def lap(self, stage: str) -> None:
        """Gives the stage the time since the last lap."""
        self.adopt({stage: perf_counter() - self._last})

    def adopt(self, seconds: Mapping[str, float]) -> None:
        """In place of a lap, for work that timed itself."""
        for stage, each in seconds.items():
            self.seconds[stage] = self.seconds.get(stage, 0.0) + each
        self._last = perf_counter()

    def finish(self) -> dict[str, float]:
        return {**self.seconds, "total": perf_counter() - self._began}
