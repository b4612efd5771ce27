"""Inference on any CPU, with ONNX Runtime."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime as ort

from ir_perception.arrays import Array
from ir_perception.errors import InputError
from ir_perception.inference.base import Backend, Network, NetworkSpec, in_parts

ort.disable_telemetry_events()


class OnnxRuntimeBackend(Backend):
    name = "cpu (ONNX Runtime, float32)"

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads, "onnxruntime")

    def close(self) -> None:
        self._pool.shutdown()

    def _load(self, path: Path, spec: NetworkSpec) -> Network:
        if not spec.side:  # one frame at a time needs a third of the memory for three cameras
            frame = _session(path, self._threads)
            return lambda batch: in_parts(frame, batch, 1)
        windows = _session(path, 1)  # their layers are too small to share out, so each thread takes some windows

        def run(batch: Array) -> Array:
            first, *others = np.array_split(batch, min(self._threads, len(batch)))
            pending = [self._pool.submit(windows, part) for part in others]
            return np.concatenate([windows(first), *(part.result() for part in pending)])

        return run


def _session(path: Path, threads: int) -> Network:
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    # A thread that spins while it waits starves the others once cores are shared, which doubles the time.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    model = path.read_bytes()
    try:
        session = ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors have no narrower base
        raise InputError(f"{path}: ONNX Runtime cannot read it ({' '.join(str(error).split())})") from error
    name = session.get_inputs()[0].name
    return lambda batch: session.run(None, {name: batch})[0]
