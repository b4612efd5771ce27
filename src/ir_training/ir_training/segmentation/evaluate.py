"""Scores models side by side on the test splits."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode
from tqdm import tqdm

from ir_perception.arrays import Array
from ir_perception.blobs import Blob
from ir_perception.bundle import Bundle
from ir_perception.errors import InputError
from ir_perception.evaluation.masks import MaskScore, paint
from ir_perception.inference import open_backend
from ir_perception.segmentation import Segmenter, judge
from ir_training.data.items import TARGET, Item, Labelled
from ir_training.data.layouts import find_items, has_test_split, is_unlabelled
from ir_training.segmentation import report
from ir_training.segmentation.baselines import BASELINES
from ir_training.segmentation.corpus import load
from ir_training.segmentation.in_torch import segmenter_of
from ir_training.segmentation.model import Model
from ir_training.segmentation.recipe import Framing
from ir_training.segmentation.scoring import THRESHOLDS, Finder, finder_of, sweep

CLIP_EVERY = 15  # frames of a recording that are scored
EXAMPLES = 6  # pictures drawn for each set
FRAME = (512, 640)  # for which GMAC is counted
WHOLE = Framing()


@dataclass
class Contender:
    find: Finder
    threshold: float = 0.5
    runtime: str = "NumPy"
    cost: dict[str, float] = field(default_factory=dict)


def contender(name: str) -> Contender:
    """A baseline, a checkpoint file or a bundle."""
    if name in BASELINES:
        return Contender(BASELINES[name])
    if Path(name).is_file():
        model = Model.load(Path(name))
        cost, runtime = _cost(model), "cuda" if torch.cuda.is_available() else "cpu"
        segmenter, runtime = segmenter_of(model.to(runtime)), f"{runtime} (torch, float32)"
    else:
        bundle, backend = Bundle.open(name), open_backend()
        segmenter, runtime = Segmenter(bundle, backend), backend.name
        weights = bundle.manifest.segmenter.weights
        cost = _cost(Model.open(name)) if weights and (bundle.folder / weights).is_file() else {}
    return Contender(finder_of(segmenter), segmenter.threshold, runtime, cost)


def evaluate(
    names: Sequence[str], data: Path, out: Path, every: int = 1, framing: Framing = WHOLE
) -> dict[str, dict[str, Any]]:
    """Writes metrics.json, a table and pictures, and returns the metrics: pooled, and for each set under `sets`."""
    sets = {folder.resolve().name: _items(folder)[::every] for folder in _sets(data)}
    contenders = {name: contender(name) for name in names}
    metrics = {}
    for name, each in contenders.items():
        seconds: list[float] = []
        find, thresholds = _timed(each.find, seconds), (each.threshold, *THRESHOLDS)
        sweeps = {
            title: sweep(find, _pictures(items, framing, f"{name} on {title}"), thresholds)
            for title, items in sets.items()
        }
        pooled = [sum(scores, MaskScore()) for scores in zip(*sweeps.values(), strict=True)]
        metrics[name] = {
            **_figures(pooled),
            **each.cost,
            "threshold": each.threshold,
            "latency_ms": 1000 * median(seconds),
            "runtime": each.runtime,
            "sets": {title: _figures(scores) for title, scores in sweeps.items()},
        }
    examples = {title: list(_examples(items, framing, contenders)) for title, items in sets.items()}
    report.write(out, metrics, examples)
    return metrics


def _sets(data: Path) -> list[Path]:
    """The data set itself, or the sets in it."""
    if not data.is_dir():
        raise InputError(f"{data}: no such folder")
    found = [data] if has_test_split(data) else [path for path in sorted(data.iterdir()) if has_test_split(path)]
    if not found:
        raise InputError(f"{data}: has no test.txt, and holds no data set that has one")
    return found


def _items(folder: Path) -> list[Item]:
    return find_items(folder, "test", CLIP_EVERY, is_unlabelled(folder))


def _pictures(items: Sequence[Item], framing: Framing, title: str) -> Iterator[Labelled]:
    for item in tqdm(items, title, leave=False, disable=None):
        yield from load(item, framing)


def _timed(find: Finder, seconds: list[float]) -> Finder:
    def timed(pixels: Array) -> list[Blob]:
        began = time.perf_counter()
        blobs = find(pixels)
        seconds.append(time.perf_counter() - began)
        return blobs

    return timed


def _figures(scores: Sequence[MaskScore]) -> dict[str, Any]:
    own, curve = scores[0], scores[1:]
    return {
        "iou": own.iou,
        "pd": own.pd,
        "fa": own.fa,
        "false_per_picture": own.false_blobs / max(own.pictures, 1),
        "pictures": own.pictures,
        "targets": own.targets,
        "roc": {"threshold": THRESHOLDS, "pd": [each.pd for each in curve], "fa": [each.fa for each in curve]},
    }


def _examples(items: Sequence[Item], framing: Framing, models: dict[str, Contender]) -> Iterator[dict[str, Array]]:
    for item in items[:: -(-len(items) // EXAMPLES)]:
        for pixels, labels in load(item, framing)[:1]:
            masks = {
                name: paint([blob for blob in each.find(pixels) if blob.score >= each.threshold], pixels.shape)
                for name, each in models.items()
            }
            yield {"Picture": pixels, "Truth": labels == TARGET, **masks}


def _cost(model: Model) -> dict[str, float]:
    """Parameters, and multiply-adds for one frame, for each of the refiner's windows and for each blob judged."""
    side = model.description.design.context
    cost: dict[str, float] = {"parameters": sum(parameter.numel() for parameter in model.parameters())}
    for key, network, size in (
        ("gmac", model.scout, (1, *FRAME)),
        ("gmac_per_window", model.refiner, (1, side, side)),
        ("gmac_per_blob", model.judge, (judge.CHANNELS, judge.SIDE, judge.SIDE)),
    ):
        if network is not None:
            with FlopCounterMode(display=False) as counter, torch.no_grad():
                network(torch.zeros(1, *size))
            cost[key] = counter.get_total_flops() / 2e9
    return cost
