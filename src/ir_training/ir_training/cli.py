"""The `ir-training` command. Each subcommand imports what it needs, so that `engines` runs without torch."""

from pathlib import Path

import click

from ir_perception.cli.errors import run
from ir_training.classification.commands import COMMANDS
from ir_training.engines import engines
from ir_training.segmentation.commands import ablate, evaluate, stress

PATH = click.Path(path_type=Path)


@click.group()
def commands() -> None:
    """Trains, scores and exports the models of ir-perception."""


@commands.command()
@click.argument("recipe", type=PATH)
@click.option("--data", type=PATH, required=True, help="The folder of data sets, or one data set.")
@click.option("--out", type=PATH, required=True, help="The folder for checkpoints and curves. A run in it resumes.")
def train(recipe: Path, data: Path, out: Path) -> None:
    """Trains the model that RECIPE, a YAML file, describes."""
    from ir_perception.files import read_yaml
    from ir_training.tasks import task_module

    settings = read_yaml(recipe)
    task_module(settings.get("task") if isinstance(settings, dict) else None, recipe).train(recipe, data, out)


@commands.command()
@click.argument("checkpoints", metavar="CHECKPOINT...", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, help="The bundle's folder.")
@click.option("--base", help="The bundle that gives the other part.  [default: --out if it exists, else fast]")
def export(checkpoints: tuple[Path, ...], out: Path, base: str | None) -> None:
    """Makes a model bundle from a segmenter's checkpoint, a classifier's, or both."""
    from ir_training.export import export as write_bundle

    click.echo(f"Wrote {write_bundle(checkpoints, out, base).folder}")


for command in (engines, evaluate, ablate, stress, *COMMANDS):
    commands.add_command(command)


def main() -> None:
    run(commands)


if __name__ == "__main__":
    main()
