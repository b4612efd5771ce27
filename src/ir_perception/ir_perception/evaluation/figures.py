"""The figures that the terminal and the report show, and the limits that make the command fail."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Figure:
    key: str  # in metrics.json; a dot leads into a summary
    title: str
    unit: str = ""
    limit: str = ""  # the option that bounds it

    def of(self, scores: Mapping[str, Any]) -> float | None:
        key, _, part = self.key.partition(".")
        return scores[key][part] if part and scores[key] else scores[key]

    def text(self, scores: Mapping[str, Any]) -> str:
        value = self.of(scores)
        return "n/a" if value is None else f"{percent(value) if self.unit == '%' else number(value)}{self.unit}"


FIGURES = (
    Figure("pd", "Pd", "%", "min-pd"),
    Figure("false_alarms_per_frame", "False alarms a frame", "", "max-false-alarms"),
    Figure("false_alarms_per_hour", "False alarms an hour"),
    Figure("false_tracks", "False tracks", "", "max-false-tracks"),
    Figure("iou", "IoU", "%", "min-iou"),
    Figure("class_accuracy", "Class accuracy", "%", "min-class-accuracy"),
    Figure("id_switches", "Id switches", "", "max-id-switches"),
    Figure("position_error_m.median", "3D error, median", " m", "max-position-error"),
    Figure("pixel_error.median", "Centroid error, median", " px"),
    Figure("mask_pd", "Pd by mask centroid", "%"),
    Figure("mask_fa", "False pixels a million"),
)


def ways_of_looking(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """The scores of the whole rig, and then of each camera alone."""
    cameras = metrics["cameras"]
    fused = any(each["fusion"] != "independent" for each in cameras.values())
    name = "fused" if fused else "all cameras" if len(cameras) > 1 else next(iter(cameras))
    return {name: metrics, **{f"{name} alone": each["alone"] for name, each in cameras.items() if each["alone"]}}


def check_limits(scores: Mapping[str, Any], limits: Mapping[str, float]) -> list[dict[str, Any]]:
    """A figure that could not be measured does not pass."""
    checks = []
    for figure in FIGURES:
        if (limit := limits.get(figure.limit)) is not None:
            value, least = figure.of(scores), figure.limit.startswith("min")
            passed = value is not None and (value >= limit if least else value <= limit)
            said = "cannot be measured with this truth" if value is None else f"is {value:.6g}{figure.unit}"
            text = f"{figure.title} {said}; --{figure.limit} is {limit:g}"
            checks.append({"option": figure.limit, "limit": limit, "value": value, "passed": passed, "text": text})
    return checks


def percent(value: float) -> str:
    """Only all of them make 100."""
    return "100" if value == 100 else f"{min(value, 99.9):.1f}"


def number(value: float | None) -> str:
    if value is None:
        return "n/a"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
