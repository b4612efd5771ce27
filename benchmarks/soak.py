"""Runs the real node for a long time while simulated cameras are killed, frozen and restarted at random.

usage: with-ros python benchmarks/soak.py [--minutes 30] [--speed 1] [--seed 0]
`--speed 10` sends sets ten times as fast as the cameras would, or as fast as this machine can.
"""

import argparse
import random
import sys
import time
from dataclasses import replace

import numpy as np
import psutil

from ir_perception.ros.trial import Trial
from ir_perception.simulation import Scenario, Simulator

RATE = 30
MAX_GAP, MAX_GROWTH = 0.5, 20  # seconds, MB


def troubled(trial, simulator, count, rng):
    """Sets, with a new trouble every few seconds. One camera is always left sound."""
    states, last = dict.fromkeys(trial.cameras, "sound"), {}
    for index in range(count):
        if index > RATE and rng.random() < 1 / (3 * RATE):
            camera, state = rng.choice(trial.cameras), rng.choice(["sound", "sound", "killed", "frozen"])
            if "sound" in {**states, camera: state}.values() and state != states[camera]:
                if state == "killed":
                    trial.client.destroy_publisher(trial.publishers.pop(camera))
                elif states[camera] == "killed":
                    trial.add_camera(camera)
                states[camera] = state
        frames = [frame for frame in simulator.render(index)[0] if states[frame.camera] != "killed"]
        last.update((frame.camera, frame.pixels) for frame in frames if states[frame.camera] == "sound")
        yield [replace(frame, pixels=last[frame.camera]) for frame in frames]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--speed", type=float, default=1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    simulator, rate = Simulator(Scenario(seed=options.seed)), RATE * options.speed
    with Trial(simulator.parameters()) as trial:
        trial.connect()
        node, began, memory = psutil.Process(trial.process.pid), time.monotonic(), []
        times, latencies, targets = [], [], 0

        def watched():
            nonlocal targets
            for frames in troubled(trial, simulator, round(60 * options.minutes * rate), random.Random(options.seed)):
                while len(trial.results) > 1:
                    when, message = trial.results.pop(0)
                    times.append(when)
                    latencies.append(when - trial.sent[message.stamp_ns])
                    targets += len(message.targets)
                if time.monotonic() - began > 60 + len(memory):
                    memory.append(node.memory_info().rss / 1e6)
                yield frames

        trial.play(watched(), rate)
        counts = {pair.key: pair.value for pair in trial.statuses["inference"].values}
        seconds, settled = time.monotonic() - began, slice(2 * RATE, None)
    gap, growth = np.diff(times[settled]).max(), max(memory, default=0) - (memory or [0])[0]
    p50, p99, worst = 1000 * np.quantile(latencies[settled], (0.5, 0.99, 1))
    sent, answered = len(trial.sent), len(times)
    print(f"{seconds / 60:.1f} min: {sent} sets sent at {sent / seconds:.0f} Hz, {answered} answered")
    print(f"{counts['dropped']} reported dropped, {counts['failed']} failed; {targets / answered:.2f} targets a set")
    print(f"latency p50 {p50:.0f} ms, p99 {p99:.0f} ms, worst {worst:.0f} ms; longest silence {gap:.2f} s")
    if memory:
        print(f"memory {memory[0]:.0f} MB after a minute, and at most {growth:.1f} MB more")
    sys.exit(gap > MAX_GAP or growth > MAX_GROWTH or counts["failed"] != "0")


if __name__ == "__main__":
    main()
