"""Names for the array types that the stages pass to each other."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    Array = np.ndarray[Any, np.dtype[Any]]
else:  # NumPy 1.21 cannot subscript ndarray
    Array = np.ndarray
