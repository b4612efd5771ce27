"""Measures a simulated rig through the real node. As a program, it prints the figures as JSON for `bench`."""

import json
import sys
from typing import Any

import numpy as np
import psutil

from ir_perception.ros.trial import Trial
from ir_perception.simulation import Scenario, Simulator

WARM_UP = 1.0  # seconds left out: the first frames of a size compile the network and lay out the warps


def measure(trial: Trial, simulator: Simulator, seconds: float) -> dict[str, Any]:
    """Latency runs from before a set's first frame is published until its targets have been received."""
    rate, process = simulator.scenario.rate, psutil.Process(trial.process.pid)
    first, count = round(WARM_UP * rate), round(seconds * rate)
    trial.connect()
    trial.play((simulator.render(index)[0] for index in range(first)), rate)
    trial.wait(lambda: trial.results, 1800)
    trial.results.clear()
    trial.sent.clear()
    process.cpu_percent()
    trial.play((simulator.render(index)[0] for index in range(first, first + count)), rate)
    answered = [(when, message) for when, message in trial.results if message.stamp_ns in trial.sent]
    latencies = [1000 * (when - trial.sent[message.stamp_ns]) for when, message in answered]
    times = list(trial.sent.values())
    inference = {pair.key: pair.value for pair in trial.statuses["inference"].values}
    return {
        "sets_sent": count,
        "sets_answered": len(answered),
        "sets_whole": sum(len(message.cameras) == len(trial.cameras) for _, message in answered),
        "sets_per_s": len(answered) / (times[-1] - times[0] + 1 / rate),
        "latency_p50_ms": float(np.quantile(latencies, 0.5)) if latencies else None,
        "latency_p99_ms": float(np.quantile(latencies, 0.99)) if latencies else None,
        "in_node_p50_ms": float(inference.get("latency_p50_ms", "nan")),
        "cpu_percent": process.cpu_percent(),
        "memory_mb": process.memory_info().rss / 1e6,
        "backend": inference["backend"],
    }


def main() -> None:
    request = json.load(sys.stdin)
    simulator = Simulator(Scenario(**request["scenario"]))
    with Trial({**simulator.parameters(), **request["settings"]}) as trial:
        print(json.dumps(measure(trial, simulator, request["seconds"])))


if __name__ == "__main__":
    main()
