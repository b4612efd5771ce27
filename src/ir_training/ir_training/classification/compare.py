"""Compares ways of pretraining, by fine-tuning each on one, four and all labelled clips of a class."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import product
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
FEW_STEPS = 0.2  # of the recipe's, when there are few clips
SPLITS = ("validation", "test")

Found = defaultdict[tuple[str, str, int], list[float]]  # the accuracy of each seed, by row, split and clips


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
        """The cells with all clips come first, since they choose the start that is tried without branches."""
        for clips in reversed(CLIPS):
            for row, seed in product(ROWS, SEEDS):
                if clips in row.clips:
                    self.fine_tune(row, clips, seed)
            if not clips and (ablated := _ablated(_found(self.out))):
                for seed in SEEDS:
                    self.fine_tune(ablated, clips, seed)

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


def few(examples: Examples, clips: int, seed: int) -> Examples:
    """The targets of that many random clips of each class, and all the clutter."""
    rng, kept = np.random.default_rng(seed), examples.label == UNKNOWN
    for label, own in examples.clips_by_class().items():
        kept |= (examples.label == label) & np.isin(examples.clip, rng.permutation(own)[:clips])
    return examples[kept]


def report(out: Path) -> str:
    """The balanced accuracy of single crops, as the mean and standard deviation over seeds."""
    found, columns = _found(out), list(product(SPLITS, CLIPS))
    names = [row.name for row in (*ROWS, _ablated(found)) if row]
    rows = [[name, *(_spread(found[name, split, clips]) for split, clips in columns)] for name in names]
    return table(["Start", *(f"{split}, {clips or 'all'}" for split, clips in columns)], rows)


def _found(out: Path) -> Found:
    found = defaultdict(list)
    for path in out.glob("*/figures.json"):
        figures = json.loads(path.read_bytes())
        for split in SPLITS:
            found[figures["row"], split, figures["clips"]].append(figures[split])
    return found


def _ablated(found: Found) -> Row | None:
    """The row that is best on validation with all clips, without its branches."""
    means = [(np.mean(own), -k) for k, row in enumerate(ROWS) if (own := found[row.name, "validation", 0])]
    if not means:
        return None
    best = ROWS[-max(means)[1]]
    return replace(best, name=f"{best.name}, no branches", branches=False, clips=(0,))


def _accuracy(model: Model, examples: Examples) -> float:
    spec = model.description.spec()
    examples = examples[np.flatnonzero(np.isin(examples.label, spec.labels))[::3]]  # neighbours are much alike
    said = replay(examples, model.logits(examples.crops), spec, pooled=False).classes
    return round(balanced_accuracy(examples.classes(spec.labels), said), 1)


def _spread(values: list[float]) -> str:
    return f"{np.mean(values):.1f} ± {np.std(values, ddof=1):.1f}" if len(values) > 1 else "".join(map(str, values))


def _slug(row: Row) -> str:
    return row.name.lower().replace(",", "").replace(" ", "-")
