"""Builds a float16 engine with float32 input and output from ONNX, on TensorRT 10.3 to 11."""

import threading

import tensorrt as trt

from ir_perception.inference.base import UnavailableError
from ir_perception.inference.tensor_rt.cache import Entry
from ir_perception.inference.tensor_rt.messages import LOGGER
from ir_perception.inference.tensor_rt.profile import Profile

WORKSPACE_BYTES = 512 << 20  # the default is all GPU memory, which on a Jetson is all memory


class Progress(trt.IProgressMonitor):
    """Where a build stands, for another thread to read. Setting `stop` ends the build at its next step."""

    def __init__(self, stop: threading.Event) -> None:
        trt.IProgressMonitor.__init__(self)
        self.text = "reading the network"
        self._stop = stop
        self._steps: dict[str, int] = {}

    def phase_start(self, phase_name: str, parent_phase: str | None, num_steps: int) -> None:
        self._steps[phase_name] = num_steps

    def step_complete(self, phase_name: str, step: int) -> bool:
        self.text = f"{phase_name.lower()}, step {step + 1} of {self._steps.get(phase_name)}"
        return not self._stop.is_set()

    def phase_finish(self, phase_name: str) -> None:
        self._steps.pop(phase_name, None)


def build(name: str, model: bytes, profile: Profile, timings: Entry, progress: Progress) -> bytes:
    """The serialised engine for an ONNX model. `timings` carries kernel timings from one build to the next."""
    try:
        builder = trt.Builder(LOGGER)
    except TypeError as error:  # how the bindings report a null pointer from a constructor
        raise _failure(name, "start its builder") from error
    network, config = builder.create_network(0), builder.create_builder_config()
    shapes = builder.create_optimization_profile()
    if network is None or config is None or shapes is None:
        raise _failure(name, "start its builder")
    if hasattr(trt.BuilderFlag, "FP16"):
        config.set_flag(trt.BuilderFlag.FP16)
    else:  # from TensorRT 11, the types in the file decide
        model = to_float16(model)

    parser = trt.OnnxParser(network, LOGGER)
    if not parser.parse(model):
        errors = "; ".join(" ".join(str(parser.get_error(index)).split()) for index in range(parser.num_errors))
        raise UnavailableError(f"TensorRT {trt.__version__} cannot read {name}: {errors}")
    shapes.set_shape(
        network.get_input(0).name, *(trt.Dims(list(shape)) for shape in (profile.least, profile.usual, profile.most))
    )
    if config.add_optimization_profile(shapes) < 0:
        raise _failure(name, f"take inputs up to {profile}")
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, WORKSPACE_BYTES)
    config.progress_monitor = progress
    timing_cache = _attach(config, timings.read() or b"") or _attach(config, b"")

    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise _failure(name, "build an engine")
    if timing_cache is not None and (measured := timing_cache.serialize()) is not None:
        timings.write(bytes(measured))
    return bytes(plan)


def to_float16(model: bytes) -> bytes:
    """The ONNX model with float16 weights and arithmetic between its float32 input and output."""
    try:
        import onnx
    except ImportError as error:
        raise UnavailableError(f"TensorRT {trt.__version__} needs onnx for float16; run `pip install onnx`") from error
    from onnxruntime.transformers.float16 import convert_float_to_float16

    return convert_float_to_float16(onnx.load_from_string(model), keep_io_types=True).SerializeToString()


def _attach(config: trt.IBuilderConfig, saved: bytes) -> trt.ITimingCache | None:
    cache = config.create_timing_cache(saved)
    return cache if cache is not None and config.set_timing_cache(cache, ignore_mismatch=False) else None


def _failure(name: str, action: str) -> UnavailableError:
    return UnavailableError(f"TensorRT {trt.__version__} cannot {action} for {name}: {LOGGER.take_errors()}")
