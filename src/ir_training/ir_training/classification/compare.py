"""Compares ways of pretraining, by fine-tuning each on one, four and all labelled clips of a class."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ir_perception.classification import UNKNOWN
from ir_perception.files import replacing
from ir_training.classification.byol import Pretrainer
from ir_training.classification.examples import Examples
from ir_training.classification.finetune import fine_tune
from ir_training.classification.model import Model
from ir_training.classification.network import Architecture
from ir_training.classification.recipe import PretrainRecipe, Recipe
from ir_training.classification.scores import balanced_accuracy, replay, table
from ir_training.loop import BEST, fit

CLIPS = (1, 4, 0)  # labelled ones of each class; 0 is all
SEEDS = (0, 1, 2)
FEW_STEPS = 0.3  # of the recipe's, when there are few clips


@dataclass(frozen=True)
class Row:
    name: str
    start: str
    byol: dict[str, Any] | None = None  # changes to the pretraining recipe
    branches: bool = True
    clips: tuple[int, ...] = CLIPS


ROWS = (
    Row("no pretraining", "none"),
    Row("ImageNet", "imagenet"),
    Row("BYOL", "none", {"views": "plain"}),
    Row("BYOL, HSV views", "none", {"views": "palette"}),
    Row("ImageNet, then BYOL, HSV views", "imagenet", {"views": "palette"}),
    Row("BYOL, value views", "none", {"views": "value"}, clips=(4,)),
    Row("BYOL, HSV views, track pairs", "none", {"views": "palette", "track_pairs": 0.5}, clips=(4,)),
    Row("ImageNet, no branches", "imagenet", branches=False, clips=(0,)),
    Row("BYOL, HSV views, no branches", "none", {"views": "palette"}, False, (0,)),
)


@dataclass(frozen=True)
class Comparison:
    """Finished runs in `out` are not repeated. The held-out clips are hidden from pretraining too."""

    recipe: Recipe
    pretraining: PretrainRecipe
    examples: Examples
    held_out: Examples
    test: Examples
    colour: Examples
    out: Path

    def run(self) -> None:
        for row, clips, seed in cells():
            self.fine_tune(row, clips, seed)

    def pretrain(self, row: Row) -> Path:
        """The checkpoint of a row with BYOL, which all its seeds share."""
        out, examples = self.out / _slug(row), self.examples[self.examples.copy == "plain"]
        recipe = replace(self.pretraining, start=row.start, architecture=Architecture(row.branches), **row.byol or {})
        if not (out / "done").exists():
            fit(lambda device: Pretrainer(recipe, examples, self.colour, out, device), recipe.schedule, out, recipe)
            (out / "done").touch()
        return out / BEST

    def fine_tune(self, row: Row, clips: int, seed: int) -> None:
        """Scores one cell by its crops alone: with no drawn examples, and no evidence of motion."""
        out = self.out / f"{_slug(row)}-{clips}-{seed}"
        if (out / "figures.json").exists():
            return
        steps = math.ceil(self.recipe.schedule.steps * (FEW_STEPS if clips else 1))
        recipe = replace(
            self.recipe,
            start=str(self.pretrain(row)) if row.byol else row.start,
            architecture=None if row.byol else Architecture(row.branches),
            drawn=0,
            refit=False,
            schedule=replace(self.recipe.schedule, steps=steps, rounds=1, seed=seed),
        )
        examples = few(self.examples, clips, seed) if clips else self.examples
        fine_tune(recipe, replace(examples, motion=examples.motion * np.nan), self.held_out[np.zeros(0, int)], out)
        model = Model.load(out / BEST).to("cuda" if torch.cuda.is_available() else "cpu")
        parts = {"validation": self.held_out[self.held_out.copy != "noisy"], "test": self.test}
        figures = {name: _accuracy(model, part) for name, part in parts.items()}
        with replacing(out / "figures.json") as scratch:
            scratch.write_text(json.dumps({"row": row.name, "clips": clips, **figures}))


def cells() -> Iterator[tuple[Row, int, int]]:
    return ((row, clips, seed) for seed in SEEDS for row in ROWS for clips in row.clips)


def few(examples: Examples, clips: int, seed: int) -> Examples:
    """The targets of that many random clips of each class, and all the clutter."""
    rng, kept = np.random.default_rng(seed), examples.label == UNKNOWN
    for label, own in examples.clips_by_class().items():
        kept |= (examples.label == label) & np.isin(examples.clip, rng.permutation(own)[:clips])
    return examples[kept]


def report(out: Path) -> str:
    """The balanced accuracy of single crops, as the mean and standard deviation over seeds."""
    found = defaultdict(list)
    for path in out.glob("*/figures.json"):
        figures = json.loads(path.read_bytes())
        for split in ("validation", "test"):
            found[figures["row"], split, figures["clips"]].append(figures[split])
    columns = [(split, clips) for split in ("validation", "test") for clips in CLIPS]
    rows = [[row.name, *(_spread(found[row.name, split, clips]) for split, clips in columns)] for row in ROWS]
    return table(["Start", *(f"{split}, {clips or 'all'}" for split, clips in columns)], rows)


def _accuracy(model: Model, examples: Examples) -> float:
    spec = model.description.spec()
    examples = examples[np.flatnonzero(np.isin(examples.label, spec.labels))[::2]]  # neighbours are much alike
    said = replay(examples, model.logits(examples.crops), spec, pooled=False).classes
    return round(balanced_accuracy(examples.classes(spec.labels), said), 1)


def _spread(values: list[float]) -> str:
    return f"{np.mean(values):.1f} ± {np.std(values, ddof=1):.1f}" if len(values) > 1 else "".join(map(str, values))


def _slug(row: Row) -> str:
    return row.name.lower().replace(",", "").replace(" ", "-")
