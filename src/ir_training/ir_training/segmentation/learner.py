"""Trains the networks of a cascade together, or one full-frame network."""

import copy
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ir_perception.errors import InputError
from ir_training.loop import Learner
from ir_training.segmentation.augment import Augmenter
from ir_training.segmentation.cases import Cases
from ir_training.segmentation.corpus import Corpus
from ir_training.segmentation.in_torch import segmenter_of
from ir_training.segmentation.losses import imitation_loss, mask_loss
from ir_training.segmentation.model import Description, Finest, Model
from ir_training.segmentation.polarity import by_polarity
from ir_training.segmentation.pool import Pool
from ir_training.segmentation.recipe import Loss, Recipe
from ir_training.segmentation.scoring import THRESHOLDS, finder_of, merit, sweep

SCOUT_LOSS = Loss(iou=1.0, sls=0.0, entropy=1.0, coarse=0.1)
Heads = Callable[[Tensor], list[Tensor]]


class SegmenterLearner(Learner):
    graphable = True
    model: Model

    def __init__(self, recipe: Recipe, data: Path, device: torch.device) -> None:
        self._recipe, self._device = recipe, device
        model = _first_model(recipe)
        self._trained = {name for name, _ in model.named_children()} - set(recipe.frozen)
        if not self._trained:
            raise InputError("the recipe's `frozen` leaves no network to train")
        for name, network in model.named_children():
            network.requires_grad_(name in self._trained)
        self._design = design = model.description.design
        if recipe.crop % design.scout.multiple:
            raise InputError(f"the recipe's crop, {recipe.crop}, must divide by {design.scout.multiple}")
        credits = [part.credit or (data / part.folder).resolve().name for part in recipe.data]
        sources = tuple(dict.fromkeys([*model.description.training_data, *credits]))
        model.description = replace(model.description, training_data=sources)
        self.model = model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._start = copy.deepcopy(self.model).eval()
        self._corpus = Corpus(recipe, data, design.contrast)
        self._scout: Heads = model.scout
        self._refiner: Heads | None = model.refiner
        if recipe.compile and device.type == "cuda":
            self._scout = torch.compile(model.scout, dynamic=False)
            self._refiner = torch.compile(model.refiner, dynamic=False) if model.refiner else None

    def begin_round(self) -> bool:
        recipe, loading = self._recipe, not self._corpus.whole
        if loading:
            with torch.random.fork_rng([]):  # a resumed run loads where the first did not, yet must draw alike
                pictures, weights = self._corpus.draw()
            self._pool = Pool(pictures, weights, self._device)
            stamps = [stamp for picture in pictures for stamp in picture.stamps]
            self._augment = Augmenter(recipe.augment, self._design.contrast.block, stamps, self._device)
        if recipe.hard:
            scout = Finest(self.model.scout).eval()
            with torch.backends.cudnn.flags(enabled=True, benchmark=False):  # sizes vary
                self._pool.seek_false_alarms(scout, self._design.scout.multiple, recipe.hard)
        if "judge" in self._trained:
            self._cases = Cases(self.model, self._batch, recipe.cases)
        for name, network in self.model.named_children():
            for module in network.modules():
                module.training = name in self._trained and not (recipe.frozen_norms and type(module) is nn.BatchNorm2d)
        return loading or recipe.hard > 0 or "judge" in self._trained

    def loss(self) -> Tensor:
        losses = [self._mask_loss()] if self._trained - {"judge"} else []
        if self.model.judge and "judge" in self._trained:
            losses.append(self._cases.loss(self.model.judge, self._recipe.judged))
        return torch.stack(losses).sum()

    def _mask_loss(self) -> Tensor:
        recipe = self._recipe
        image, true, known = self._batch(recipe.batch, recipe.crop)
        heads = self._scout(image)
        if self._refiner is None:
            return mask_loss(heads, true, known, recipe.loss, torch.ones_like(true[:, :, :1, :1]))
        if self._design.cold:  # a cold target is a warm one in the negated crop
            heads, true = [_apart(head) for head in heads], _apart(by_polarity(image, true))
            image, known = torch.cat([image, -image]), torch.cat([known, known])
        cells = F.max_pool2d(true, self._design.scout.stride)
        crowd = (F.avg_pool2d(cells, 9, 1, 4) * 81 / 9).clamp(min=1)  # so that a large target counts as a few small
        loss = self._scout_loss(heads, image, true, known, (1 + cells) / crowd)
        if "refiner" not in self._trained:
            return loss

        windows = self._mined(heads[0].detach().float(), cells, crowd, torch.cat([image, true, 1 - known], 1))
        if recipe.centred:
            image, true, known = self._batch(recipe.centred, self._design.context, centred=True)
            if self._design.cold:
                warm, cold = by_polarity(image, true).split(1, 1)
                is_cold = (cold - warm).sum((2, 3), keepdim=True) > 0
                image, true = torch.where(is_cold, -image, image), torch.where(is_cold, cold, warm)
            windows = torch.cat([windows, torch.cat([image, true, 1 - known], 1)])
        margin, size = (self._design.context - self._design.window) // 2, self._design.window
        true, unsure = windows[:, 1:, margin : margin + size, margin : margin + size].split(1, 1)
        emphasis = 1 / (true.sum((2, 3), keepdim=True) / 100).clamp(min=1)
        return loss + mask_loss(self._refiner(windows[:, :1].contiguous()), true, 1 - unsure, recipe.loss, emphasis)

    def _scout_loss(self, heads: list[Tensor], image: Tensor, true: Tensor, known: Tensor, emphasis: Tensor) -> Tensor:
        if not self._recipe.imitate:
            return mask_loss(heads, true, known, SCOUT_LOSS, emphasis)
        warm = self._recipe.batch  # any further crops are the negated ones
        with torch.no_grad():
            teacher = self._start.scout(image[:warm])[0][:, :1]
        loss = imitation_loss(heads[0][:warm], teacher, F.max_pool2d(true[:warm], self._design.scout.stride))
        if not self._design.cold:
            return loss
        return loss + mask_loss([head[warm:] for head in heads], true[warm:], known[warm:], SCOUT_LOSS, emphasis[warm:])

    def _batch(self, count: int, side: int, centred: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        with torch.autocast(self._device.type, enabled=False):
            image, true, known = self._augment(self._pool.crops(count, side, self._recipe.augment, centred), centred)
        return image.contiguous(), true, known

    def _mined(self, heat: Tensor, cells: Tensor, crowd: Tensor, planes: Tensor) -> Tensor:
        """Windows of `planes` on the targets and on the scout's most convincing mistakes."""
        cell, context, side = self._design.scout.stride, self._design.context, heat.shape[-1]
        worth = heat.clamp(max=4) + 6 * cells - 7 * (crowd - 1).clamp(0, 2) * torch.rand_like(heat[:, :, :1, :1])
        worth = worth + 0.7 * torch.randn_like(heat)
        peaks = worth.masked_fill(worth < F.max_pool2d(worth, 7, 1, 3), -99)
        best = peaks.flatten().topk(min(self._recipe.mined, peaks.numel())).indices
        shift = torch.randint(-6, 7, (2, len(best)), device=best.device)
        shift = shift * (torch.rand(len(best), device=best.device) < 0.3)
        axis = torch.arange(context, device=best.device) + cell // 2 + 8
        rows, columns = (
            (at * cell + by)[:, None] + axis for at, by in zip((best // side % side, best % side), shift, strict=True)
        )
        padded = F.pad(planes, [context // 2 + 8] * 4).permute(0, 2, 3, 1)
        return padded[(best // side**2)[:, None, None], rows[:, :, None], columns[:, None]].permute(0, 3, 1, 2)

    def validate(self, model: Model) -> dict[str, float]:
        """Also chooses the threshold of highest merit."""
        self._validated = model = copy.deepcopy(model)
        for tensor, start in zip(model.state_dict().values(), self._start.state_dict().values(), strict=True):
            if tensor.is_floating_point():
                tensor.lerp_(start, self._recipe.keep)
        find, parts = finder_of(segmenter_of(model)), self._recipe.data
        by_threshold = list(zip(*(sweep(find, self._corpus.validation(part)) for part in parts), strict=True))
        merits = [merit(scores, self._recipe.false_alarm_cost) for scores in by_threshold]
        best = max(range(len(merits)), key=lambda k: (merits[k], -abs(THRESHOLDS[k] - 0.5)))
        decision = replace(model.description.decision, threshold=THRESHOLDS[best])
        model.description = replace(model.description, decision=decision)
        figures = {"merit": merits[best], "threshold": THRESHOLDS[best]}
        for part, score in zip(parts, by_threshold[best], strict=True):
            own = {"iou": score.iou, "pd": score.pd} if score.targets else {}
            own["false"] = score.false_blobs / max(score.pictures, 1)
            title = part.folder + (f" x{part.scale}" if part.scale < 1 else "")
            figures |= {name if title == "." else f"{title}/{name}": value for name, value in own.items()}
        return figures

    def save(self, model: Model, path: Path) -> None:
        self._validated.save(path)


def _first_model(recipe: Recipe) -> Model:
    if recipe.design is None:
        return Model.open(str(recipe.start))
    model = Model(Description(recipe.design))
    if recipe.start:
        model.inherit(Model.open(recipe.start))
    return model


def _apart(planes: Tensor) -> Tensor:
    """A batch of two channels as one of twice the length: the first channels, then the second."""
    return torch.cat(planes.split(1, 1))
