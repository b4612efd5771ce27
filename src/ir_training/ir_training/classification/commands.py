"""The classifier's subcommands of `ir-training`. Each imports torch only when it runs."""

from pathlib import Path
from typing import get_args

import click

from ir_training.classification.copies import Copy

PATH = click.Path(path_type=Path)


@click.command()
@click.argument("recipe", type=PATH)
@click.option("--data", type=PATH, required=True, help="The folder of bags, videos and folders of frames.")
@click.option("--out", type=PATH, required=True, help="The folder for crops and checkpoints. A run in it resumes.")
def pretrain(recipe: Path, data: Path, out: Path) -> None:
    """Pretrains the classifier on unlabelled recordings with BYOL, as RECIPE, a YAML file, describes."""
    from ir_training.classification import task

    task.pretrain(recipe, data, out)


@click.command()
@click.argument("model")
@click.option("--data", type=PATH, required=True, help="Labelled footage. With scenes.csv, only its test clips count.")
@click.option("--out", type=PATH, required=True, help="The folder for crops and classes.json.")
@click.option("--config", type=PATH, help="The rig's parameter file.")
@click.option("--copy", type=click.Choice(get_args(Copy)), default="plain", help="Change the frames first.")
def evaluate_classes(model: str, data: Path, out: Path, config: Path | None, copy: Copy) -> None:
    """Scores the classes that MODEL, a bundle, gives to its own detections."""
    from ir_perception.config import Config
    from ir_training.classification import scores, task

    click.echo(scores.summary(task.evaluate(model, data, out, Config.load(config) if config else Config(), copy)))


@click.command()
@click.argument("pretraining", type=PATH)
@click.argument("recipe", type=PATH)
@click.option("--data", type=PATH, required=True, help="The folder of data sets.")
@click.option("--out", type=PATH, required=True, help="The folder for all runs. Finished ones are not repeated.")
def compare_pretraining(pretraining: Path, recipe: Path, data: Path, out: Path) -> None:
    """Tabulates what ImageNet and variants of the PRETRAINING recipe add to RECIPE, with few labels and with all."""
    from ir_training.classification import task

    click.echo(task.compare(pretraining, recipe, data, out))


COMMANDS = (pretrain, evaluate_classes, compare_pretraining)
