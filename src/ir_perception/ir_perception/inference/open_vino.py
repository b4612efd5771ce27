"""Inference on x86 CPUs, with OpenVINO, which uses bfloat16 where the CPU has it."""

import os
from pathlib import Path

from ir_perception.inference.base import Backend, Network, NetworkSpec

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # read on import
import openvino as ov


class OpenVinoBackend(Backend):
    def __init__(self, threads: int) -> None:
        self._core = ov.Core()
        precision = "bf16" if "BF16" in self._core.get_property("CPU", "OPTIMIZATION_CAPABILITIES") else "f32"
        self.name = f"cpu (OpenVINO, {'bfloat16' if precision == 'bf16' else 'float32'})"
        self._settings = {
            "INFERENCE_NUM_THREADS": threads,
            "INFERENCE_PRECISION_HINT": precision,
            "ENABLE_HYPER_THREADING": True,
            "ENABLE_CPU_PINNING": False,
        }

    def _load(self, path: Path, spec: NetworkSpec) -> Network:
        request = self._core.compile_model(str(path), "CPU", self._settings).create_infer_request()
        return lambda batch: request.infer([batch], share_inputs=True)[0]
