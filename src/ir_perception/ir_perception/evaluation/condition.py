"""How healthy each camera was over a recording. It needs no truth."""

from collections import Counter, defaultdict
from typing import Any

from ir_perception.evaluation.tallies import Span, Spread
from ir_perception.health import SILENT
from ir_perception.intake.gate import Gate
from ir_perception.pipeline import Pipeline
from ir_perception.targets import Result

FAULTS = {
    "frozen": "frozen",
    "blank": "blank",
    "saturated": "saturated",
    "still": "one unchanging picture",
    "blurred": "blurred beside the others",
    "misaligned": "out of alignment",
}
LOSSES = {
    "missing": "frames missing, by the gaps in its stamps",
    "malformed": "malformed frames",
    "late": "frames late or repeated",
}


class Condition:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._spans: defaultdict[str, Span] = defaultdict(Span)
        self._noise: defaultdict[str, Spread] = defaultdict(Spread)
        self._weights: defaultdict[str, Spread] = defaultdict(Spread)
        self._heard: dict[str, int] = {}

    def add(self, result: Result) -> dict[str, str]:
        """Call it straight after the pipeline has given `result`. Gives the state of each camera in the set."""
        detector, states = self._pipeline.detector, {}
        fusion = detector.pixel if result.fused is not None else None
        for frame in result.frames:
            name, camera = frame.camera, self._pipeline.cameras[frame.camera]
            state = "misaligned" if name in detector.misaligned else "blurred" if name in detector.blurred else "ok"
            states[name] = state if camera.state == "ok" else camera.state
            self._counts[name][states[name]] += 1
            self._spans[name].add(frame.stamp_ns)
            self._noise[name].add(camera.noise)
            self._heard[name] = result.stamp_ns
            if fusion:
                self._weights[name].add(fusion.weights.get(name, 0.0))
        for name in self._pipeline.cameras:
            self._counts[name]["silent"] += result.stamp_ns - self._heard.setdefault(name, result.stamp_ns) > SILENT
        for view in (view for target in result.targets for view in target.views):
            self._counts[view.camera]["votes"] += 1
        return states

    def summary(self, name: str, gate: Gate) -> dict[str, Any]:
        counts, span, stream, refusals = self._counts[name], self._spans[name], gate.sync.streams[name], gate.refusals
        losses = {"missing": stream.missing, "malformed": refusals[name].malformed, "late": stream.late}
        faults = [f"{text} in {counts[state]} frames" for state, text in FAULTS.items() if counts[state]]
        faults += [f"{losses[kind]} {text}" for kind, text in LOSSES.items() if losses[kind]]
        if refusals[name].foreign:
            faults.append(f"{refusals[name].foreign} frames left out: {gate.clock_advice(name)}")
        if not span.count or counts["silent"]:
            faults.append(f"silent in {counts['silent']} sets" if span.count else "no usable frame")
        if gate.clocks.cameras[name].unstamped:
            faults.append("its stamps are 0 or do not advance")
        noise, weight = self._noise[name].summary(), self._weights[name].summary()
        return {
            "faults": faults,
            "frames": span.count,
            "rate_hz": span.period and 1 / span.period,
            "noise": noise and noise["median"],
            "weight": weight and weight["mean"],
            "votes": counts["votes"],
            "states": {state: counts[state] for state in ("ok", *FAULTS)},
            **losses,
        }
