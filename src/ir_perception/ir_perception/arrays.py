"""The array type that the stages pass to each other, and the rim from which they measure a background."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    Array = np.ndarray[Any, np.dtype[Any]]
else:  # NumPy 1.21 cannot subscript ndarray
    Array = np.ndarray


def rim_of(patch: Array) -> Array:
    """The first and last rows and columns, end to end."""
    return np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]])
