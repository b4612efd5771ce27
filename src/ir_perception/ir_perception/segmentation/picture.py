"""What the segmenter is given."""

from collections.abc import Sequence
from dataclasses import dataclass

from ir_perception.arrays import Array


@dataclass(frozen=True, eq=False)
class Picture:
    """One camera's frame, or a fused one."""

    pixels: Array  # 2-D uint8, uint16 or float32; finite; white-hot
    step: float | None = None  # one grey level; None means 1 for integers, and a share of the range for floats
    ignore: Array | None = None  # bool, True where nothing may be reported
    hints: Sequence[tuple[float, float]] = ()  # (x, y) spots to refine even if the scout sees nothing there
