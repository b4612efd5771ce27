"""Says how each camera and the inference are doing, with the fix for what is wrong."""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ir_perception.frames import SECOND
from ir_perception.live import Live
from ir_perception.transport import loss_advice

WINDOW = 3  # reports over which counts are compared, so a fault stays on show for about that many seconds
GRACE = 3 * SECOND  # for discovery, before a camera that has sent nothing is an error
SILENT, STUCK = SECOND, 2 * SECOND


class Level(IntEnum):
    OK, WARN, ERROR = range(3)


@dataclass(frozen=True)
class Status:
    part: str  # a camera, or "inference"
    level: Level
    message: str
    values: dict[str, object]


class Health:
    """Call `report` about once a second. `explain_silence` says why a camera's topic may be quiet."""

    def __init__(self, live: Live, explain_silence: Callable[[str], str]) -> None:
        self._live, self._explain_silence = live, explain_silence
        self._began = live.now()
        self._history: deque[tuple[int, Counter[tuple[str, str]]]] = deque([(self._began, Counter())], WINDOW)

    def report(self) -> list[Status]:
        with self._live.lock:
            now, totals = self._live.now(), self._totals()
            then, before = self._history[0]
            self._history.append((now, totals))
            recent, seconds = totals - before, max((now - then) / SECOND, 1e-9)
            statuses = []
            for part in (*self._live.pipeline.cameras, "inference"):
                counts = {name: count for (owner, name), count in totals.items() if owner == part}
                lately = {name: recent[part, name] for name in counts}
                judge = self._inference if part == "inference" else self._camera
                level, message, values = judge(part, lately, now)
                rate = lately["sets" if part == "inference" else "received"] / seconds
                statuses.append(Status(part, level, message, {"rate_hz": f"{rate:.1f}", **counts, **values}))
            return statuses

    def newest_stamp(self) -> int | None:
        """Of the cameras that are sending now, and on the common clock."""
        with self._live.lock:
            clocks = self._live.gate.clocks.stamped(self._live.now())
            return max((clock.raw + clock.correction for clock in clocks if not clock.foreign), default=None)

    def _totals(self) -> Counter[tuple[str, str]]:
        gate, tally = self._live.gate, self._live.tally
        totals = Counter({("inference", name): getattr(tally, name) for name in TALLIED})
        for camera, stream in gate.sync.streams.items():
            refusals = gate.refusals[camera]
            totals[camera, "received"] = stream.received + refusals.malformed + refusals.foreign
            totals[camera, "missing"], totals[camera, "late"] = stream.missing, stream.late
            totals[camera, "malformed"] = refusals.malformed
        return totals

    def _camera(self, name: str, lately: dict[str, int], now: int) -> tuple[Level, str, dict[str, object]]:
        gate, detector = self._live.gate, self._live.pipeline.detector
        camera, clock, fusion = self._live.pipeline.cameras[name], gate.clocks.cameras[name], detector.pixel
        values: dict[str, object] = {"state": camera.state, "noise": f"{camera.noise:.3g}"}
        values["stuck_pixels"] = camera.defects.count
        values["clock_offset_s"] = f"{clock.offset / SECOND:.3f}"
        if fusion:
            values["weight"] = f"{fusion.weights.get(name, 0):.2f}"
        if clock.arrival is None and now - self._began < GRACE:
            return Level.WARN, "waiting for its first frame", values
        if clock.arrival is None or now - clock.arrival > max(SILENT, 3 * gate.sync.streams[name].period):
            return Level.ERROR, f"no frames: {self._explain_silence(name)}", values
        many = max(lately["received"] / 2, 1)
        faults = (
            (clock.foreign, Level.ERROR, f"left out: {gate.clock_advice(name)}"),
            (lately["malformed"] >= many, Level.ERROR, f"malformed frames: {gate.refusals[name].cause}"),
            (lately["late"] >= many, Level.ERROR, f"frames come too late; raise sync.max_wait. {LAG}"),
            (camera.state == "frozen", Level.WARN, "frozen: it repeats one picture, as during a shutter calibration"),
            (camera.state == "blank", Level.ERROR, "blank: every pixel has the same value"),
            (lately["malformed"], Level.WARN, f"malformed frames: {gate.refusals[name].cause}"),
            (name in detector.misaligned, Level.WARN, "out of alignment; run `ir-perception calibrate`"),
            (camera.state == "saturated", Level.WARN, "saturated: most pixels are at full scale"),
            (name in detector.blurred, Level.WARN, "blurred beside the others; check its lens"),
            (camera.state == "still", Level.WARN, "it has only ever sent one picture"),
            (lately["missing"] > 2 + lately["late"], Level.WARN, f"frames go missing: {loss_advice()}"),
            (lately["late"] > 2, Level.WARN, f"some frames come too late; raise sync.max_wait. {LAG}"),
            (clock.unstamped, Level.WARN, "its stamps are 0 or do not advance; using arrival time"),
        )
        return next(((level, text, values) for found, level, text in faults if found), (Level.OK, "ok", values))

    def _inference(self, _: str, lately: dict[str, int], now: int) -> tuple[Level, str, dict[str, object]]:
        tally, pipeline = self._live.tally, self._live.pipeline
        values: dict[str, object] = {"backend": pipeline.backend.name, "model": pipeline.config.model}
        if tally.latencies:
            middle, worst = 1000 * np.quantile(tally.latencies, (0.5, 0.99))
            values.update(latency_p50_ms=f"{middle:.1f}", latency_p99_ms=f"{worst:.1f}")
        faults = (
            (lately["failed"], Level.ERROR, tally.failure),
            (tally.busy_since and now - tally.busy_since > STUCK, Level.ERROR, "busy with one set; see the log"),
            (not lately["sets"], Level.WARN, "no sets to process"),
            (
                lately["truncated"],
                Level.WARN,
                "too many candidates, so targets may be lost; raise detection.max_windows",
            ),
            (lately["dropped"] > 0.05 * lately["sets"], Level.WARN, "slower than the cameras: sets are dropped"),
        )
        return next(((level, text, values) for found, level, text in faults if found), (Level.OK, "ok", values))


TALLIED = ("sets", "dropped", "failed", "truncated", "outvoted")
LAG = "If its stamps lag too, see clock_offset_s and set its time_offset"
