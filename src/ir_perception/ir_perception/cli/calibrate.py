"""`ir-perception calibrate`."""

import math
import shutil
from collections.abc import Generator, Iterable
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

import click
import numpy as np
from tqdm import tqdm

from ir_perception.calibration.aligned import fit_homographies
from ir_perception.calibration.flight import fit_flight
from ir_perception.calibration.wide import positions_of, survey_flight, wide_settings
from ir_perception.cli import options
from ir_perception.config import Config
from ir_perception.errors import InputError
from ir_perception.files import replacing
from ir_perception.frames import Frame
from ir_perception.geometry import Rig
from ir_perception.geometry.layout import APART
from ir_perception.parameters import nest, read_parameters, write_parameters
from ir_perception.sources import Recording

HEAD = 10  # sets within which camera_info and /tf_static are expected


@click.command(context_settings={"show_default": True})
@options.inputs
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The config to write.")
@options.config
@click.option(
    "--rig",
    "kind",
    type=click.Choice(["auto", "aligned", "wide"]),
    default="auto",
    help=f"`auto` is wide where the cameras' positions are over {APART:g} m apart.",
)
@click.option(
    "--max-offset", type=click.IntRange(0, 60), default=1, help="Seconds that a wide rig's clocks may differ."
)
def calibrate(inputs: tuple[Path, ...], out: Path, config: Path | None, kind: str, max_offset: int) -> None:
    """Finds a rig's geometry, and writes it with the rest of --config.

    An aligned rig needs a few seconds of distant scenery. A wide one needs a target flown all over the shared view,
    and each camera's lens and measured position.
    """
    if any(out.resolve().is_relative_to(path.resolve()) for path in inputs) and out.exists():
        raise InputError(f"{out}: is part of the recording; choose another --out")
    recording = options.recording_of(inputs, config, False)
    if len(recording.config.cameras) < 2:
        raise InputError(f"{inputs[0]}: holds one camera, and calibrating needs two or more")
    rig = Rig(recording.config)
    with closing(_sets(recording, rig)) as rest:
        sets = chain(list(islice(rest, HEAD)), rest)
        places = list(positions_of(rig).values())
        wide = kind == "wide" or (kind == "auto" and any(np.linalg.norm(each - places[0]) > APART for each in places))
        try:
            settings, report = _wide(rig, sets, max_offset) if wide else _aligned(recording.config, sets)
        except ValueError as error:
            raise InputError(f"{inputs[0]}: {error}") from error
    topics = {f"{name}.topic": topic for name, topic in recording.topics.items()}
    kept = {
        key: value for key, value in (read_parameters(config) if config else {}).items() if ".homography" not in key
    }
    parameters = nest(topics | kept | settings | {"cameras": list(recording.config.cameras)}, out)
    if config and out.exists() and out.samefile(config):  # its comments and other nodes' sections are not carried over
        click.echo(f"The earlier config is kept as {_backup(out)}.")
    with replacing(out) as scratch:
        write_parameters(scratch, {"cameras": parameters.pop("cameras"), **parameters})
    click.echo("\n".join([*report, f"Wrote {out}."]))


def _sets(recording: Recording, rig: Rig) -> Generator[list[Frame], None, None]:
    for frames in tqdm(recording.sets(rig), total=recording.length or None, unit="set", disable=None, leave=False):
        for frame in frames:
            rig.observe(frame.camera, frame.pixels.shape[1], frame.pixels.shape[0], frame.frame_id)
        yield frames


def _aligned(config: Config, sets: Iterable[list[Frame]]) -> tuple[dict[str, Any], list[str]]:
    found = fit_homographies(config, sets)
    matrices = {config.cameras[0]: np.eye(3), **{name: each.matrix for name, each in found.items()}}
    return (
        {f"{name}.homography": [float(f"{x:.10g}") for x in matrix.flat] for name, matrix in matrices.items()},
        [
            f"{name}: residual {each.residual:.2f} px; uncertain by {each.uncertainty:.2f} px in the worst corner"
            for name, each in found.items()
        ],
    )


def _wide(rig: Rig, sets: Iterable[list[Frame]], max_offset: float) -> tuple[dict[str, Any], list[str]]:
    stations = survey_flight(rig, sets)
    aims = fit_flight(stations, max_offset)
    settings = wide_settings(rig.config, stations, aims)
    if not any(rig.config.camera(name).position for name in aims):
        settings["geometry.rig_frame"] = rig.frame_id
    return settings, [
        f"{name}: residual {aim.residual:.2f} px; orientation uncertain by {math.degrees(aim.uncertainty):.3f} "
        f"degrees; time offset {aim.offset:+.4f} s; focal length {aim.zoom - 1:+.1%}"
        for name, aim in aims.items()
    ]


def _backup(path: Path) -> Path:
    copy = path.with_name(path.name + ".bak")
    while copy.exists():
        copy = copy.with_name(copy.name + ".bak")
    shutil.copy2(path, copy)
    return copy
