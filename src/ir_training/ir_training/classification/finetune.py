"""Teaches the classifier its classes."""

from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ir_perception.arrays import Array
from ir_perception.classification import UNKNOWN
from ir_perception.classification.crops import crop
from ir_perception.classification.spec import Calibration, CropSpec
from ir_training.classification.batches import Batches, by_clip
from ir_training.classification.calibrate import fit_calibration, fit_motion
from ir_training.classification.drawn import SHAPES, draw
from ir_training.classification.examples import FULL_BIN, SIZES, Examples, Look
from ir_training.classification.flights import flight
from ir_training.classification.model import Model
from ir_training.classification.recipe import Recipe
from ir_training.classification.scores import balanced_accuracy
from ir_training.loop import BEST, Learner, fit

CLUTTER_SHARE = 0.1  # of a batch; half are patches of background, half are false detections
SIZE_SHARES = (0.22, 0.26, 0.26, 0.18, 0.08)  # of each class, over the bins of SIZES
DRAWN = ""  # the clip of drawn examples
SMOOTHING = 0.05
MAX_DRAWN, MAX_FLIGHTS = 3000, 300  # of each class


class FineTuner(Learner):
    graphable = True
    model: Model

    def __init__(
        self,
        recipe: Recipe,
        examples: Examples,
        held_out: Examples,
        device: torch.device,
        calibration: Calibration | None = None,
    ) -> None:
        """`calibration` takes the place of one fitted on `held_out`."""
        self._recipe, self._held_out, self._calibration = recipe, held_out[held_out.track > 0], calibration
        labels = examples.labels()
        self.model = Model.start(recipe.start, recipe.architecture, labels)
        self.model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        about = self.model.description
        needed = int(recipe.drawn * recipe.batch * recipe.schedule.steps / len(labels))
        self._about = replace(
            about,
            thresholds=recipe.thresholds,
            motion=fit_motion(examples, labels, _flown(labels, min(needed // 20, MAX_FLIGHTS))),
            training_data=tuple(dict.fromkeys(about.training_data + recipe.credits)),
        )
        examples = Examples.join([examples, _drawn(labels, min(needed, MAX_DRAWN), about.crop)])
        weights = sampling_weights(examples, recipe.drawn)
        self._batches = Batches(examples, weights, about.crop, device)
        self._classes = torch.from_numpy(examples.classes(labels)).to(device)

    def loss(self) -> Tensor:
        rows = self._batches.draw(self._recipe.batch)
        logits, classes = self.model(self._batches.views(rows, self._recipe.augment)).float(), self._classes[rows]
        named = F.cross_entropy(logits[:, :-1], classes.clamp_min(0), reduction="none", label_smoothing=SMOOTHING)
        clutter = F.binary_cross_entropy_with_logits(logits[:, -1], (classes < 0).float())
        return (named * (classes >= 0)).mean() + 0.5 * clutter

    def validate(self, model: Model) -> dict[str, float]:
        """The merit is the accuracy on single held-out crops, balanced over classes and sizes."""
        named = self._held_out[np.isin(self._held_out.label, self._about.labels)]
        if not len(named):
            return {"merit": 0.0}
        said = model.logits(named.crops)[:, :-1].argmax(1)
        return {"merit": balanced_accuracy(named.classes(self._about.labels), said, named.size_weights())}

    def save(self, model: Model, path: Path) -> None:
        calibration = self._calibration or Calibration()
        if self._calibration is None and len(self._held_out):
            calibration = fit_calibration(self._held_out, model.logits(self._held_out.crops), self._about.spec())
        model.description = replace(self._about, calibration=calibration)
        model.save(path)


def fine_tune(recipe: Recipe, examples: Examples, held_out: Examples, out: Path) -> Path:
    """Leaves a calibrated model in `out`, and returns the checkpoint that has not learnt from `held_out`."""
    first = out / "validated" if recipe.refit else out
    fit(partial(FineTuner, recipe, examples, held_out), recipe.schedule, first, recipe)
    if recipe.refit:
        calibration, everything = Model.load(first / BEST).description.calibration, Examples.join([examples, held_out])
        schedule = replace(recipe.schedule, steps=-(-recipe.schedule.steps // 3), rate=recipe.schedule.rate / 2)
        recipe = replace(recipe, start=str(first / BEST), architecture=None, schedule=schedule)
        nothing = held_out[np.zeros(0, int)]
        fit(partial(FineTuner, recipe, everything, nothing, calibration=calibration), schedule, out, recipe)
    return first / BEST


def sampling_weights(examples: Examples, drawn: float) -> Array:
    """Every class is drawn equally often, at every size, so that neither its size nor its rarity gives it away."""
    labels, real, weights = examples.labels(), examples.clip != DRAWN, np.zeros(len(examples))
    bins = np.digitize(examples.sizes.max(1), SIZES)
    for label in labels:
        own = np.zeros(len(examples))
        for size, share in enumerate(SIZE_SHARES, 1):
            cell = (examples.label == label) & (bins == size)
            filmed = min((cell & real).sum() / FULL_BIN, 1) * (1 - drawn if (cell & ~real).any() else 1)
            own += share * (filmed * by_clip(examples, cell & real) + (1 - filmed) * _even(cell & ~real))
        weights += (1 - CLUTTER_SHARE) / len(labels) * own / own.sum()
    for kind in (examples.track == 0, examples.track > 0):
        weights += CLUTTER_SHARE / 2 * by_clip(examples, kind & (examples.label == UNKNOWN))
    return weights


def _even(rows: Array) -> Array:
    return rows / max(rows.sum(), FULL_BIN)


@lru_cache(1)  # a refit asks again
def _flown(labels: tuple[str, ...], count: int) -> dict[str, Array]:
    rng, known = np.random.default_rng(0), [label for label in labels if label in SHAPES and count]
    return {label: np.concatenate([flight(label, rng) for _ in range(count)]) for label in known}


@lru_cache(1)
def _drawn(labels: tuple[str, ...], count: int, spec: CropSpec) -> Examples:
    rng = np.random.default_rng(0)
    pictures = ((label, *draw(label, rng)) for label in labels if label in SHAPES for _ in range(count))
    return Examples.of(
        [Look(crop(pixels, blob, spec), blob, DRAWN, label, 1) for label, pixels, blob in pictures], spec.side
    )
