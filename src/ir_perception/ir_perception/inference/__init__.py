"""Runs the networks. A runtime is imported only when it is chosen."""

import os
from importlib.util import find_spec
from typing import Literal

from ir_perception.inference.base import Backend, Network, NetworkSpec

__all__ = ["Backend", "BackendName", "Network", "NetworkSpec", "open_backend"]

BackendName = Literal["auto", "cpu", "onnxruntime"]
MAX_AUTO_THREADS = 4


def open_backend(name: BackendName = "auto", threads: int = 0) -> Backend:
    """The named back end. `cpu` is the fastest installed CPU runtime; `threads` 0 picks from the cores at hand."""
    threads = threads or min(len(os.sched_getaffinity(0)), MAX_AUTO_THREADS)
    if name != "onnxruntime" and find_spec("openvino"):
        from ir_perception.inference.open_vino import OpenVinoBackend

        return OpenVinoBackend(threads)
    from ir_perception.inference.onnx_runtime import OnnxRuntimeBackend

    return OnnxRuntimeBackend(threads)
