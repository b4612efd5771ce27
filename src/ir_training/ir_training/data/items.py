"""What every layout of data is read into."""

from collections.abc import Callable
from dataclasses import dataclass

from ir_perception.arrays import Array

BACKGROUND, TARGET, UNSURE = 0, 1, 2  # the values of a label picture; UNSURE pixels teach and count nothing

Labelled = tuple[Array, Array]  # pixels at full depth, and uint8 labels


@dataclass(frozen=True)
class Item:
    """A picture, or frames of one recording, read only on demand. An item never straddles a split."""

    name: str
    load: Callable[[], list[Labelled]]
