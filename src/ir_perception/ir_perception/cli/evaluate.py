"""`ir-perception evaluate`."""

import logging
import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import click

from ir_perception.cli import options
from ir_perception.errors import InputError
from ir_perception.evaluation.evaluator import TOLERANCE, Evaluator, Rules
from ir_perception.evaluation.figures import FIGURES, check_limits, number, ways_of_looking
from ir_perception.evaluation.true_masks import Masks
from ir_perception.evaluation.truth import Boxes
from ir_perception.pipeline import Pipeline
from ir_perception.sources import is_bag
from ir_perception.writers import jsonl_writer
from ir_perception.writers.video import video_writer

log = logging.getLogger(__name__)


def _finite(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 <= value < math.inf:
        raise click.BadParameter(f"expected a number from 0, got {value}")
    return value


def _limit_options(command: Any) -> Any:
    for figure in reversed(FIGURES):
        if figure.limit:
            side, unit = "below" if figure.limit.startswith("min") else "above", figure.unit.strip()
            text = f"Exit with 1 if '{figure.title}' is {side} this{f', in {unit}' if unit else ''}."
            command = click.option(f"--{figure.limit}", type=float, callback=_finite, help=text)(command)
    return command


@click.command()
@options.inputs
@click.option(
    "--truth",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A CSV file of boxes, or a folder of masks. Give it twice for both.",
)
@options.out
@options.config
@options.stills
@options.video
@click.option("--tolerance", default=TOLERANCE, callback=_finite, show_default=True, help="Pixels around a true box.")
@click.option("--first-frame", default=0, type=click.IntRange(0, 2**31), help="The truth's number for the first frame.")
@click.option(
    "--labelled-only", is_flag=True, help="Leave out frames that have no row, in place of taking them as empty."
)
@click.option("--fused-only", is_flag=True, help="Save the time of scoring each camera alone.")
@_limit_options
def evaluate(
    inputs: tuple[Path, ...],
    truth: tuple[Path, ...],
    out: Path,
    config: Path | None,
    stills: bool,
    video: bool,
    tolerance: float,
    first_frame: int,
    labelled_only: bool,
    fused_only: bool,
    **given: float | None,
) -> None:
    """Scores a recording, and writes report.html, metrics.json and detections.jsonl.

    INPUT is one bag, or one video, image folder or image per camera. Without truth, the report has what was seen and
    how healthy each camera was.
    """
    limits = {name.replace("_", "-"): limit for name, limit in given.items() if limit is not None}
    if limits and not truth:
        raise click.UsageError(f"--{next(iter(limits))} needs --truth")
    recording = options.recording_of(inputs, config, stills)
    with ExitStack() as staged, ExitStack() as stack:
        cameras, table, folder = recording.config.cameras, _one(truth, False), _one(truth, True)
        boxes = stack.enter_context(closing(Boxes(table, cameras, is_bag(inputs[0]), first_frame))) if table else None
        masks = Masks(folder, cameras) if folder else None
        rules = Rules(boxes, masks, stills, tolerance, labelled_only, first_frame, alone=not fused_only)
        pipeline = stack.enter_context(Pipeline(recording.config, stills))
        evaluator = stack.enter_context(closing(Evaluator(recording, pipeline, rules)))
        writers = [evaluator.add, stack.enter_context(jsonl_writer(staged, out / "detections.jsonl"))]
        if video:
            film = video_writer(staged, out / "detections.mp4", pipeline.rig, inputs, stills)
            writers.append(stack.enter_context(film))
        for result in options.results(recording, pipeline):
            for write in writers:
                write(result)
        metrics = evaluator.summary()
        metrics["limits"] = check_limits(metrics, limits)

        from ir_perception.evaluation.report import write_report  # matplotlib is slow to import

        write_report(staged, out, ", ".join(map(str, inputs)), metrics, evaluator)
    _tell(metrics, out)
    if failures := [check["text"] for check in metrics["limits"] if not check["passed"]]:
        raise click.ClickException(". ".join(failures))


def _one(paths: Sequence[Path], folder: bool) -> Path | None:
    found = [path for path in paths if path.is_dir() == folder]
    if len(found) > 1:
        raise InputError(f"{found[1]}: --truth takes at most one CSV file and one folder of masks")
    return found[0] if found else None


def _tell(metrics: Mapping[str, Any], out: Path) -> None:
    for warning in metrics["warnings"]:
        log.warning("%s", warning)
    timing, ways = metrics["timing"], ways_of_looking(metrics)
    click.echo(f"{metrics['sets']} sets in {number(timing['seconds'])} s on {timing['backend']}")
    click.echo(f"{metrics['detections']} detections, {metrics['tracks']} tracks")
    rows = [[f.title, *map(f.text, ways.values())] for f in FIGURES if f.of(metrics) is not None]
    for title, *cells in [["", *ways], *rows] if rows else ():
        click.echo(
            f"{title:<24}" + "".join(cell.rjust(max(len(w), 9) + 2) for cell, w in zip(cells, ways, strict=True))
        )
    for name, camera in metrics["cameras"].items():
        click.echo(f"{name}: {'; '.join(camera['health']['faults']) or 'healthy'}")
    click.echo(f"Report: {out / 'report.html'}")
