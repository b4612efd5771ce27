"""Inference on x86 CPUs, with OpenVINO, in bfloat16 and 8-bit integers where the CPU has them.

Networks are compiled for one item of a fixed shape: a change of shape, even of batch length, costs more than a window
does. Items run side by side, a thread each, which takes less CPU time than sharing out every layer.
"""

import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from ir_perception.arrays import Array
from ir_perception.errors import InputError
from ir_perception.inference import selfcheck
from ir_perception.inference.base import Backend, Network, NetworkSpec
from ir_perception.inference.int8 import quantised
from ir_perception.inference.openvino_core import CORE, ov

ANY_SIZE = (-1, -1)
MAX_FIXED_SIZES = 4  # a rig has few sizes of frame; further ones share one slower, flexible model
MAX_FIXED_PIXELS = 1 << 21  # so do larger ones, as every model keeps its own working memory
INT8_TOLERANCE = 0.04  # of the range of the float32 answer
INT8_SCENE = (256, 256)
log = logging.getLogger(__name__)


class OpenVinoBackend(Backend):
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._precision = "bf16" if "BF16" in CORE.get_property("CPU", "OPTIMIZATION_CAPABILITIES") else "f32"
        self._has_int8 = "vnni" in Path("/proc/cpuinfo").read_text()  # without it, 8-bit sums can overflow
        self._compiler = ThreadPoolExecutor(1, "openvino-compile")
        self.name = self._float_name = f"cpu (OpenVINO, {'bfloat16' if self._precision == 'bf16' else 'float32'})"

    def close(self) -> None:
        self._compiler.shutdown()

    def _load(self, path: Path, spec: NetworkSpec) -> Network:
        try:
            model = CORE.read_model(path.read_bytes())
        except RuntimeError as error:
            raise InputError(f"{path}: OpenVINO cannot read it ({str(error).strip().splitlines()[-1]})") from error
        if spec.side:  # compiled while the caller goes on starting up
            pending = self._compiler.submit(self._compile, model, (spec.side, spec.side), self._threads)
            return lambda batch: pending.result()(batch)
        if self._has_int8 and (network := self._scout_in_int8(model, spec)):
            self.name = self._float_name.replace(")", ", scout in int8)")
            log.info("Running %s in int8, which keeps its result on the built-in scene", spec.file)
            return network
        return self._for_frames(model, {})

    def _scout_in_int8(self, model: ov.Model, spec: NetworkSpec) -> Network | None:
        """The network in 8 bits, if it only marks cells (it draws no masks) and stays close on fresh pictures."""
        calibration, fresh = np.split(selfcheck.scene(4, spec.channels, *INT8_SCENE), 2)
        sized = model.clone()
        sized.reshape(list(fresh.shape))
        if sized.output().get_partial_shape()[-1] == fresh.shape[-1]:
            return None
        model, expected = quantised(model, calibration, fresh, self._settings(1))
        if not any(node.get_type_name() == "FakeQuantize" for node in model.get_ops()):
            return None
        flexible = self._compile(model, ANY_SIZE, 1)
        is_close = selfcheck.difference(flexible(fresh), expected) <= INT8_TOLERANCE
        return self._for_frames(model, {(ANY_SIZE, 1): flexible}) if is_close else None

    def _for_frames(self, model: ov.Model, compiled: dict[tuple[tuple[int, ...], int], Network]) -> Network:
        """Compiles for each size of frame when it first comes. `compiled` is by size and number of streams."""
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
                return on(ANY_SIZE, 1, batch)
            even = len(batch) - len(batch) % self._threads  # the rest would leave threads idle, so they share them all
            parts = ((self._threads, batch[:even]), (1, batch[even:]))
            return np.concatenate([on(size, streams, frames) for streams, frames in parts if len(frames)])

        return run

    def _compile(self, model: ov.Model, size: tuple[int, ...], streams: int) -> Network:
        """The network for items of that size, `streams` of them at a time."""
        model = model.clone()
        model.reshape([1, model.input().partial_shape[1].get_length(), *size])
        settings = self._settings(streams)
        if size == ANY_SIZE:  # kernels kept for every size would grow by megabytes a picture
            settings["CPU_RUNTIME_CACHE_CAPACITY"] = 0
        compiled = CORE.compile_model(model, "CPU", settings)
        requests = [compiled.create_infer_request()]

        def run(batch: Array) -> Array:
            # Inputs are copied: a request that once shared an array would write later inputs into it.
            if streams == 1 or len(batch) == 1:
                return np.concatenate([requests[0].infer(ov.Tensor(item[None]))[0] for item in batch])
            requests.extend(compiled.create_infer_request() for _ in range(len(batch) - len(requests)))
            for request, item in zip(requests, batch, strict=False):
                request.start_async(ov.Tensor(item[None]))
            for request in requests[: len(batch)]:
                request.wait()
            return np.concatenate([request.get_output_tensor().data for request in requests[: len(batch)]])

        return run

    def _settings(self, streams: int) -> dict[str, object]:
        return {
            "INFERENCE_NUM_THREADS": self._threads,
            "NUM_STREAMS": streams,
            "INFERENCE_PRECISION_HINT": self._precision,
            "ENABLE_HYPER_THREADING": True,
            "ENABLE_CPU_PINNING": False,
            "SNIPPETS_MODE": "DISABLE",  # they gain nothing here, and round differently in fixed and flexible models
        }
