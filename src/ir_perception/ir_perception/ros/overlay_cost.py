"""Measures what the overlay costs: `python -m ir_perception.ros.overlay_cost`. It prints the figures as JSON."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np
import psutil
from sensor_msgs.msg import CompressedImage
from visualization_msgs.msg import MarkerArray

from ir_perception.cli.errors import run
from ir_perception.frames import SECOND, Frame
from ir_perception.parameters import write_parameters
from ir_perception.ros.trial import Trial
from ir_perception.simulation import Scenario, Simulator

RENDERED = 60  # sets, which are played forwards and backwards so that rendering takes nothing from the nodes
SETTLE = 2.0  # seconds left out after each change


@click.command(context_settings={"show_default": True})
@click.option("--rate", default=30.0, type=click.FloatRange(1, 500), help="Of the cameras. Raise it to saturate.")
@click.option("--seconds", default=5.0, type=click.FloatRange(1, 600), help="Of each turn.")
@click.option("--turns", default=4, type=click.IntRange(1), help="With the overlay, each after one without.")
@click.option("--rig", default="aligned", type=click.Choice(["aligned", "wide"]))
def overlay_cost(rate: float, seconds: float, turns: int, rig: Any) -> None:
    """Runs both nodes on a simulated rig, while a ground station comes and goes."""
    simulator = Simulator(Scenario(rig=rig, rate=rate))
    with ExitStack() as stack:
        trial = stack.enter_context(Trial(simulator.parameters()))
        config = Path(stack.enter_context(TemporaryDirectory()), "config.yaml")
        write_parameters(config, simulator.parameters())
        options = ["--ros-args", "-r", f"__ns:={trial.namespace}", "-p", f"config:={config}"]
        visualiser = stack.enter_context(
            subprocess.Popen([sys.executable, "-m", "ir_perception.ros.visualiser_node", *options])
        )
        stack.callback(visualiser.terminate)
        trial.connect()
        trial.wait(lambda: trial.client.count_publishers(f"{trial.namespace}/visualiser/markers"))
        sets, process = _endless(simulator), psutil.Process(visualiser.pid)
        rows = [_turn(trial, process, sets, rate, seconds, watched) for watched in (False, True) * turns]
    off, on = ({key: float(np.median([row[key] for row in rows[first::2]])) for key in rows[0]} for first in (0, 1))
    ratios = [b["sets_per_s"] / max(a["sets_per_s"], 1e-9) for a, b in zip(rows[::2], rows[1::2], strict=True)]
    click.echo(json.dumps({"rate_ratio": float(np.median(ratios)), "ratios": ratios, "off": off, "on": on}, indent=1))


def _turn(
    trial: Trial, visualiser: psutil.Process, sets: Iterator[list[Frame]], rate: float, seconds: float, watched: bool
) -> dict[str, float]:
    sizes: list[int] = []
    topics = (
        (CompressedImage, "visualiser/overlay/compressed", lambda data: sizes.append(len(data))),
        (MarkerArray, "visualiser/markers", lambda _: None),
    )
    subscriptions = [trial.client.create_subscription(*each, 5, raw=True) for each in topics if watched]
    trial.play(islice(sets, round(SETTLE * rate)), rate)
    node = psutil.Process(trial.process.pid)
    for each in (node, visualiser):
        each.cpu_percent()
    sizes.clear()
    trial.results.clear()
    began = time.monotonic()
    trial.play(islice(sets, round(seconds * rate)), rate)
    took, answered = time.monotonic() - began, len(trial.results)
    figures = {
        "sets_sent_per_s": round(seconds * rate) / took,
        "sets_per_s": answered / took,
        "node_cpu_ms_per_set": 10 * node.cpu_percent() * took / max(answered, 1),
        "visualiser_cpu_percent": visualiser.cpu_percent(),
        "overlays_per_s": len(sizes) / took,
        "overlay_mbit_per_s": 8e-6 * sum(sizes) / took,
    }
    for subscription in subscriptions:
        trial.client.destroy_subscription(subscription)
    return figures


def _endless(simulator: Simulator) -> Iterator[list[Frame]]:
    rendered = [simulator.render(index)[0] for index in range(RENDERED)]
    rendered += rendered[-2:0:-1]
    for index in count():
        stamp = rendered[0][0].stamp_ns + round(index * SECOND / simulator.scenario.rate)
        yield [replace(frame, stamp_ns=stamp) for frame in rendered[index % len(rendered)]]


if __name__ == "__main__":
    run(overlay_cost)
