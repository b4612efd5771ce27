"""What the segmenter finds in one picture."""

from dataclasses import dataclass, field

import numpy as np

from ir_perception.arrays import Array


@dataclass(frozen=True, eq=False)
class Blob:
    """One target's pixels."""

    x: float  # centroid, with pixel centres at integers
    y: float
    left: int  # where `mask` begins
    top: int
    mask: Array  # bool, tight around the target
    score: float  # 0 to 1
    cold: bool = False  # the segmenter found it colder than its surroundings

    @property
    def w(self) -> int:
        return self.mask.shape[1]

    @property
    def h(self) -> int:
        return self.mask.shape[0]

    def covers(self, other: "Blob", margin: float) -> bool:
        """Whether the other's centroid lies in this one's box, grown by `margin` pixels."""
        dx, dy = other.x - self.left - (self.w - 1) / 2, other.y - self.top - (self.h - 1) / 2
        return abs(dx) < self.w / 2 + margin and abs(dy) < self.h / 2 + margin


@dataclass
class Segmentation:
    """The result for one picture."""

    blobs: list[Blob] = field(default_factory=list)  # those that reach the threshold, best first
    faint: list[Blob] = field(default_factory=list)  # below it: evidence for a track, not detections
    windows: int = 0  # how many the refiner read
    truncated: bool = False  # the window limit left candidates unread
    frame: Array = field(default_factory=lambda: np.zeros((0, 0), np.float32))  # the picture, normalised
