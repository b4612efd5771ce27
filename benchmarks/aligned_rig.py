"""The figures of docs/fusion.md: what three aligned, simulated cameras gain over one.

usage: aligned_rig.py [--seed N] [--plot PNG] [noise] [artefacts] [faults] [displaced] [approach]
"""

import argparse
import logging
from dataclasses import dataclass, replace

import numpy as np

from ir_perception import Config, Pipeline
from ir_perception.simulation import Fault, Scenario, Simulator

NOISE = 8.0
SEEDS = 4
POINTS = Scenario(targets=12, kinds=("point",), noise=NOISE)
WAYS = ("one camera", "plain mean", "weights", "weights and votes")


@dataclass
class Count:
    found: int = 0
    targets: int = 0
    strays: int = 0
    sets: int = 0

    def add(self, result, truth):
        """A target is found by the first report with a view on it. Any further report is a stray."""
        missing = {row["track"] for row in truth}
        self.targets, self.sets = self.targets + len(missing), self.sets + 1
        for target in result.targets:
            hits = [row["track"] for row in truth for view in target.views if row["track"] in missing and on(view, row)]
            self.found, self.strays = self.found + bool(hits), self.strays + (not hits)
            missing -= set(hits[:1])

    @property
    def pd(self):
        return 100 * self.found / max(self.targets, 1)

    def __str__(self):
        return f"{self.pd:.1f}% / {self.strays / self.sets:.2f}"


def on(view, row):
    reach = max(3, row["w"] / 2, row["h"] / 2)
    return view.camera == row["camera"] and np.hypot(view.x - row["centroid_x"], view.y - row["centroid_y"]) < reach


def pipeline_for(simulator, way, stills):
    """`way` is one of WAYS, or the name of the one camera to use."""
    names = simulator.scenario.names
    if way == "one camera" or way in names:
        return Pipeline(Config.from_dict({"cameras": [way if way in names else names[0]]}), stills)
    votes = 2 if way == "weights and votes" else 1
    pipeline = Pipeline(Config.from_dict({**simulator.parameters(), "fusion": {"min_votes": votes}}), stills)
    for camera in pipeline.cameras.values() if way == "plain mean" else ():
        camera.prepare = lambda frame, prepare=camera.prepare: replace(prepare(frame), noise=NOISE)
    return pipeline


def score(scenarios, way, indices, stills=True):
    """Over simulations that share a rig. Only targets that all cameras have in view count."""
    count, pipeline = Count(), None
    for scenario in scenarios:
        simulator = Simulator(scenario)
        if pipeline is None or pipeline.seed != scenario.seed:
            pipeline = pipeline_for(simulator, way, stills)
            pipeline.seed = scenario.seed
        for index in indices:
            frames, truth = simulator.render(index)
            result = pipeline.process([frame for frame in frames if frame.camera in pipeline.cameras])
            count.add(result, truth)
    return count


def seeded(scenario, seed):
    return [replace(scenario, seed=seed + k) for k in range(SEEDS)]


def noise(seed, plot):
    ratios, curves = (2, 3, 4, 5, 6, 8, 11), {}
    for title, sigmas in (("equal noise", NOISE), ("one camera four times as noisy", (NOISE, NOISE, 4 * NOISE))):
        print(f"\n{title}: Pd / false alarms a frame, from single frames\n| peak / noise | " + " | ".join(WAYS) + " |")
        for ratio in ratios:
            scenarios = seeded(replace(POINTS, contrast=ratio * NOISE, noise=sigmas), seed)
            counts = [score(scenarios, way, range(0, 300, 30)) for way in WAYS]
            print(f"| {ratio} | " + " | ".join(map(str, counts)) + " |", flush=True)
            curves.setdefault(title, []).append([count.pd for count in counts])
    half = float(np.interp(50, np.maximum.accumulate([row[0] for row in curves["equal noise"]]), ratios))
    one, three = (score(seeded(replace(POINTS, contrast=half * NOISE), seed), w, range(0, 300, 6)) for w in WAYS[::3])
    print(f"\nat peak / noise {half:.1f}: one camera {one}, three {three}")
    if plot:
        draw(ratios, curves, plot)


def draw(ratios, curves, path):
    from matplotlib.figure import Figure

    figure = Figure((9, 3.4), layout="constrained")
    for axes, (title, rows) in zip(figure.subplots(1, 2, sharey=True), curves.items(), strict=True):
        for way, values, style in zip(WAYS, zip(*rows, strict=True), ("o-", "s:", "^--", "x-"), strict=True):
            axes.plot(ratios, values, style, label=way)
        axes.set(title=f"{title} (simulated)", xlabel="target's peak / one camera's noise", ylabel="Pd, %")
        axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=90)


def artefacts(seed, _):
    print("\nPd / false alarms a frame, with tracking\n| artefacts, each camera | one camera | three |")
    for kind in ("insects", "glints", "stuck_pixels"):
        scenarios = seeded(Scenario(**{kind: 6}), seed)
        print(f"| 6 {kind} | " + " | ".join(str(score(scenarios, way, range(45), False)) for way in WAYS[::3]) + " |")


def faults(seed, _):
    print("\nPd / false alarms a frame, with tracking\n| fault | best single camera | three |")
    for kind in ("dead", "frozen", "blurred", "noisy", "knocked"):
        for camera in ("left", "right"):
            scenarios = seeded(replace(POINTS, contrast=6 * NOISE, faults=(Fault(camera, kind, start=0.1),)), seed)
            sound = [name for name in POINTS.names if name != camera]
            best = max((score(scenarios, name, range(60), False) for name in sound), key=lambda count: count.pd)
            print(f"| {camera} {kind} | {best} | {score(scenarios, WAYS[3], range(60), False)} |", flush=True)


def displaced(seed, _):
    print("\nPd / false alarms a frame, with tracking\n| copies apart | peak / noise | one camera | three |")
    for title, change in (("free-running", {"free_running": True, "speed": 3}), ("6 px parallax", {"baseline": 0.9})):
        for ratio in (5, 10):
            scenarios = seeded(replace(POINTS, contrast=ratio * NOISE, **change), seed)
            counts = (score(scenarios, way, range(45), False) for way in WAYS[::3])
            print(f"| {title} | {ratio} | " + " | ".join(map(str, counts)) + " |", flush=True)


def approach(seed, _):
    print("\na target that grows to 100 px\n| baseline | sets | missed | reported twice or stray |")
    for baseline in (0.06, 0.2):
        count = score(seeded(Scenario(targets=1, approach=4.0, baseline=baseline), seed), WAYS[3], range(121), False)
        print(f"| {baseline} m | {count.sets} | {count.targets - count.found} | {count.strays} |", flush=True)


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (noise, artefacts, faults, displaced, approach)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--seed", type=int, default=9000, help="tune on others than the default")
    parser.add_argument("--plot")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    for part in options.parts:
        PARTS[part](options.seed, options.plot)
