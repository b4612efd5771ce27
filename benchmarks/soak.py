"""Runs the real node for a long time while simulated cameras are killed, frozen and restarted at random.

usage: with-ros python benchmarks/soak.py [--minutes 30] [--speed 1] [--seed 0]
`--speed 10` sends sets ten times as fast as the cameras would, or as fast as this machine can.
"""

import argparse
import os
import random
import sys
import time
from collections import Counter
from dataclasses import replace
from itertools import count, islice

import numpy as np
import psutil

from ir_perception.ros.trial import Trial
from ir_perception.simulation import Scenario, Simulator

RATE = 30
WARM_UP = 30  # answers that are left out: the first few wait for the networks to compile
MAX_GAP, MAX_LATENCY = 0.5, 0.5  # seconds; the latency is the 99th percentile
MAX_GROWTH = 20  # MB
MIN_SEEING = 0.95  # of the answers, that must hold a target


def troubled(trial, sets, rng, troubles):
    """Endless sets, with a new trouble every few seconds. One camera is always left sound."""
    states, last = dict.fromkeys(trial.cameras, "sound"), {}
    for whole in sets:
        if last and rng.random() < 1 / (3 * RATE):
            camera, state = rng.choice(trial.cameras), rng.choice(["sound", "sound", "killed", "frozen"])
            if "sound" in {**states, camera: state}.values() and state != states[camera]:
                if state == "killed":
                    trial.client.destroy_publisher(trial.publishers.pop(camera))
                elif states[camera] == "killed":
                    trial.add_camera(camera)
                states[camera] = state
                troubles[state] += 1
        frames = [frame for frame in whole if states[frame.camera] != "killed"]
        last.update((frame.camera, frame.pixels) for frame in frames if states[frame.camera] == "sound")
        yield [replace(frame, pixels=last[frame.camera]) for frame in frames]


def run(options):
    """The lines to print, and whether each demand was met."""
    simulator, troubles = Simulator(Scenario(seed=options.seed)), Counter()
    times, latencies, targets, memory, work = [], [], [], [], []
    with Trial(simulator.parameters()) as trial:
        trial.connect()
        sets = (simulator.render(index)[0] for index in count())
        while len(trial.results) < WARM_UP:
            trial.play(islice(sets, RATE), RATE)
        node, began = psutil.Process(trial.process.pid), time.monotonic()
        trial.sent.clear()

        def watched():
            for frames in troubled(trial, sets, random.Random(options.seed), troubles):
                while len(trial.results) > 1:  # which would otherwise fill this process
                    when, message = trial.results.pop(0)
                    if message.stamp_ns in trial.sent:
                        times.append(when)
                        latencies.append(when - trial.sent[message.stamp_ns])
                        targets.append(len(message.targets))
                trial.wait(lambda: trial.process.poll() is None)  # raises if the node has ended
                if (elapsed := time.monotonic() - began) > 60 * options.minutes:
                    return
                work.append((began + elapsed, sum(node.cpu_times()[:2])))
                if elapsed > 60 + len(memory):
                    memory.append(node.memory_info().rss / 1e6)
                yield frames

        trial.play(watched(), RATE * options.speed)
        counts = {pair.key: pair.value for pair in trial.statuses["inference"].values}
    sent, seconds = list(trial.sent.values()), 60 * options.minutes
    gaps = np.diff(marks := [sent[0], *times, sent[-1]])  # a node that falls silent for good has a gap too
    silence, (moments, used) = marks[gaps.argmax() :][:2], np.array(work).T
    growth, seeing = max(memory, default=0) - (memory or [0])[0], np.mean(np.array(targets or [0]) > 0)
    p50, p99, worst = np.quantile(latencies or [np.inf], (0.5, 0.99, 1))
    lines = [
        f"{options.minutes:g} min on {os.cpu_count()} cores, under a load of {os.getloadavg()[1]:.1f}",
        f"cameras: {troubles['killed']} killed, {troubles['frozen']} frozen, {troubles['sound']} restarted",
        f"{len(sent)} sets sent at {len(sent) / seconds:.1f} Hz, with a longest pause of {np.diff(sent).max():.2f} s",
        f"{len(times)} answered, {counts['dropped']} reported dropped, {counts['failed']} failed",
        f"{np.mean(targets or [0]):.2f} targets a set, of {simulator.scenario.targets}; some in {seeing:.1%}",
        f"latency p50 {1000 * p50:.0f} ms, p99 {1000 * p99:.0f} ms, worst {1000 * worst:.0f} ms",
        f"longest silence {gaps.max():.2f} s, after {silence[0] - sent[0]:.0f} s",
        f"the node had {np.ptp(np.interp(silence, moments, used)):.2f} s of CPU time in that silence, "
        f"and {np.ptp(used) / seconds:.0%} of a core overall",
    ]
    if memory:
        lines.append(f"memory {memory[0]:.0f} MB after a minute, and at most {growth:.1f} MB more")
        lines.append("MB by minute: " + " ".join(f"{each:.0f}" for each in memory[::60]))
    return lines, {
        "silence": gaps.max() <= MAX_GAP,
        "latency": p99 <= MAX_LATENCY,
        "memory": growth < MAX_GROWTH,
        "failed sets": counts["failed"] == "0",
        "targets": seeing >= MIN_SEEING,
        "unreported drops": len(times) > 0.95 * len(sent) or counts["dropped"] != "0",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--speed", type=float, default=1)
    parser.add_argument("--seed", type=int, default=0)
    lines, demands = run(parser.parse_args())
    print("\n".join(lines))
    if failed := [name for name, met in demands.items() if not met]:
        sys.exit(f"FAILED: {', '.join(failed)}")


if __name__ == "__main__":
    main()
