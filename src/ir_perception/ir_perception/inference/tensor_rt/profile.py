"""The range of input shapes that one engine takes.

TensorRT reserves memory for an engine's largest shape, so frames fall into a few classes of size, each with its engine.
"""

import math
from dataclasses import dataclass

from ir_perception.inference.base import NetworkSpec

Shape = tuple[int, ...]

MIN_SIDE = 32
USUAL_SIDE = 768  # holds a 640x512 camera, and the fused picture of several
SIDE_STEP = 1536  # between the larger classes
MAX_PIXELS = 3 * SIDE_STEP**2  # in a batch, unless one frame has more
USUAL_CAMERAS = 3
USUAL_WINDOWS = 16


@dataclass(frozen=True)
class Profile:
    least: Shape
    usual: Shape  # the kernels are chosen for this one
    most: Shape

    @classmethod
    def holding(cls, spec: NetworkSpec, longest_side: int = 0) -> "Profile":
        """The profile for frames up to that many pixels a side; by default, the usual camera's."""
        if spec.side:
            item = (spec.channels, spec.side, spec.side)
            return cls((1, *item), (min(USUAL_WINDOWS, spec.max_batch), *item), (spec.max_batch, *item))
        side = USUAL_SIDE if longest_side <= USUAL_SIDE else math.ceil(longest_side / SIDE_STEP) * SIDE_STEP
        batch = max(1, min(spec.max_batch, MAX_PIXELS // side**2))
        return cls(
            (1, spec.channels, MIN_SIDE, MIN_SIDE),
            (min(USUAL_CAMERAS, batch), spec.channels, side * 2 // 3, side * 5 // 6),  # 640x512, 1280x1024, ...
            (batch, spec.channels, side, side),
        )

    def __str__(self) -> str:
        batch, _, height, width = self.most
        return f"{batch}x{width}x{height}"
