"""Stands in for `tensorrt` 10.3: the names here, and no others. An engine is its ONNX model, profile and precision."""

import json
import math
from enum import Enum, IntEnum
from types import SimpleNamespace

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from inference.stand_in import Resource, half, machine
from inference.stand_in.driver import device_memory

__version__ = "10.3.0"
MAX_OPSET = 20

BuilderFlag = Enum("BuilderFlag", "FP16")
DataType = Enum("DataType", {"FLOAT": onnx.TensorProto.FLOAT, "INT64": onnx.TensorProto.INT64})
MemoryPoolType = Enum("MemoryPoolType", "WORKSPACE")
TensorIOMode = Enum("TensorIOMode", "INPUT OUTPUT")


class Dims(tuple):
    pass


class ITimingCache:
    def __init__(self, blob):
        self._blob = blob

    def serialize(self):
        return memoryview(machine.gpu.encode())


class ILogger:
    Severity = IntEnum("Severity", "INTERNAL_ERROR ERROR WARNING INFO VERBOSE", start=0)

    def __init__(self):
        self._initialised = True


class IProgressMonitor:
    def __init__(self):
        self._initialised = True


def _refuses(logger, call, reason=None):
    """Whether the call fails. TensorRT gives the reason only to the logger."""
    if machine.fails(call) or reason:
        logger.log(ILogger.Severity.ERROR, f"{call}: {reason or 'as the test asked'}")
        return True
    return False


def _construct(logger, call):
    machine.require(getattr(logger, "_initialised", False), "ILogger.__init__ was not called")
    if _refuses(logger, call):
        raise TypeError("pybind11::init(): factory function returned nullptr")
    return logger


def _shape(value):
    return [dim.dim_value or -1 for dim in value.type.tensor_type.shape.dim]


class Builder:
    def __init__(self, logger):
        self._logger = _construct(logger, "Builder")

    def create_network(self, flags=0):
        machine.require(flags == 0, "the FP16 flag needs a weakly typed network")
        return None if _refuses(self._logger, "create_network") else INetworkDefinition()

    def create_builder_config(self):
        return IBuilderConfig(self._logger)

    def create_optimization_profile(self):
        return IOptimizationProfile()

    def build_serialized_network(self, network, config):
        source = network.get_input(0)
        (shapes,) = (profile.shapes[source.name] for profile in config._profiles)
        fits = all(fixed in (-1, size) for shape in shapes for fixed, size in zip(source.shape, shape, strict=True))
        if _refuses(self._logger, "build_serialized_network", None if fits else "the profile does not fit the input"):
            return None
        machine.builds.append(SimpleNamespace(shapes=shapes, workspace=config._workspace, timings=config._timings))
        self._logger.log(ILogger.Severity.VERBOSE, "timing tactics")
        monitor = config.progress_monitor
        machine.require(getattr(monitor, "_initialised", False), "IProgressMonitor.__init__ was not called")
        monitor.phase_start("Building engine", None, machine.build_steps)
        for step in range(machine.build_steps):
            machine.during_build()
            if not monitor.step_complete("Building engine", step):
                return None
        monitor.phase_finish("Building engine")
        header = {"for": [__version__, machine.gpu], "shapes": shapes, "half": config._half}
        return memoryview(json.dumps(header).encode() + b"\n" + network._model.SerializeToString())


class INetworkDefinition:
    def get_input(self, index):
        value = self._model.graph.input[index]
        return SimpleNamespace(name=value.name, shape=_shape(value))


class OnnxParser:
    def __init__(self, network, logger):
        self._network, self._errors = network, []

    @property
    def num_errors(self):
        return len(self._errors)

    def get_error(self, index):
        return self._errors[index]

    def parse(self, model):
        try:
            self._network._model = parsed = onnx.load_from_string(model)
            self._errors = [
                f"UNSUPPORTED_NODE: opset {o.version}" for o in parsed.opset_import if o.version > MAX_OPSET
            ]
        except DecodeError:
            self._errors = ["MODEL_DESERIALIZE_FAILED: Failed to parse the ONNX model."]
        return not self._errors


class IOptimizationProfile:
    def set_shape(self, input, min, opt, max):
        self.shapes = {input: [list(min), list(opt), list(max)]}


class IBuilderConfig:
    __slots__ = ("_half", "_logger", "_profiles", "_timings", "_workspace", "progress_monitor")

    def __init__(self, logger):
        self._logger, self._profiles, self._half = logger, [], False
        self._workspace = self._timings = self.progress_monitor = None

    def set_flag(self, flag):
        self._half = flag is BuilderFlag.FP16

    def set_memory_pool_limit(self, pool, pool_size):
        self._workspace = {MemoryPoolType.WORKSPACE: pool_size}[pool]

    def add_optimization_profile(self, profile):
        ordered = all(0 <= a <= b <= c for shapes in profile.shapes.values() for a, b, c in zip(*shapes, strict=True))
        if _refuses(self._logger, "add_optimization_profile", None if ordered else "min <= opt <= max is not met"):
            return -1
        self._profiles.append(profile)
        return len(self._profiles) - 1

    def create_timing_cache(self, serialized_timing_cache):
        return None if machine.fails("create_timing_cache") else ITimingCache(bytes(serialized_timing_cache))

    def set_timing_cache(self, cache, ignore_mismatch):
        machine.require(not ignore_mismatch, "timings from another GPU would be accepted")
        if cache._blob and machine.fails("set_timing_cache"):
            return False
        self._timings = cache._blob
        return True


class Runtime(Resource):
    def __init__(self, logger):
        self._logger = _construct(logger, "Runtime")
        super().__init__()

    def deserialize_cuda_engine(self, serialized_engine):
        header, _, model = bytes(serialized_engine).partition(b"\n")
        machine.require(header.startswith(b'{"for"'), "TensorRT may crash on a damaged engine")
        header = json.loads(header)
        reason = None if header["for"] == [__version__, machine.gpu] else "Serialization assertion failed"
        return None if _refuses(self._logger, "deserialize_cuda_engine", reason) else ICudaEngine(self, header, model)


class ICudaEngine(Resource):
    def __init__(self, runtime, header, model):
        super().__init__()
        self._runtime, self._logger, self._shapes = runtime, runtime._logger, header["shapes"]
        self._model, self._session = onnx.load_from_string(model), half.session(model, header["half"])
        self._tensors = {value.name: value for value in (*self._model.graph.output, *self._model.graph.input)}
        self.num_io_tensors = len(self._tensors)

    def get_tensor_name(self, index):
        return list(self._tensors)[index]  # outputs first: no order is promised

    def get_tensor_mode(self, name):
        return TensorIOMode.INPUT if name == self._model.graph.input[0].name else TensorIOMode.OUTPUT

    def get_tensor_dtype(self, name):
        return DataType(self._tensors[name].type.tensor_type.elem_type)

    def create_execution_context(self):
        return None if _refuses(self._logger, "create_execution_context") else IExecutionContext(self)


class IExecutionContext(Resource):
    def __init__(self, engine):
        super().__init__()
        self._engine, self._logger, self._addresses, self._shape = engine, engine._logger, {}, None
        self._input, self._output = engine._model.graph.input[0].name, engine._model.graph.output[0].name

    def set_input_shape(self, name, shape):
        machine.require(not any(machine.streams.values()), "the shape changed while work is queued")
        machine.require(all(type(size) is int for size in shape), "a shape takes Python ints")
        least, _, most = self._engine._shapes
        fits = name == self._input and all(a <= b <= c for a, b, c in zip(least, shape, most, strict=True))
        if _refuses(self._logger, "set_input_shape", None if fits else "does not satisfy any optimization profiles"):
            return False
        self._shape = tuple(shape)
        return True

    def get_tensor_shape(self, name):
        if _refuses(self._logger, "get_tensor_shape"):
            return _InvalidDims()
        model = onnx.ModelProto.FromString(self._engine._model.SerializeToString())
        for dim, size in zip(model.graph.input[0].type.tensor_type.shape.dim, self._shape, strict=True):
            dim.dim_value = size
        del model.graph.value_info[:]
        model.graph.output[0].type.tensor_type.ClearField("shape")
        graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
        return Dims(_shape({value.name: value for value in (*graph.input, *graph.output)}[name]))

    def set_tensor_address(self, name, memory):
        machine.require(type(memory) is int and memory % 256 == 0, "an address is an int, aligned to 256 bytes")
        if _refuses(self._logger, "set_tensor_address", None if name in self._engine._tensors else "unknown name"):
            return False
        self._addresses[name] = memory
        return True

    def execute_async_v3(self, stream_handle):
        machine.require(stream_handle in machine.streams, "not the handle of a stream")
        ready = self._shape and len(self._addresses) == 2
        if _refuses(self._logger, "execute_async_v3", None if ready else "a shape or an address is not set"):
            return False
        session, shape, name = self._engine._session, self._shape, self._input
        source, result = self._addresses[self._input], self._addresses[self._output]

        def compute():
            batch = device_memory(source).read(4 * math.prod(shape)).reshape(shape)
            device_memory(result).write(np.float32(machine.distort(session.run(None, {name: batch})[0])))

        machine.streams[stream_handle].append(compute)
        return True


class _InvalidDims:
    def __len__(self):
        return -1
