"""`make demo`: a simulated three-camera rig through the real node."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import click
import cv2

from ir_perception.cli.errors import run
from ir_perception.config import Config
from ir_perception.drawing import Overlay
from ir_perception.errors import InferenceError
from ir_perception.files import replacing
from ir_perception.frames import SECOND
from ir_perception.geometry import Rig
from ir_perception.ros.conversion import result_of
from ir_perception.ros.measure import measure
from ir_perception.ros.trial import Trial
from ir_perception.simulation import Scenario, Simulator
from ir_perception.simulation.simulator import START_NS


@click.command()
@click.option("--seconds", default=10.0, type=click.FloatRange(1), show_default=True)
@click.option("--out", default="out/demo.png", type=click.Path(dir_okay=False, path_type=Path), show_default=True)
def demo(seconds: float, out: Path) -> None:
    """Runs three simulated cameras through the perception node, and leaves a picture."""
    if out.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise click.BadParameter(f"{out} must end in .png or .jpg", param_hint="--out")
    simulator = Simulator(Scenario())
    click.echo(f"Three simulated 640x512 mono16 cameras at 30 Hz through the ROS 2 node, for {seconds:g} s ...")
    with Trial(simulator.parameters()) as trial:
        figures = measure(trial, simulator, seconds)
        if not figures["sets_answered"]:
            raise InferenceError(f"the node published nothing: {trial.log[-2000:]}")
    click.echo(
        "{sets_answered} of {sets_sent} sets at {sets_per_s:.1f} Hz; latency {latency_p50_ms:.0f} ms "
        "(p99 {latency_p99_ms:.0f} ms); {memory_mb:.0f} MB; {backend}".format(**figures)
    )
    tracks: dict[int, list[Any]] = defaultdict(list)
    for target in (target for _, message in trial.results for target in message.targets if target.track >= 0):
        tracks[target.track].append(target)
    for number, sightings in sorted(tracks.items()):
        label, last = Counter(each.label for each in sightings).most_common(1)[0][0], sightings[-1].views[0]
        place = f"({last.x:.0f}, {last.y:.0f}) in {last.camera}"
        click.echo(f"  track {number}: {label}, {last.w}x{last.h} px, seen in {len(sightings)} sets, last at {place}")
    draw([message for _, message in trial.results], simulator, out)
    click.echo(f"The last set, as the visualiser draws it: {out}")


def draw(messages: list[Any], simulator: Simulator, out: Path) -> None:
    """The last whole set among the node's messages, over the frames that it was sent."""
    overlay = Overlay(Rig(Config.from_dict(simulator.parameters())))
    last = max(messages, key=lambda message: (len(message.cameras), message.index))
    for message in messages[: messages.index(last) + 1]:
        overlay.trails.add(result_of(message))
    frames = simulator.render(round((last.stamp_ns - START_NS) / SECOND * simulator.scenario.rate))[0]
    picture = overlay.draw(result_of(last, [frame for frame in frames if frame.camera in last.cameras]))
    with replacing(out) as scratch:
        scratch.write_bytes(cv2.imencode(out.suffix, picture)[1].tobytes())


if __name__ == "__main__":
    run(demo)
