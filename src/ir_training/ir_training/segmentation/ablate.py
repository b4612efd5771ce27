"""Trains and scores variants of one recipe, each with several seeds."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from ir_perception.errors import InputError
from ir_perception.files import read_yaml, replacing
from ir_perception.schema import parse
from ir_training.loop import BEST, fit
from ir_training.segmentation.evaluate import evaluate
from ir_training.segmentation.learner import SegmenterLearner
from ir_training.segmentation.recipe import Recipe
from ir_training.segmentation.report import markdown


def variants(study: Path, recipe: Path) -> dict[str, Recipe]:
    """The recipe as changed by each entry of the study, a YAML file of names with the keys that they change."""
    base, rows = read_yaml(recipe), read_yaml(study)
    parse(Recipe, base, recipe)
    if not isinstance(rows, dict) or not rows or not all(str(name).replace("-", "_").isidentifier() for name in rows):
        raise InputError(f"{study}: expected names of letters, digits and hyphens, each with the keys that it changes")
    return {name: parse(Recipe, _merged(base, changes or {}), study, name) for name, changes in rows.items()}


def ablate(study: Path, recipe: Path, data: Path, out: Path, seeds: int) -> str:
    """Returns the table, also written to `out`. Finished runs in `out` are not trained again."""
    rows = [["Variant", "IoU", "Pd", "Fa"]]
    for name, variant in variants(study, recipe).items():
        runs: list[dict[str, Any]] = []
        for seed in range(seeds):
            seeded, folder = replace(variant, schedule=replace(variant.schedule, seed=seed)), out / f"{name}-{seed}"
            fit(partial(SegmenterLearner, seeded, data), seeded.schedule, folder, seeded)
            part = seeded.data[0]
            runs += evaluate([str(folder / BEST)], data / part.folder, folder, framing=part).values()
        figures = [[run[key] for run in runs] for key in ("iou", "pd", "fa")]
        rows.append([name, *(f"{mean(own):.1f} ({min(own):.1f} to {max(own):.1f})" for own in figures)])
    with replacing(out / "table.md") as scratch:
        scratch.write_text(markdown(rows), "utf-8")
    return markdown(rows)


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}
