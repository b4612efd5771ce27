"""All use of pycuda: one context, one stream, and buffers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pycuda.driver as cuda

from ir_perception.arrays import Array
from ir_perception.errors import InferenceError
from ir_perception.inference.base import UnavailableError


class Gpu:
    """The first GPU. Its methods, its buffers and TensorRT may be used only inside `current`."""

    def __init__(self) -> None:
        try:
            cuda.init()
            device = cuda.Device(0)
            self.name = "{}, compute capability {}.{}".format(device.name(), *device.compute_capability())
            self.cuda_version = "{}.{}".format(*divmod(cuda.get_driver_version() // 10, 100))
            # The context that TensorRT uses too. That of `pycuda.autoinit` would serve only the importing thread.
            self._context = device.retain_primary_context()
            with self.current():
                self._stream = cuda.Stream()
        except (cuda.Error, InferenceError) as error:
            raise UnavailableError(
                f"CUDA finds no usable GPU ({error}); check the driver, that the user is in the groups video and "
                "render, and that a container has `--runtime nvidia`"
            ) from error

    @contextmanager
    def current(self) -> Iterator[None]:
        """Makes the context current on this thread. pycuda aborts the process if a thread ends without popping it."""
        try:
            try:
                self._context.push()  # inside the `try`, as Ctrl-C may land right after it
                yield
            finally:
                if cuda.Context.get_current() is not None:
                    cuda.Context.pop()
        except cuda.Error as error:
            raise InferenceError(f"CUDA: {error}") from error

    @contextmanager
    def stream(self) -> Iterator[int]:
        """The stream's handle. All that is queued in the block has ended when the block has, even after an error."""
        try:
            yield self._stream.handle
        finally:
            self._stream.synchronize()

    def upload(self, buffer: "Buffer", values: Array) -> None:
        staged = buffer.host[: values.size]
        staged[:] = values.reshape(-1)
        cuda.memcpy_htod_async(buffer.address, staged, self._stream)

    def download(self, buffer: "Buffer", size: int) -> Array:
        """A view that holds the values once the `stream` block has ended, and until the buffer's next use."""
        staged = buffer.host[:size]
        cuda.memcpy_dtoh_async(staged, buffer.address, self._stream)
        return staged

    def close(self) -> None:
        """Call it outside `current`. pycuda releases the context with its last user."""
        with self.current():
            del self._stream
        del self._context


class Buffer:
    """Room for float32 values on the GPU, and pinned memory to copy them through."""

    def __init__(self, size: int) -> None:
        self.host: Array = cuda.pagelocked_empty(size, np.float32)
        self._pinned: Any = self.host.base
        try:
            self._device = cuda.mem_alloc(self.host.nbytes)
        except cuda.Error:
            self._pinned.free()
            raise
        self.address = int(self._device)

    def free(self) -> None:
        self._device.free()
        self._pinned.free()
        del self.host
