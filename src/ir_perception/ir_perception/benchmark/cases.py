"""Times the pipeline on simulated rigs, each in a fresh process so that its memory is its own."""

import logging
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from typing import Any, Literal

import numpy as np
import psutil

from ir_perception.config import Config
from ir_perception.pipeline import Pipeline
from ir_perception.simulation import Scenario, Simulator
from ir_perception.stopwatch import NETWORKS
from ir_perception.tracking.assignment import solver

WARM_UP = 20  # sets
SEED = 7001  # used for nothing else, so nothing is tuned to it


@dataclass(frozen=True)
class Case:
    rig: Literal["aligned", "wide", "independent"]
    cameras: int = 3
    width: int = 640
    height: int = 512
    targets: int = 3

    @property
    def scenario(self) -> dict[str, Any]:
        return {**vars(self), "rig": "wide" if self.rig == "wide" else "aligned", "seed": SEED}


MAIN = (Case("aligned"), Case("independent"), Case("wide"))
OTHERS = (
    Case("independent", 1, 320, 256),
    Case("independent", 1),
    Case("independent", 1, 1280, 1024),
    Case("aligned", 3, 320, 256),
    Case("aligned", 3, 1280, 1024),
    *(Case(rig, targets=count) for rig in ("aligned", "wide") for count in (0, 10, 50)),
)


def run_case(case: Case, settings: dict[str, Any], seconds: float) -> dict[str, Any]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_time, case, settings, seconds).result()


def _time(case: Case, settings: dict[str, Any], seconds: float) -> dict[str, Any]:
    """Rendering is not timed."""
    logging.disable(logging.WARNING)
    simulator = Simulator(Scenario(**case.scenario))
    rig = {"cameras": simulator.scenario.names} if case.rig == "independent" else simulator.parameters()
    timings: list[dict[str, float]] = []
    found = 0
    solver()
    with Pipeline(Config.from_dict({**rig, **settings})) as pipeline:
        for index in range(WARM_UP):
            pipeline.process(simulator.render(index)[0])
        end = time.monotonic() + seconds
        while time.monotonic() < end or len(timings) < WARM_UP:
            result = pipeline.process(simulator.render(WARM_UP + len(timings))[0])
            timings.append(result.timings)
            found += len(result.targets)
        backend, memory = pipeline.backend.name, psutil.Process().memory_info().rss
    totals = 1000 * np.array([each["total"] for each in timings])
    stages = {name: 1000 * float(np.mean([each.get(name, 0) for each in timings])) for name in timings[0]}
    return {
        **vars(case),
        "backend": backend,
        "sets": len(timings),
        "sets_per_s": 1000 / stages["total"],
        "latency_p50_ms": float(np.median(totals)),
        "latency_p99_ms": float(np.quantile(totals, 0.99)),
        "outside_networks_ms": stages["total"] - stages.get(NETWORKS, 0),
        "stages_ms": stages,
        "memory_mb": memory / 1e6,
        "reported_per_set": found / len(timings),
    }
