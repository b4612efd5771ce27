"""The report's plots, as SVG."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ir_perception.evaluation.tallies import Timeline
from ir_perception.stopwatch import NETWORKS

INK, BLUE, ORANGE, RED, GREEN, GREY = "#1c2430", "#2f6fb7", "#e69f00", "#c8372d", "#3d9970", "#d5dae1"
CAMERA_COLOURS = (ORANGE, GREEN, "#cc79a7", "#56b4e9", "#8c6d31", "#7f7f7f")
STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a94a3",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "svg.hashsalt": "",  # or its ids differ from run to run
}


@matplotlib.rc_context(STYLE)
def roc(curves: Mapping[str, Sequence[Mapping[str, float]]]) -> bytes:
    """The first curve is the rig's. Each ends in a dot, at the threshold that was used."""
    figure = Figure((5, 3.3))
    axes = figure.subplots()
    for number, (name, points) in enumerate(curves.items()):
        false, found = ([0.0, *(point[key] for point in points)] for key in ("false_alarms_per_frame", "pd"))
        colour = CAMERA_COLOURS[(number - 1) % len(CAMERA_COLOURS)] if number else BLUE
        width = 1.2 if number else 2.4
        axes.plot(false, found, "o-", markevery=[-1], color=colour, label=name, clip_on=False, linewidth=width)
    most = max((points[-1]["false_alarms_per_frame"] for points in curves.values() if points), default=0) or 1
    axes.set(xlim=(-0.02 * most, 1.04 * most), ylim=(0, 101), xlabel="false alarms a frame", ylabel="Pd, %")
    axes.grid(color=GREY, linewidth=0.5)
    axes.legend(loc="lower right")
    return _svg(figure)


@matplotlib.rc_context(STYLE)
def stages(milliseconds: Mapping[str, Mapping[str, float]]) -> bytes:
    figure = Figure((5, 3.3))
    axes = figure.subplots()
    means = {name: each["mean"] for name, each in milliseconds.items() if name not in (NETWORKS, "total")}
    axes.bar_label(axes.barh(list(means), list(means.values()), color=BLUE), fmt="%.2f", padding=3)
    axes.set(xlabel="mean ms a set", xlim=(0, 1.15 * max(means.values())))
    axes.invert_yaxis()
    return _svg(figure)


@matplotlib.rc_context(STYLE)
def timeline(line: Timeline, cameras: Sequence[str], scored: bool, first_frame: int) -> bytes:
    """Targets over the recording, and under them a bar for each camera's health."""
    sets = np.array(line.series("sets"))
    edges = first_frame + np.concatenate([[0], sets.cumsum()])
    heights = [1.5, *([0.8] if scored else []), 0.22 * len(cameras)]
    figure = Figure((10.4, sum(heights) + 1.1))
    top, *others, bottom = figure.subplots(len(heights), sharex=True, gridspec_kw={"height_ratios": heights})
    if scored:
        count = np.maximum(line.series("scored"), 1)
        found, missed, false = (np.array(line.series(name)) / count for name in ("found", "missed", "false"))
        top.stairs(found + missed, edges, fill=True, color=ORANGE, label="missed")
        top.stairs(found, edges, fill=True, color=BLUE, label="found")
        others[0].stairs(false, edges, fill=True, color=RED)
        others[0].set(ylabel="false alarms", ylim=(0, 1.1 * false.max() or 1))
    else:
        top.stairs(np.array(line.series("detections")) / sets, edges, fill=True, color=BLUE)
    top.set(ylabel="targets", ylim=(0, max(top.get_ylim()[1], 1)))
    top.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    for row, name in enumerate(cameras):
        well, ill = (np.array(line.series(f"{name} {healthy}")) / sets for healthy in (True, False))
        shares = ((1, GREY, "no frame"), (well + ill, RED, "camera at fault"), (well, GREEN, "camera healthy"))
        for share, colour, label in shares:
            tops = row + 0.4 - 0.8 * share * np.ones(len(sets))
            bottom.stairs(tops, edges, baseline=row + 0.4, fill=True, color=colour, label=None if row else label)
    bottom.set_yticks(range(len(cameras)), cameras)
    bottom.set(xlabel="frame", xlim=edges[[0, -1]], ylim=(len(cameras) - 0.5, -0.5))
    bottom.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="upper right", ncol=5, bbox_to_anchor=(1, 1.01))
    top.set_title(" ")  # room for the legend
    return _svg(figure)


def _svg(figure: Figure) -> bytes:
    data = io.BytesIO()
    figure.savefig(data, format="svg", metadata={"Date": None, "Creator": None})
    return data.getvalue()
