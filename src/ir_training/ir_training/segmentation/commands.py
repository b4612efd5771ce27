"""The commands that measure segmenters. They import torch only when they run."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)


@click.command()
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@click.option("--data", type=PATH, required=True, help="A data set with a test split, or a folder of them.")
@click.option("--out", type=PATH, required=True, help="The folder for metrics.json, the table and pictures.")
@click.option("--every", type=click.IntRange(1), default=1, help="Score only each Nth picture.")
@click.option("--resize", type=click.IntRange(32, 4096), help="Resize pictures to this side, as the paper does.")
def evaluate(models: tuple[str, ...], data: Path, out: Path, every: int, resize: int | None) -> None:
    """Scores each MODEL: a bundle, a checkpoint, `tophat` or `ipi`."""
    from ir_training.segmentation import evaluate as evaluation
    from ir_training.segmentation.recipe import Framing
    from ir_training.segmentation.report import table

    click.echo(table(evaluation.evaluate(models, data, out, every, Framing(resize))), nl=False)


@click.command()
@click.argument("study", type=PATH)
@click.argument("recipe", type=PATH)
@click.option("--data", type=PATH, required=True, help="The data set.")
@click.option("--out", type=PATH, required=True, help="The folder for the runs and the table.")
@click.option("--seeds", type=click.IntRange(1), default=3, show_default=True, help="Runs of each variant.")
def ablate(study: Path, recipe: Path, data: Path, out: Path, seeds: int) -> None:
    """Trains and scores each variant of RECIPE that STUDY lists."""
    from ir_training.segmentation import ablate as ablation

    click.echo(ablation.ablate(study, recipe, data, out, seeds), nl=False)


@click.command()
@click.argument("model", default="fast")
@click.option("--frames", type=click.IntRange(1), default=20, show_default=True, help="For each case.")
def stress(model: str, frames: int) -> None:
    """Scores MODEL on simulated raw frames: faint, cold and large targets, and the sun."""
    from ir_training.segmentation import stress as scenes
    from ir_training.segmentation.evaluate import contender

    own = contender(model)
    click.echo(scenes.table(lambda pixels: [b for b in own.find(pixels) if b.score >= own.threshold], frames), nl=False)
