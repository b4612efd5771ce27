"""Turns a network's wide convolutions to 8-bit integers for OpenVINO."""

from typing import Any

import numpy as np

from ir_perception.arrays import Array
from ir_perception.inference.openvino_core import CORE, ov

MIN_INPUTS, MIN_OUTPUTS = 8, 4  # channels; this leaves the first and last layers, and so faint contrast, in float


def quantised(model: ov.Model, calibration: Array, fresh: Array, settings: dict[str, object]) -> tuple[ov.Model, Array]:
    """A copy quantised for the range of `calibration`, and the float32 answer for `fresh` to check it against."""
    model = model.clone()
    convolutions = [node for node in model.get_ordered_ops() if _is_wide(node)]
    sources = list({_source(node).get_node().get_name(): _source(node) for node in convolutions}.values())
    probe = ov.Model([model.get_result().input_value(0), *sources], model.get_parameters()).clone()
    exact = CORE.compile_model(probe, "CPU", {**settings, "INFERENCE_PRECISION_HINT": "f32"})
    for source, values in zip(sources, exact(calibration).to_tuple()[1:], strict=True):
        high = max(np.abs(values).max(), 1e-6)
        users = [user for user in source.get_target_inputs() if user.get_node().get_type_name() != "Result"]
        _quantise(source, users, 0 if values.min() >= 0 else -high * 128 / 127, high, 256)
    for node in convolutions:
        weights = node.input_value(1)
        high = np.abs(weights.get_node().get_data()).max(axis=(1, 2, 3), keepdims=True).clip(1e-12)
        _quantise(weights, [node.input(1)], -high, high, 255)
    return model, exact(fresh)[0]


def _is_wide(node: ov.Node) -> bool:
    if node.get_type_name() != "Convolution" or node.input_value(1).get_node().get_type_name() != "Constant":
        return False
    outputs, inputs, *_ = node.input_value(1).get_shape()
    return inputs >= MIN_INPUTS and outputs >= MIN_OUTPUTS


def _source(node: ov.Node) -> ov.Output:
    """Where a convolution's input is quantised: before any pooling, which then works on integers too."""
    source = node.input_value(0)
    while source.get_node().get_type_name() == "MaxPool":
        source = source.get_node().input_value(0)
    return source


def _quantise(source: ov.Output, users: list[ov.Input], low: Any, high: Any, levels: int) -> None:
    limits = [ov.opset13.constant(np.asarray(limit, np.float32)) for limit in (low, high, low, high)]
    result = ov.opset13.fake_quantize(source, *limits, levels).output(0)
    for user in users:
        user.replace_source_output(result)
