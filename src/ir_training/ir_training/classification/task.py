"""What the commands of `ir-training` do for a classifier."""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np

from ir_perception.bundle import Bundle
from ir_perception.classification import UNKNOWN
from ir_perception.classification.spec import ClassifierSpec, CropSpec
from ir_perception.config import Config
from ir_perception.errors import InputError
from ir_perception.files import read_yaml, replacing
from ir_perception.inference import open_backend
from ir_perception.schema import parse
from ir_training.classification import footage
from ir_training.classification.byol import Pretrainer
from ir_training.classification.compare import Comparison, report
from ir_training.classification.copies import Copy
from ir_training.classification.examples import Examples
from ir_training.classification.finetune import fine_tune
from ir_training.classification.harvest import Harvester, colour_crops
from ir_training.classification.model import Model
from ir_training.classification.recipe import Common, PretrainRecipe, Recipe
from ir_training.classification.scores import score
from ir_training.loop import fit
from ir_training.onnx_file import write_onnx

log = logging.getLogger(__name__)

WEIGHTS = "classifier.safetensors"
MAX_BATCH = 16
MIN_UNLABELLED = 32  # crops


def pretrain(path: Path, data: Path, out: Path) -> None:
    """Learns features from the recordings under `data`, reading no label."""
    recipe = parse(PretrainRecipe, read_yaml(path), path)
    cutter = harvester(recipe, out)
    found = _named([footage.unlabelled(data / folder) for folder in recipe.sets], recipe.sets)
    colour = _colour(recipe, data, cutter.crop)
    examples = cutter.cut(found, limit=max(recipe.max_crops // len(found), 1))
    if (count := int((examples.track > 0).sum())) < MIN_UNLABELLED:
        raise InputError(f"{data}: the detector cut {count} crops from it, and pretraining needs {MIN_UNLABELLED}")
    fit(lambda device: Pretrainer(recipe, examples, colour, out, device), recipe.schedule, out, recipe)


def train(path: Path, data: Path, out: Path) -> None:
    """Fine-tunes on the labelled footage under `data`, and scores the clips that were held out."""
    recipe = parse(Recipe, read_yaml(path), path)
    examples, held_out = gather(recipe, data, harvester(recipe, out))
    model = Model.load(fine_tune(recipe, examples, held_out, out))
    copies = set(held_out.copy[np.isin(held_out.label, model.description.labels)].tolist())
    figures = {copy: score(held_out[held_out.copy == copy], model.logits, model.description.spec()) for copy in copies}
    _write(figures, out / "held-out.json")


def gather(recipe: Recipe, data: Path, cutter: Harvester) -> tuple[Examples, Examples]:
    """A recipe's examples to learn from, and those to validate on."""
    found = _named([footage.labelled(data / folder) for folder in recipe.sets], recipe.sets)
    empty = [each for folder in recipe.clutter for each in footage.unlabelled(data / folder, UNKNOWN)]
    boxed = {box.label for each in found for boxes in (each.boxes or {}).values() for box in boxes}
    names = sorted((boxed | {each.label for each in found}) - {"", UNKNOWN})
    if len(names) < 2:
        raise InputError(f"{data}: needs two classes or more, but has only {', '.join(names) or 'none'}")
    if twins := [name for name in names if sum(name.casefold() == other.casefold() for other in [*names, UNKNOWN]) > 1]:
        raise InputError(f"{data}: the class '{twins[0]}' differs from another only in its capitals; spell them alike")
    if idle := [pattern for pattern in recipe.held_out if not any(fnmatch(each.name, pattern) for each in found)]:
        raise InputError(f"{data}: held_out: no clip matches '{idle[0]}'; their names are like '{found[0].name}'")
    examples = cutter.cut(found)
    if missing := [name for name in names if name not in examples.label]:
        raise InputError(
            f"{data}: the detector finds no target of the class '{missing[0]}'; check its boxes and polarity"
        )
    copies = [part for copy in dict.fromkeys(recipe.copies) for part in cutter.cut_copies(found, examples, copy)]
    examples, held_out = Examples.join([examples, *copies]).split(recipe.held_out)
    if gone := [name for name in names if name not in examples.label]:
        raise InputError(f"{data}: held_out leaves no clip of '{gone[0]}' to learn from")
    if lacking := [name for name in names if name not in held_out.label]:
        log.warning("No clip of '%s' is held out, so scores stay uncalibrated. That needs two clips.", lacking[0])
    return Examples.join([examples, cutter.cut(empty)]) if empty else examples, held_out


def harvester(recipe: Common, out: Path) -> Harvester:
    fresh = recipe.start in ("none", "imagenet")
    return Harvester(
        recipe.rig(), CropSpec() if fresh else Model.start(recipe.start, None).description.crop, out / "crops"
    )


def export(checkpoint: Path, folder: Path) -> ClassifierSpec:
    """Writes the checkpoint's network into a bundle's folder."""
    model = Model.load(checkpoint)
    about = model.description
    if not about.labels:
        raise InputError(f"{checkpoint}: only pretrained, with no classes; fine-tune it with `ir-training train`")
    model.save(folder / WEIGHTS)
    return about.spec(write_onnx(model, folder / "classifier.onnx", 1, about.crop.side, MAX_BATCH), WEIGHTS)


def evaluate(model: str, data: Path, out: Path, config: Config, copy: Copy = "plain") -> dict[str, Any]:
    """Scores a bundle on its own detections in the test clips of `data`, or in all of them if it has no split."""
    bundle = Bundle.open(model)
    if (spec := bundle.manifest.classifier) is None:
        raise InputError(f"model '{model}': has no classifier")
    found = footage.labelled(data, "test" if (data / "scenes.csv").is_file() else "train")
    examples = Harvester(replace(config, model=model), spec.crop, out / "crops").cut(found, copy)
    if strangers := [name for name in examples.labels() if name not in spec.labels]:
        raise InputError(f"{data}: has the class '{strangers[0]}', but the model knows only {', '.join(spec.labels)}")
    if not np.isin(examples.label, spec.labels).any():
        raise InputError(f"{data}: the detector finds none of its labelled targets")
    network = open_backend(config.backend, config.threads).load(bundle.folder, spec.network)
    figures = score(examples, lambda crops: network(crops[:, None]), spec)
    _write(figures, out / "classes.json")
    return figures


def compare(pretraining_path: Path, path: Path, data: Path, out: Path) -> str:
    """The table of ways to pretrain. The recipe's sets need a test split."""
    pretraining, recipe = (
        parse(PretrainRecipe, read_yaml(pretraining_path), pretraining_path),
        parse(Recipe, read_yaml(path), path),
    )
    cutter = Harvester(recipe.rig(), CropSpec(), out / "crops")
    test = cutter.cut(_named([footage.labelled(data / folder, "test") for folder in recipe.sets], recipe.sets))
    Comparison(
        recipe, pretraining, *gather(recipe, data, cutter), test, _colour(pretraining, data, cutter.crop), out
    ).run()
    return report(out)


def _write(figures: dict[str, Any], path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(figures, ensure_ascii=False) + "\n", "utf-8")


def _colour(recipe: PretrainRecipe, data: Path, spec: CropSpec) -> Examples:
    return colour_crops([each for folder in recipe.colour for each in footage.pictures(data / folder)], spec)


def _named(found: Sequence[list[footage.Footage]], folders: Sequence[str]) -> list[footage.Footage]:
    """Footage of several sets, under names that keep them apart."""
    prefixes = [f"{folder}/" for folder in folders] if len(folders) > 1 else [""]
    return [replace(each, name=prefix + each.name) for own, prefix in zip(found, prefixes, strict=True) for each in own]
