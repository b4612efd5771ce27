"""Writes metrics.json, and report.html: one page that needs no other file and runs no script."""

import base64
import json
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2
import jinja2

from ir_perception.evaluation import plots
from ir_perception.evaluation.evaluator import Evaluator
from ir_perception.evaluation.figures import FIGURES, number, ways_of_looking
from ir_perception.files import replacing


def write_report(staged: ExitStack, folder: Path, title: str, metrics: Mapping[str, Any], evaluator: Evaluator) -> None:
    figures, page = (staged.enter_context(replacing(folder / name)) for name in ("metrics.json", "report.html"))
    figures.write_text(json.dumps(metrics, indent=1, allow_nan=False) + "\n")
    page.write_text(_page(title, metrics, evaluator), "utf-8", "replace")


def _page(title: str, metrics: Mapping[str, Any], evaluator: Evaluator) -> str:
    ways, scored = ways_of_looking(metrics), bool(metrics["truth"])
    drawn = {
        "timeline": plots.timeline(evaluator.timeline, list(metrics["cameras"]), scored, evaluator.rules.first_frame),
        "stages": plots.stages(metrics["timing"]["stages_ms"]),
    }
    if metrics["targets"]:
        drawn["roc"] = plots.roc({name: each["roc"] for name, each in ways.items() if each["targets"]})
    galleries = {
        name: [(entry, _uri("png", cv2.imencode(".png", entry.picture)[1].tobytes())) for entry in gallery.entries()]
        for name, gallery in evaluator.galleries.items()
    }
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["number"] = number
    return environment.from_string(Path(__file__).with_name("report.html").read_text("utf-8")).render(
        title=title,
        m=metrics,
        ways=ways,
        figures=[figure for figure in FIGURES if any(figure.of(each) is not None for each in ways.values())],
        said=sorted({label for row in (metrics["confusion"] or {}).values() for label in row}),
        plots={name: _uri("svg+xml", data) for name, data in drawn.items()},
        galleries=galleries,
    )


def _uri(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
