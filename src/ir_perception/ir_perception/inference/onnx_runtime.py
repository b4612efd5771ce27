"""Inference on any CPU, with ONNX Runtime."""

import os
from pathlib import Path

from ir_perception.inference.base import Backend, Network, NetworkSpec

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import
import onnxruntime as ort

ort.disable_telemetry_events()


class OnnxRuntimeBackend(Backend):
    name = "cpu (ONNX Runtime, float32)"

    def __init__(self, threads: int) -> None:
        self._options = ort.SessionOptions()
        self._options.intra_op_num_threads = threads
        # Each network has its own threads. Left spinning after a run, they starve the next network and the node.
        self._options.add_session_config_entry("session.force_spinning_stop", "1")

    def _load(self, path: Path, spec: NetworkSpec) -> Network:
        session = ort.InferenceSession(str(path), self._options, providers=["CPUExecutionProvider"])
        name = session.get_inputs()[0].name
        return lambda batch: session.run(None, {name: batch})[0]
