"""Compares a network, as some back end runs it, with its float32 result on the CPU for a built-in scene."""

from pathlib import Path

import numpy as np

from ir_perception.arrays import Array
from ir_perception.errors import InferenceError
from ir_perception.inference.base import Network, NetworkSpec

TOLERANCE = 0.05  # of the range of the right answer
FLOOR = -5.0  # the networks give logits, and all below this one mean the same: nothing there
FRAME = (256, 384)
CONTRASTS = (0.5, 1.5, 3.0, 6.0, -2.0)


def scene(count: int, channels: int, height: int, width: int) -> Array:
    """A batch of different pictures as the networks read them: noise, a cloud's edge, and spots faint to glaring."""
    random = np.random.default_rng(0)
    batch = random.normal(0, 0.2, (count, channels, height, width)).astype(np.float32)
    y, x = np.ogrid[:height, :width]
    for index, picture in enumerate(batch):
        picture += 0.3 * np.tanh((y - 0.85 * height + 0.05 * height * np.sin(x / 9 + index)) / 2)
        for spot in range(1 + min(height, width) // 32):
            row, column = random.uniform(0.3, 0.7, 2) * (height, width)
            rows, columns = (np.exp(-0.5 * (d / (0.8 + 0.7 * (spot % 3))) ** 2) for d in (y - row, x - column))
            picture += CONTRASTS[(index + spot + 2) % len(CONTRASTS)] * rows * columns
    return batch


def difference(actual: Array, expected: Array) -> float:
    """The largest difference, as a share of the right answer's range."""
    return float(np.abs(actual.clip(FLOOR) - expected.clip(FLOOR)).max() / max(np.ptp(expected), 1.0))


def compare(network: Network, folder: Path, spec: NetworkSpec, frame: tuple[int, int] = FRAME) -> float:
    """The network's `difference` from the right answer. Raises if the network cannot be trusted."""
    from ir_perception.inference.onnx_runtime import OnnxRuntimeBackend

    shape = (5, spec.channels, spec.side, spec.side) if spec.side else (2, spec.channels, *frame)
    batch = scene(*shape)
    expected = OnnxRuntimeBackend(threads=1).load(folder, spec)(batch)
    actual = network(batch)
    if actual.shape != expected.shape:
        fault = f"gave the shape {actual.shape} for {expected.shape}"
    elif not np.isfinite(actual).all():
        fault = "gave NaN or infinity"
    else:
        error = difference(actual, expected)
        if error <= TOLERANCE:
            return error
        fault = f"differs from the float32 result by {error:.1%} of its range (at most {TOLERANCE:.0%} is allowed)"
    raise InferenceError(f"{spec.file} failed its self-check: it {fault}; `backend: onnxruntime` runs it in float32")
