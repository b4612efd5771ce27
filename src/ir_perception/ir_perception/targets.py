"""What comes out of the pipeline. The JSON lines and the ROS messages use the same names."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ir_perception.arrays import Array
from ir_perception.blobs import Blob
from ir_perception.frames import Frame

Vector = tuple[float, ...]


@dataclass(frozen=True)
class View:
    """A target in one camera's original pixels: its centroid, with pixel centres at integers, and its size."""

    camera: str
    x: float
    y: float
    w: int
    h: int
    blob: Blob | None = field(default=None, repr=False, compare=False)  # its pixels; None while it coasts

    def to_dict(self) -> dict[str, Any]:
        return {"camera": self.camera, "x": round(self.x, 2), "y": round(self.y, 2), "w": self.w, "h": self.h}


@dataclass(frozen=True)
class Target:
    track: int | None  # None until its track is confirmed
    score: float
    votes: int  # the cameras that support it in this set
    label: str
    label_score: float
    views: tuple[View, ...]
    bearing: Vector | None = None  # unit vector
    azimuth: float | None = None  # radians, left of forward
    elevation: float | None = None  # radians, above the horizontal
    position: Vector | None = None  # m
    covariance: Vector | None = None  # of the position: 9 numbers, row by row
    velocity: Vector | None = None  # m/s

    def to_dict(self) -> dict[str, Any]:
        return {
            "track": self.track,
            "score": round(self.score, 4),
            "votes": self.votes,
            "label": self.label,
            "label_score": round(self.label_score, 4),
            "views": [view.to_dict() for view in self.views],
            **{name: _rounded(getattr(self, name)) for name in GEOMETRY},
        }


GEOMETRY = ("bearing", "azimuth", "elevation", "position", "covariance", "velocity")


@dataclass(frozen=True, eq=False)
class Result:
    """All that one set of frames gave."""

    index: int
    stamp_ns: int
    frames: tuple[Frame, ...]
    targets: list[Target]  # seen in this set, best first
    coasting: list[Target]  # confirmed tracks that were not, at their predicted places
    frame_id: str = ""  # of the bearings and positions
    outvoted: int = 0  # candidates that too few cameras supported
    truncated: bool = False  # a limit was reached, so targets may be missing
    fused: Array | None = None  # the weighted mean of the aligned cameras
    timings: dict[str, float] = field(default_factory=dict)  # seconds by stage

    @property
    def cameras(self) -> list[str]:
        return [frame.camera for frame in self.frames]

    def mask(self, frame: Frame) -> Array:
        """The targets' pixels in one of `frames`, as 0 or 255."""
        mask = np.zeros(frame.pixels.shape[:2], np.uint8)
        for view in (view for target in self.targets for view in target.views):
            if view.camera == frame.camera and (blob := view.blob):
                mask[blob.top : blob.top + blob.h, blob.left : blob.left + blob.w][blob.mask] = 255
        return mask

    def to_dict(self) -> dict[str, Any]:
        """A line of detections.jsonl."""
        return {
            "index": self.index,
            "stamp_ns": self.stamp_ns,
            "cameras": self.cameras,
            "targets": [target.to_dict() for target in self.targets],
            "coasting": [target.to_dict() for target in self.coasting],
            "outvoted": self.outvoted,
            "truncated": self.truncated,
        }


def _rounded(value: float | Vector | None) -> Any:
    if isinstance(value, tuple):
        return [_rounded(each) for each in value]
    return None if value is None or not math.isfinite(value) else float(f"{value:.8g}")
