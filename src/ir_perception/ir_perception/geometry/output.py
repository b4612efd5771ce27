"""The frame that results are given in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ir_perception.arrays import Array


@dataclass(frozen=True, eq=False)
class Output:
    """A point `p` of the rig's frame is `rotation @ p + translation` in the frame `frame_id`."""

    frame_id: str
    rotation: Array
    translation: Array
    optical: bool = False  # z forward, x right, y down; otherwise x forward, y left, z up

    def angles(self, bearing: Array | Sequence[float]) -> tuple[float, float]:
        """Azimuth (left of forward) and elevation in radians, of a bearing in this frame."""
        x, y, z = bearing
        forward, left, up = (z, -x, -y) if self.optical else (x, y, z)
        return math.atan2(left, forward), math.atan2(up, math.hypot(forward, left))
