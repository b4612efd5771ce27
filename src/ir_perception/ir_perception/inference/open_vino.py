"""Inference on x86 CPUs, with OpenVINO, which uses bfloat16 where the CPU has it.

Networks are compiled for one item of a fixed shape: a change of shape, even of batch length, costs more than a window
does. Items run side by side, a thread each, which takes less CPU time than sharing out every layer.
"""

import os
from pathlib import Path

import numpy as np

from ir_perception.arrays import Array
from ir_perception.errors import InputError
from ir_perception.inference.base import Backend, Network, NetworkSpec

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # read on import
import openvino as ov

MAX_FIXED_SIZES = 4  # a rig has few sizes of frame; further ones share one slower, flexible model
MAX_FIXED_PIXELS = 1 << 21  # so do larger ones, as every model keeps its own working memory

# One for the process. Each core swaps the signal stack, and freeing two out of order makes the next Ctrl-C crash.
_CORE = ov.Core()


class OpenVinoBackend(Backend):
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._precision = "bf16" if "BF16" in _CORE.get_property("CPU", "OPTIMIZATION_CAPABILITIES") else "f32"
        self.name = f"cpu (OpenVINO, {'bfloat16' if self._precision == 'bf16' else 'float32'})"

    def _load(self, path: Path, spec: NetworkSpec) -> Network:
        try:
            model = _CORE.read_model(path.read_bytes())
        except RuntimeError as error:
            raise InputError(f"{path}: OpenVINO cannot read it ({str(error).strip().splitlines()[-1]})") from error
        if spec.side:
            return self._compile(model, (spec.side, spec.side), self._threads)
        return self._for_frames(model)

    def _for_frames(self, model: ov.Model) -> Network:
        """Compiles for each size of frame when it first comes."""
        compiled: dict[tuple[tuple[int, ...], int], Network] = {}
        fixed: set[tuple[int, ...]] = set()

        def on(size: tuple[int, ...], streams: int, frames: Array) -> Array:
            if (size, streams) not in compiled:
                compiled[size, streams] = self._compile(model, size, streams)
            return compiled[size, streams](frames)

        def run(batch: Array) -> Array:
            size = batch.shape[2:]
            if len(fixed) < MAX_FIXED_SIZES and size[0] * size[1] <= MAX_FIXED_PIXELS:
                fixed.add(size)
            if size not in fixed:
                return on((-1, -1), 1, batch)
            even = len(batch) - len(batch) % self._threads  # the rest would leave threads idle, so they share them all
            parts = ((self._threads, batch[:even]), (1, batch[even:]))
            return np.concatenate([on(size, streams, frames) for streams, frames in parts if len(frames)])

        return run

    def _compile(self, model: ov.Model, size: tuple[int, ...], streams: int) -> Network:
        """The network for items of that size, `streams` of them at a time."""
        model = model.clone()
        model.reshape([1, model.input().partial_shape[1].get_length(), *size])
        settings = {
            "INFERENCE_NUM_THREADS": self._threads,
            "NUM_STREAMS": streams,
            "INFERENCE_PRECISION_HINT": self._precision,
            "ENABLE_HYPER_THREADING": True,
            "ENABLE_CPU_PINNING": False,
        }
        compiled = _CORE.compile_model(model, "CPU", settings)
        requests = [compiled.create_infer_request()]

        def run(batch: Array) -> Array:
            # Inputs are copied: a request that once shared an array would write later inputs into it.
            if streams == 1 or len(batch) == 1:
                return np.concatenate([requests[0].infer([item[None]])[0] for item in batch])
            requests.extend(compiled.create_infer_request() for _ in range(len(batch) - len(requests)))
            for request, item in zip(requests, batch, strict=False):
                request.start_async([item[None]])
            for request in requests[: len(batch)]:
                request.wait()
            return np.concatenate([request.get_output_tensor().data for request in requests[: len(batch)]])

        return run
