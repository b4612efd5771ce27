"""Runs the networks. A runtime is imported only when it is chosen."""

import logging
import os
from importlib.util import find_spec
from typing import Literal

from ir_perception.inference import tensor_rt
from ir_perception.inference.auto import AutoBackend
from ir_perception.inference.base import Backend, Network, NetworkSpec, UnavailableError

__all__ = ["Backend", "BackendName", "Network", "NetworkSpec", "open_backend"]

BackendName = Literal["auto", "tensorrt", "cpu", "onnxruntime"]
MAX_AUTO_THREADS = 4
log = logging.getLogger(__name__)

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when onnxruntime is imported, whichever module does so first


def open_backend(name: BackendName = "auto", threads: int = 0) -> Backend:
    """The named back end. `cpu` is the fastest installed CPU runtime; `threads` 0 picks from the cores at hand."""
    threads = threads or min(len(os.sched_getaffinity(0)), MAX_AUTO_THREADS)
    if name == "auto":
        return _open_best(threads)
    backend = tensor_rt.open_tensorrt() if name == "tensorrt" else _open_cpu(name, threads)
    log.info("Running on %s", backend.name)
    return backend


def _open_best(threads: int) -> Backend:
    try:
        gpu = tensor_rt.open_tensorrt()
    except UnavailableError as error:
        cpu = _open_cpu("cpu", threads)
        if tensor_rt.expected():
            log.warning("Running on %s, because %s", cpu.name, error)
        else:
            log.info("Running on %s, because TensorRT is not installed", cpu.name)
        return cpu
    log.info("Running on %s, because TensorRT is installed and finds a GPU", gpu.name)
    return AutoBackend(gpu, lambda: _open_cpu("cpu", threads))


def _open_cpu(name: BackendName, threads: int) -> Backend:
    if name != "onnxruntime" and find_spec("openvino"):
        from ir_perception.inference.open_vino import OpenVinoBackend

        return OpenVinoBackend(threads)
    from ir_perception.inference.onnx_runtime import OnnxRuntimeBackend

    return OnnxRuntimeBackend(threads)
