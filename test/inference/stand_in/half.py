"""Float16 on the CPU. ONNX Runtime would compute a float16 graph in float32, so each rounding is made explicit."""

import numpy as np
import onnx
import onnxruntime as ort
from onnx import TensorProto, helper, numpy_helper


def session(model, half=True):
    """With `half`, the input, each weight and each operator's result are rounded to float16; sums stay float32."""
    model = onnx.shape_inference.infer_shapes(onnx.load_from_string(model))
    if half:
        _round_everything(model.graph)
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return ort.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


def _round_everything(graph):
    for weights in graph.initializer:
        if weights.data_type == TensorProto.FLOAT:
            rounded = numpy_helper.to_array(weights).astype(np.float16).astype(np.float32)
            weights.CopyFrom(numpy_helper.from_array(rounded, weights.name))
    floats = {v.name for v in (*graph.value_info, *graph.output) if v.type.tensor_type.elem_type == TensorProto.FLOAT}
    source = graph.input[0].name
    nodes = _rounding(source, f"{source}/rounded")
    for node in graph.node:
        node.input[:] = [f"{name}/rounded" if name == source else name for name in node.input]
        nodes.append(node)
        if node.op_type != "Constant" and (name := node.output[0]) in floats:
            node.output[0] = f"{name}/exact"
            nodes += _rounding(node.output[0], name)
    nodes = [onnx.NodeProto.FromString(node.SerializeToString()) for node in nodes]
    del graph.node[:]
    graph.node.extend(nodes)


def _rounding(source, result):
    return [
        helper.make_node("Cast", [source], [f"{source}/half"], to=TensorProto.FLOAT16),
        helper.make_node("Cast", [f"{source}/half"], [result], to=TensorProto.FLOAT),
    ]
