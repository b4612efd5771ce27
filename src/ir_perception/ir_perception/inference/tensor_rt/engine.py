"""One engine on the GPU, with its buffers."""

import math

import tensorrt as trt

from ir_perception.arrays import Array
from ir_perception.errors import InferenceError
from ir_perception.inference.base import UnavailableError, in_parts
from ir_perception.inference.tensor_rt.cuda import Buffer, Gpu
from ir_perception.inference.tensor_rt.messages import LOGGER
from ir_perception.inference.tensor_rt.profile import Profile, Shape


class Engine:
    """Create, call and close it only while the GPU's context is current."""

    def __init__(self, name: str, plan: bytes, profile: Profile, runtime: trt.Runtime, gpu: Gpu) -> None:
        self._name, self._gpu, self._max_batch = name, gpu, profile.most[0]
        self._buffers: list[Buffer] = []
        self._context: trt.IExecutionContext | None = None
        self._engine: trt.ICudaEngine | None = runtime.deserialize_cuda_engine(plan)
        del runtime  # or a traceback would keep it alive until the context is gone
        try:
            self._prepare(profile.most)
        except BaseException:
            self.close()
            raise

    def __call__(self, batch: Array) -> Array:
        return in_parts(self._run, batch, self._max_batch)

    def close(self) -> None:
        self._context = None  # before the engine that it runs
        self._engine = None
        while self._buffers:
            self._buffers.pop().free()

    def _prepare(self, largest: Shape) -> None:
        if self._engine is None:
            raise UnavailableError(self._failure("load the engine"))
        inputs, outputs = (
            _tensors(self._engine, trt.TensorIOMode.INPUT),
            _tensors(self._engine, trt.TensorIOMode.OUTPUT),
        )
        if [*inputs.values()] != [trt.DataType.FLOAT] or [*outputs.values()] != [trt.DataType.FLOAT]:
            raise InferenceError(f"{self._name} must have one float32 input and one float32 output")
        (self._input,), (self._output,) = inputs, outputs
        self._context = self._engine.create_execution_context()
        if self._context is None:
            raise UnavailableError(self._failure("reserve memory for the engine"))
        self._reshape(largest)
        for tensor, shape in ((self._input, largest), (self._output, self._output_shape)):
            self._buffers.append(Buffer(math.prod(shape)))
            if not self._context.set_tensor_address(tensor, self._buffers[-1].address):
                raise InferenceError(self._failure(f"bind '{tensor}'"))

    def _reshape(self, shape: Shape) -> None:
        assert self._context is not None
        self._input_shape: Shape = ()
        if not self._context.set_input_shape(self._input, shape):
            raise InferenceError(self._failure(f"take the shape {shape}"))
        dims = self._context.get_tensor_shape(self._output)
        try:
            self._output_shape = tuple(dims[axis] for axis in range(len(dims)))
        except ValueError:  # a failure has a length of -1
            self._output_shape = ()
        if min(self._output_shape, default=0) < 1:
            raise InferenceError(self._failure(f"size the output for the shape {shape}"))
        self._input_shape = shape

    def _run(self, batch: Array) -> Array:
        assert self._context is not None
        if batch.shape != self._input_shape:
            self._reshape(batch.shape)
        with self._gpu.stream() as stream:
            self._gpu.upload(self._buffers[0], batch)
            if not self._context.execute_async_v3(stream):
                raise InferenceError(self._failure("run the engine"))
            output = self._gpu.download(self._buffers[1], math.prod(self._output_shape))
        return output.reshape(self._output_shape).copy()

    def _failure(self, action: str) -> str:
        return f"TensorRT cannot {action} for {self._name}: {LOGGER.take_errors()}"


def _tensors(engine: trt.ICudaEngine, mode: trt.TensorIOMode) -> dict[str, trt.DataType]:
    names = (engine.get_tensor_name(index) for index in range(engine.num_io_tensors))
    return {name: engine.get_tensor_dtype(name) for name in names if engine.get_tensor_mode(name) == mode}
