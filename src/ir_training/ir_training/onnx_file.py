"""Writes a torch module as one of a bundle's ONNX files."""

import warnings
from pathlib import Path

import torch
from torch import nn

from ir_perception.bundle import digest
from ir_perception.inference import NetworkSpec

OPSET = 17  # TensorRT 10.3 and ONNX Runtime 1.17 read it
EXAMPLE_SIDE = 512  # divides by every network's multiple


def write_onnx(module: nn.Module, path: Path, channels: int, side: int | None, max_batch: int) -> NetworkSpec:
    """Exports a module of one input and one output, for any batch size and, if `side` is None, any picture size."""
    example = torch.zeros(1, channels, side or EXAMPLE_SIDE, side or EXAMPLE_SIDE)
    axes = {"input": {0: "batch"}, "output": {0: "batch"}}
    if side is None:
        axes["input"] |= {2: "height", 3: "width"}
        axes["output"] |= {2: "rows", 3: "columns"}
    # The tracing exporter is deprecated, but its successor writes this machine's paths into the file.
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            (example,),
            path,
            dynamo=False,
            opset_version=OPSET,
            input_names=["input"],
            output_names=["output"],
            dynamic_axes=axes,
        )
    return NetworkSpec(path.name, digest(path), channels, side, max_batch)
