"""`ir-perception simulate`."""

import math
import shutil
from pathlib import Path
from typing import Any, get_args, get_type_hints

import click
from tqdm import tqdm

from ir_perception.errors import InputError
from ir_perception.simulation import Fault, Scenario, Simulator
from ir_perception.simulation.recording import record
from ir_perception.simulation.scenario import MAX_SIDE, MAX_TARGETS, MIN_SIDE
from ir_perception.simulation.scenes import Footage

FAULTS = get_args(get_type_hints(Fault)["kind"])
SECONDS = 5.0


class _Number(click.FloatRange):
    """click's own lets `nan` through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number", param, ctx)
        return number


@click.command(context_settings={"show_default": True})
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--rig", type=click.Choice(["aligned", "wide"]), default="aligned", help="Side by side, or 10 m apart.")
@click.option("--scene", type=click.Path(path_type=Path), help="A video or picture to use as the background.")
@click.option("--seconds", type=_Number(0, 3600, min_open=True), help=f"[default: {SECONDS:g}, or a shorter video's]")
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option("--cameras", type=int, default=Scenario.cameras)
@click.option("--targets", type=click.IntRange(0, MAX_TARGETS), default=Scenario.targets, help="How many to add.")
@click.option("--contrast", type=_Number(-5000, 5000), help="Of the targets, in counts. [default: plainly visible]")
@click.option("--noise", type=_Number(0, 5000), default=Scenario.noise, help="Standard deviation, in counts.")
@click.option("--approach", type=_Number(0, 3600), default=0, help="Seconds in which one target grows to 100 px.")
@click.option("--distortion", type=_Number(-0.5, 0.5), default=0, help="The lenses' k1.")
@click.option("--jitter", type=_Number(0, 1), default=0, help="Error of the stamps, in seconds.")
@click.option("--free-running", is_flag=True, help="Expose each camera at its own phase.")
@click.option("--fixed-pattern", type=_Number(0, 5000), default=0, help="Lasting noise, in counts.")
@click.option("--artefacts", type=click.IntRange(0, 100), default=0, help="Insects, glints and stuck pixels a camera.")
@click.option("--pan", type=_Number(0, 500), default=0, help="The platform's swing, in pixels.")
@click.option("--shake", type=_Number(0, 50), default=0, help="The platform's tremble, in pixels.")
@click.option(
    "--fault",
    type=(str, click.Choice(FAULTS), _Number(0)),
    multiple=True,
    metavar="CAMERA KIND START",
    help=f"From START seconds on, the camera is {', '.join(FAULTS)}.",
)
def simulate(out: Path, seconds: float | None, artefacts: int, fault: tuple[Any, ...], **options: Any) -> None:
    """Renders a rig of thermal cameras into OUT/bag, OUT/config.yaml and OUT/truth.csv."""
    usual = SECONDS
    if scene := options["scene"]:
        footage = Footage(scene)
        width, height = options["width"], options["height"] = footage.size
        if not (min(width, height) >= MIN_SIDE and max(width, height) <= MAX_SIDE):
            raise InputError(f"{scene}: is {width}x{height}; a scene's sides must be from {MIN_SIDE} to {MAX_SIDE}")
        if 1 <= footage.rate <= 240:
            options["rate"] = footage.rate
            usual = min(footage.length / footage.rate or usual, usual)
    faults = tuple(Fault(*each) for each in fault)
    scenario = Scenario(insects=artefacts, glints=artefacts, stuck_pixels=artefacts, faults=faults, **options)
    sets = max(round((seconds or usual) * scenario.rate), 1)
    needed = sets * scenario.cameras * scenario.width * scenario.height * 2
    free = shutil.disk_usage(next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())).free
    if needed > 0.9 * free:
        raise InputError(f"{out}: the bag would take {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free")
    record(Simulator(scenario), out, tqdm(range(sets), unit="set", disable=None, leave=False))
    click.echo(f"Wrote {sets} sets from {', '.join(scenario.names)} to {out / 'bag'}, with config.yaml and truth.csv.")
    if scene:
        click.echo(f"truth.csv holds the {scenario.targets} added targets, and none that {scene.name} itself shows.")
