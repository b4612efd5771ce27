"""Scores a classifier as the product would use it, with `unknown` counted as wrong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from ir_perception.arrays import Array
from ir_perception.classification import UNKNOWN, Belief
from ir_perception.classification.spec import ClassifierSpec
from ir_training.classification.augment import separate
from ir_training.classification.examples import SIZES, Examples, named

MIN_TRACK_FRAMES = 15  # labelled ones, for a track to be scored
SCORE_BINS = 10


@dataclass(frozen=True)
class Verdicts:
    """The belief after each look."""

    classes: Array  # the place in the labels; one past them is `unknown`
    scores: Array
    parts: Array


def replay(examples: Examples, logits: Array, spec: ClassifierSpec, pooled: bool = True) -> Verdicts:
    """Gives the looks to the product's own `Belief`: track by track, or each alone."""
    count, names = len(examples), (*spec.labels, UNKNOWN)
    result = Verdicts(np.full(count, len(spec.labels)), np.zeros(count), np.zeros((count, 3, len(spec.labels))))
    features = named(examples.motion, spec.motion.features if spec.motion else ())
    moving = ~np.isnan(features.sum(1)) & pooled
    for rows in examples.tracks() if pooled else np.arange(count)[:, None]:
        belief = Belief(spec)
        for row in rows:
            motion = features[row] if moving[row] else None
            belief.weigh(logits[row], examples.pixels[row], motion, examples.stamp[row])
            label, result.scores[row] = belief.verdict()
            result.classes[row], result.parts[row] = names.index(label), belief.parts()
    return result


def score(examples: Examples, network: Callable[[Array], Array], spec: ClassifierSpec) -> dict[str, Any]:
    """All figures, as plain data. Accuracies are class-balanced and in percent."""
    examples = examples[examples.track > 0]
    logits, truth, count = network(examples.crops), examples.classes(spec.labels), len(spec.labels)
    lone, pooled, known = replay(examples, logits, spec, False), replay(examples, logits, spec), truth >= 0
    frames, length = examples.frames, examples.sizes.max(1)

    def tally(rows: Array, said: Array, weights: Array = frames) -> dict[str, Any]:
        matrix = np.zeros((count, count + 1), int)
        np.add.at(matrix, (truth[rows], said[rows]), weights[rows])
        return _figures(matrix)

    ends, longest = _track_ends(examples, truth)
    crops, sizes = torch.from_numpy(examples.crops).float()[:, None], torch.from_numpy(examples.sizes)
    painted = network(separate(crops, sizes, spec.crop)[1][:, 0].numpy())[:, :-1].argmax(1)
    strays = examples.label == UNKNOWN
    return {
        "labels": [*spec.labels, UNKNOWN],
        "crop": tally(known, lone.classes) | {"calibration_error": _calibration_error(lone, truth, frames)},
        "frame": tally(known, pooled.classes) | {"calibration_error": _calibration_error(pooled, truth, frames)},
        "track": tally(ends, pooled.classes, np.ones_like(frames)),
        "clip": tally(longest, pooled.classes, np.ones_like(frames)),
        "painted_out": tally(known, painted),  # made to name a class, or `unknown` would pass this check
        "by_size": {
            f"{low}-{high - 1}" if high < SIZES[-1] else f"{low}+": {
                name: tally(known & (length >= low) & (length < high), verdicts.classes)
                for name, verdicts in (("crop", lone), ("frame", pooled))
            }
            for low, high in pairwise(SIZES)
        },
        "strays": np.bincount(pooled.classes[strays], frames[strays], count + 1).astype(int).tolist(),
    }


def balanced_accuracy(truth: Array, said: Array, weights: Array | None = None) -> float:
    right, weights = truth == said, np.ones(len(truth)) if weights is None else weights
    return 100 * float(np.mean([np.average(right[truth == c], weights=weights[truth == c]) for c in np.unique(truth)]))


def summary(figures: dict[str, Any]) -> str:
    """The figures as Markdown tables."""

    def counted(own: dict[str, Any]) -> str:
        return f"{own['balanced']}% ({own['right']} of {own['total']})" if own["total"] else "none"

    labels, names = figures["labels"], ("crop", "frame", "track", "clip", "painted_out")
    tables = [table(["Unit", "Balanced accuracy"], [[name, counted(figures[name])] for name in names])]
    for name in ("frame", "track"):
        rows = [[label, *row] for label, row in zip(labels, figures[name]["confusion"], strict=False)]
        tables.append(table([f"True class, by {name}", *labels], rows))
    rows = [[size, counted(own["crop"]), counted(own["frame"])] for size, own in figures["by_size"].items()]
    return "\n\n".join([*tables, table(["Length, px", "crop", "frame"], rows)])


def table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(str(cell).replace("|", r"\|") for cell in line) + " |" for line in lines)


def _track_ends(examples: Examples, truth: Array) -> tuple[Array, Array]:
    """The last labelled row of each track that is long enough, and of each clip's longest."""
    ends: list[int] = []
    longest: dict[str, tuple[int, int]] = {}
    for rows in examples.tracks():
        rows = rows[truth[rows] >= 0]
        if len(rows):
            frames, clip = int(examples.frames[rows].sum()), examples.clip[rows[0]]
            ends += [rows[-1]] * (frames >= MIN_TRACK_FRAMES)
            longest[clip] = max(longest.get(clip, (0, 0)), (frames, rows[-1]))
    return np.array(ends, int), np.array([row for _, row in longest.values()], int)


def _figures(matrix: Array) -> dict[str, Any]:
    totals, right = matrix.sum(1), matrix.diagonal()
    balanced = round(100 * float(np.mean(right[totals > 0] / totals[totals > 0])), 1) if totals.any() else None
    return {"balanced": balanced, "right": int(right.sum()), "total": int(totals.sum()), "confusion": matrix.tolist()}


def _calibration_error(verdicts: Verdicts, truth: Array, frames: Array) -> float:
    """The mean gap in points between the score and the share that is right, with every class weighing the same."""
    rows = (truth >= 0) & (verdicts.scores > 0)
    weights = frames[rows] / np.bincount(truth[rows], frames[rows])[truth[rows]]
    gaps = (verdicts.scores - (verdicts.classes == truth))[rows] * weights
    bins = np.minimum(verdicts.scores[rows] * SCORE_BINS, SCORE_BINS - 1).astype(int)
    return round(100 * float(np.abs(np.bincount(bins, gaps)).sum() / weights.sum()), 1) if rows.any() else 0.0
