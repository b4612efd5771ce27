"""Teaches the classifier its classes."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ir_perception.classification import UNKNOWN
from ir_perception.classification.crops import crop
from ir_perception.classification.spec import Calibration, CropSpec
from ir_training.classification.batches import Batches, by_clip
from ir_training.classification.calibrate import fit_calibration, fit_motion
from ir_training.classification.drawn import SHAPES, draw
from ir_training.classification.examples import Examples, Look
from ir_training.classification.model import Model
from ir_training.classification.recipe import Recipe
from ir_training.classification.scores import balanced_accuracy
from ir_training.loop import BEST, Learner, fit

CLUTTER_SHARE = 0.1  # of a batch; half are patches of background, half are false detections
SMOOTHING = 0.05
MAX_DRAWN = 3000  # of each class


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
        self.model = Model.start(recipe.start, recipe.architecture, labels).to(
            device, memory_format=torch.channels_last
        )  # type: ignore[call-overload]
        about = self.model.description
        self._about = replace(
            about,
            thresholds=recipe.thresholds,
            motion=fit_motion(examples, labels),
            training_data=tuple(dict.fromkeys(about.training_data + recipe.credits)),
        )
        needed = recipe.drawn * recipe.batch * recipe.schedule.steps / len(labels)
        drawn = _drawn(labels, min(int(needed), MAX_DRAWN), about.crop)
        examples = Examples.join([examples, drawn])
        real, weights = np.arange(len(examples)) < len(examples) - len(drawn), np.zeros(len(examples))
        for label in labels:
            own, share = examples.label == label, recipe.drawn if label in drawn.label else 0
            weights += (1 - share) * by_clip(examples, own & real) + share * by_clip(examples, own & ~real)
        weights *= (1 - CLUTTER_SHARE) / len(labels)
        for kind in (examples.track == 0, examples.track > 0):
            weights += CLUTTER_SHARE / 2 * by_clip(examples, kind & (examples.label == UNKNOWN))
        self._batches = Batches(examples, weights, about.crop, device)
        self._classes = torch.from_numpy(examples.classes(labels)).to(device)

    def loss(self) -> Tensor:
        rows = self._batches.draw(self._recipe.batch)
        logits, classes = self.model(self._batches.views(rows, self._recipe.augment)).float(), self._classes[rows]
        named = F.cross_entropy(logits[:, :-1], classes.clamp_min(0), reduction="none", label_smoothing=SMOOTHING)
        clutter = F.binary_cross_entropy_with_logits(logits[:, -1], (classes < 0).float())
        return (named * (classes >= 0)).mean() + 0.5 * clutter

    def validate(self, model: Model) -> dict[str, float]:
        """The merit is the class-balanced accuracy of single held-out crops."""
        truth = self._held_out.classes(self._about.labels)
        if not (truth >= 0).any():
            return {"merit": 0.0}
        return {
            "merit": balanced_accuracy(
                truth[truth >= 0], model.logits(self._held_out.crops[truth >= 0])[:, :-1].argmax(1)
            )
        }

    def save(self, model: Model, path: Path) -> None:
        calibration = self._calibration or Calibration()
        if self._calibration is None and len(self._held_out):
            calibration = fit_calibration(self._held_out, model.logits(self._held_out.crops), self._about.spec())
        model.description = replace(self._about, calibration=calibration)
        model.save(path)


def fine_tune(recipe: Recipe, examples: Examples, held_out: Examples, out: Path) -> None:
    """Leaves a calibrated model in `out`."""
    first = out / "validated" if recipe.refit else out
    fit(partial(FineTuner, recipe, examples, held_out), recipe.schedule, first, recipe)
    if recipe.refit:
        calibration, everything = Model.load(first / BEST).description.calibration, Examples.join([examples, held_out])
        schedule = replace(recipe.schedule, steps=-(-recipe.schedule.steps // 3), rate=recipe.schedule.rate / 2)
        recipe = replace(recipe, start=str(first / BEST), architecture=None, schedule=schedule)
        nothing = held_out[np.zeros(0, int)]
        fit(partial(FineTuner, recipe, everything, nothing, calibration=calibration), schedule, out, recipe)


def _drawn(labels: tuple[str, ...], count: int, spec: CropSpec) -> Examples:
    rng = np.random.default_rng(0)
    pictures = ((label, *draw(label, rng)) for label in labels if label in SHAPES for _ in range(count))
    return Examples.of(
        [Look(crop(pixels, blob, spec), blob, "", label, 1) for label, pixels, blob in pictures], spec.side
    )
