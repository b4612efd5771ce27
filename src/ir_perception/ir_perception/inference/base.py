"""What the pipeline asks of an inference runtime."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ir_perception.arrays import Array
from ir_perception.errors import InferenceError

Network = Callable[[Array], Array]
"""Takes a float32 batch (N, C, H, W) and returns a float32 batch that the caller may keep."""


class UnavailableError(InferenceError):
    """A runtime is missing or cannot take a network on this machine. The message gives the cause and the fix."""


@dataclass(frozen=True)
class NetworkSpec:
    """An ONNX file of a bundle. It has one input and one output, and any batch size."""

    file: str
    sha256: str
    channels: int
    side: int | None  # of its square input; None if it takes frames of any size
    max_batch: int  # larger batches are split


class Backend(ABC):
    """An inference runtime. Its networks may be called from any thread, one caller at a time."""

    name: str  # the runtime and the precision really used, for logs and diagnostics

    def load(self, folder: Path, spec: NetworkSpec) -> Network:
        """The network, ready for non-empty batches of any length. It raises rather than return NaN."""
        run = self._load(folder / spec.file, spec)

        def network(batch: Array) -> Array:
            output = in_parts(run, np.ascontiguousarray(batch, np.float32), spec.max_batch)
            if not np.isfinite(output).all():
                raise InferenceError(f"{spec.file} gave NaN or infinity on {self.name}")
            return output

        return network

    def close(self) -> None:  # noqa: B027
        """Frees what the garbage collector cannot."""

    @abstractmethod
    def _load(self, path: Path, spec: NetworkSpec) -> Network:
        """The network, for contiguous batches of 1 to `spec.max_batch`."""


def in_parts(run: Network, batch: Array, length: int) -> Array:
    """The result for a batch, run at most `length` items at a time."""
    parts = [run(batch[at : at + length]) for at in range(0, len(batch), length)]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
