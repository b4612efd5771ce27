"""BYOL: learns features from unlabelled crops, by predicting one view of a target from another."""

import copy
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ir_perception.errors import InputError
from ir_training.classification import hsv
from ir_training.classification.augment import change_value
from ir_training.classification.batches import Batches, by_clip
from ir_training.classification.examples import Examples
from ir_training.classification.model import Model
from ir_training.classification.recipe import PretrainRecipe
from ir_training.loop import Learner

HIDDEN, PROJECTED = 512, 128
COLOUR_SHARE = 0.2  # of a batch, where there are colour crops
TRACK_REACH = 5  # looks between the two of a pair: about a second
MIN_SPREAD = 0.05  # 1 is an even spread over the sphere, and 0 is one point
PROBE = 512  # crops on which the spread is measured


def _mlp(inputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, HIDDEN), nn.BatchNorm1d(HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, PROJECTED))


class Byol(nn.Module):
    """The online network with its projector and predictor, and the target network that is its moving average."""

    def __init__(self, classifier: Model) -> None:
        super().__init__()
        self.online = nn.Sequential(classifier.extractor, _mlp(classifier.extractor.width))
        self.predictor = _mlp(PROJECTED)
        self.target = copy.deepcopy(self.online).requires_grad_(False)

    @torch.no_grad()
    def follow(self, momentum: float) -> None:
        """t <- m t + (1 - m) o"""
        torch._foreach_lerp_(list(self.target.parameters()), list(self.online.parameters()), 1 - momentum)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        """2 - 2 cos between each view's prediction and the other view's target projection."""
        views = torch.cat([first, second])
        with torch.no_grad():
            wanted = self.target(views).roll(len(first), 0)
        return 2 - 2 * F.cosine_similarity(self.predictor(self.online(views)).float(), wanted.float()).mean()


def spread(projections: Tensor) -> float:
    """How widely the directions of projections vary between crops."""
    return float(F.normalize(projections.float()).std(0).mean()) * math.sqrt(projections.shape[1])


class Pretrainer(Learner):
    graphable = True
    model: Byol

    def __init__(
        self, recipe: PretrainRecipe, examples: Examples, colour: Examples, out: Path, device: torch.device
    ) -> None:
        self._recipe, self._out, self._settings = recipe, out, replace(recipe.augment, tone=False)
        self._classifier = Model.start(recipe.start, recipe.architecture)
        about = self._classifier.description
        self._classifier.description = replace(
            about, training_data=tuple(dict.fromkeys(about.training_data + recipe.credits))
        )
        self.model = Byol(copy.deepcopy(self._classifier)).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._batches = Batches(examples.unlabelled(), by_clip(examples, examples.track > 0), about.crop, device)
        ends = np.zeros((len(examples), 2), int)
        for rows in examples.tracks():
            ends[rows] = rows[0], rows[-1]
        self._ends = torch.from_numpy(ends).to(device)
        self._coloured = math.ceil(recipe.batch * COLOUR_SHARE) if len(colour) else 0
        self._colours = torch.from_numpy(colour.crops).to(device).movedim(-1, 1)
        self._colour_sizes = torch.from_numpy(colour.sizes).to(device)
        self._palettes = hsv.palettes().to(device)

    def loss(self) -> Tensor:
        self.model.follow(self._recipe.momentum)
        crops, sizes = self.pairs()
        return self.model(*self._batches.augment(crops, sizes, self._settings).chunk(2))

    def pairs(self) -> tuple[Tensor, Tensor]:
        """Original crops and then their changed partners, with their masks' sizes."""
        recipe, batches = self._recipe, self._batches
        rows = batches.draw(recipe.batch - self._coloured)
        steps = torch.randint_like(rows, -TRACK_REACH, TRACK_REACH + 1)
        steps *= torch.rand(len(rows), device=rows.device) < recipe.track_pairs
        partners = (rows + steps).clamp(self._ends[rows, 0], self._ends[rows, 1])
        first, second = batches.crops[rows].float(), batches.crops[partners].float()
        if recipe.views == "value":
            second = change_value(second)
        elif recipe.views == "palette":
            second = hsv.to_crops(hsv.change_hsv(hsv.colourise(second, self._palettes)))
        if not self._coloured:
            return torch.cat([first, second]), torch.cat([batches.sizes[rows], batches.sizes[partners]])
        chosen = torch.randint(len(self._colours), (self._coloured,), device=rows.device)
        colours, sizes = self._colours[chosen].float(), self._colour_sizes[chosen]
        changed = colours if recipe.views == "plain" else hsv.change_hsv(colours)
        crops = torch.cat([first, hsv.to_crops(colours), second, hsv.to_crops(changed)])
        return crops, torch.cat([batches.sizes[rows], sizes, batches.sizes[partners], sizes])

    @torch.no_grad()
    def validate(self, model: Byol) -> dict[str, float]:
        """Stops a run that has collapsed. Without labels nothing ranks the rounds, so the last one is kept."""
        probe = self._batches.crops[self._batches.draw(PROBE)].float()
        # By the batch's own statistics, as in training: early on, the running ones lag and would look like a collapse.
        measured = spread(copy.deepcopy(model.online).train()(probe))
        if not measured >= MIN_SPREAD:
            raise InputError(
                f"{self._out}: pretraining collapsed: all crops give the same features (spread {measured:.3f}, under "
                f"{MIN_SPREAD}); give it more varied footage, a lower schedule.rate or a higher momentum"
            )
        return {"merit": 0.0, "spread": measured}

    def save(self, model: Byol, path: Path) -> None:
        self._classifier.extractor.load_state_dict(model.online[0].state_dict())
        self._classifier.save(path)
