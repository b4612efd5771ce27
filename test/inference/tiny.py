"""Small networks whose right answers are plain."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from ir_perception.bundle import digest
from ir_perception.inference import NetworkSpec


def network(folder, side=None, gain=2.0, stride=2, max_batch=3, opset=17, output_type=TensorProto.FLOAT):
    """Writes a network that multiplies by `gain` and keeps every second pixel."""
    shape = ["batch", 1, side or "height", side or "width"]
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["image", "gain"], ["scaled"], strides=[stride, stride]),
            helper.make_node("Cast", ["scaled"], ["logits"], to=output_type),
        ],
        "tiny",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("logits", output_type, ["batch", 1, "rows", "columns"])],
        [numpy_helper.from_array(np.full((1, 1, 1, 1), gain, np.float32), "gain")],
    )
    path = folder / "tiny.onnx"
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8), path)
    return NetworkSpec(path.name, digest(path), 1, side, max_batch)


def batch(count, height=32, width=32, seed=0):
    """Small whole numbers, which every precision holds exactly."""
    return np.random.default_rng(seed).integers(-20, 20, (count, 1, height, width)).astype(np.float32)


def answer(batch, gain=2.0):
    return gain * batch[:, :, ::2, ::2]
