"""The table, curves and example pictures of an evaluation."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ir_perception.arrays import Array
from ir_perception.files import replacing

Metrics = Mapping[str, Mapping[str, Any]]
ZOOM = 40  # pixels a side of an example's inset


def markdown(rows: Sequence[Sequence[str]]) -> str:
    """A table whose first row is its header."""
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)


def table(metrics: Metrics) -> str:
    sets = next(iter(metrics.values()))["sets"]
    titles = [f"{name}: " + ("IoU / Pd / Fa" if own["targets"] else "false a picture") for name, own in sets.items()]
    rows = [["Model", *titles, "M parameters", "GMAC at 640x512", "ms a picture"]]
    for name, model in metrics.items():
        scores = [
            "{iou:.1f} / {pd:.1f} / {fa:.1f}".format(**own) if own["targets"] else f"{own['false_per_picture']:.2f}"
            for own in model["sets"].values()
        ]
        cost = [f"{model['parameters'] / 1e6:.2f}", f"{model['gmac']:.2f}"] if "gmac" in model else ["", ""]
        if "gmac_per_window" in model:
            cost[1] += f" + {model['gmac_per_window']:.2f} a window"
        rows.append([name, *scores, *cost, f"{model['latency_ms']:.1f}"])
    return markdown(rows)


def write(out: Path, metrics: Metrics, examples: Mapping[str, Sequence[Mapping[str, Array]]]) -> None:
    for name, text in (("metrics.json", json.dumps(metrics, indent=2) + "\n"), ("table.md", table(metrics))):
        with replacing(out / name) as scratch:
            scratch.write_text(text, "utf-8")
    figures = {"roc": _roc(metrics), **{f"examples-{name}": _grid(rows) for name, rows in examples.items()}}
    for name, figure in figures.items():
        with replacing(out / f"{name}.png") as scratch:
            figure.savefig(scratch, dpi=110)


def _roc(metrics: Metrics) -> Figure:
    names = [name for name, own in next(iter(metrics.values()))["sets"].items() if own["targets"]]
    figure = Figure((4.2 * max(len(names), 1), 3.6), constrained_layout=True)
    for k, name in enumerate(names, 1):
        axes = figure.add_subplot(1, len(names), k, title=_plain(name), xlabel="Fa (per million)", ylabel="Pd (%)")
        for model, figures in metrics.items():
            own = figures["sets"][name]
            (line,) = axes.plot(own["roc"]["fa"], own["roc"]["pd"], label=_plain(model[-28:]))
            axes.plot(own["fa"], own["pd"], "o", color=line.get_color())
        axes.set_xscale("symlog")
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    return figure


def _grid(rows: Sequence[Mapping[str, Array]]) -> Figure:
    """A row for each picture and a column for each model, with the first target enlarged in a corner."""
    figure = Figure((2.4 * len(rows[0]), 2.2 * len(rows)), constrained_layout=True)
    for k, (row, line) in enumerate(zip(rows, figure.subplots(len(rows), len(rows[0]), squeeze=False), strict=True)):
        marked = np.argwhere(row["Truth"])
        for (name, plane), axes in zip(row.items(), line, strict=True):
            axes.imshow(plane, cmap="gray")
            axes.set(xticks=[], yticks=[], title="" if k else _plain(name[-28:]))
            if len(marked):
                top, left = np.maximum(marked[0] - (ZOOM // 3, ZOOM // 2), 0)
                inset = axes.inset_axes((0.6, 0, 0.4, 0.4), xticks=[], yticks=[])
                inset.imshow(plane[top : top + ZOOM, left : left + ZOOM], cmap="gray", interpolation="nearest")
                inset.spines[:].set_color("red")
    return figure


def _plain(text: str) -> str:
    return text.replace("$", r"\$")  # Matplotlib would read it as a formula
