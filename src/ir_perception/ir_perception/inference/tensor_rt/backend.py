"""The TensorRT back end: finds or builds each engine, checks it, and runs it."""

import atexit
import hashlib
import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

import tensorrt as trt

from ir_perception.arrays import Array
from ir_perception.errors import InferenceError, InputError
from ir_perception.inference import selfcheck
from ir_perception.inference.base import Backend, Network, NetworkSpec, UnavailableError
from ir_perception.inference.tensor_rt.builder import Progress, build
from ir_perception.inference.tensor_rt.cache import Entry
from ir_perception.inference.tensor_rt.cuda import Gpu
from ir_perception.inference.tensor_rt.engine import Engine
from ir_perception.inference.tensor_rt.messages import LOGGER
from ir_perception.inference.tensor_rt.profile import Profile

OLDEST = (10, 3)
REPORT_SECONDS = 10.0
log = logging.getLogger(__name__)


class TensorRtBackend(Backend):
    """`load` readies the engine for the usual frames; one for larger frames is readied when the first arrives."""

    def __init__(self) -> None:
        if tuple(map(int, trt.__version__.split(".")[:2])) < OLDEST:
            raise UnavailableError(f"TensorRT {trt.__version__} is older than 10.3; upgrade to JetPack 6.1 or later")
        self._gpu = Gpu()
        self.name = f"tensorrt ({trt.__version__}, float16, {self._gpu.name})"
        self.files: dict[Path, bool] = {}  # the cache file of each engine in use, and whether it is saved
        self._machine = {"TensorRT": trt.__version__, "CUDA": self._gpu.cuda_version, "GPU": self._gpu.name}
        self._engines: dict[tuple[Path, Profile], Engine] = {}
        self._lock, self._closing, self._closed = threading.Lock(), threading.Event(), False
        self._runtime: trt.Runtime | None = None
        try:
            with self._gpu.current():
                self._runtime = trt.Runtime(LOGGER)
        except TypeError as error:  # how the bindings report a null pointer from a constructor
            self.close()
            raise UnavailableError(f"TensorRT {trt.__version__} cannot start: {LOGGER.take_errors()}") from error
        atexit.register(self.close)

    def close(self) -> None:
        """Any thread may call it. It stops a build, waits for a running batch, and frees the GPU's memory."""
        self._closing.set()
        with self._lock:
            if self._closed:
                return
            self._closed = True
            atexit.unregister(self.close)
            with self._gpu.current():
                while self._engines:
                    self._engines.popitem()[1].close()
                self._runtime = None
            self._gpu.close()

    def prepare(self, path: Path, spec: NetworkSpec, longest_side: int = 0) -> None:
        """Readies the network's engine for frames up to that many pixels a side."""
        with self._turn():
            self._engine(path, spec, Profile.holding(spec, longest_side))

    def _load(self, path: Path, spec: NetworkSpec) -> Network:
        self.prepare(path, spec)

        def run(batch: Array) -> Array:
            with self._turn():
                return self._engine(path, spec, Profile.holding(spec, max(batch.shape[2:])))(batch)

        return run

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock:
            self._require_open()
            with self._gpu.current():
                yield

    def _require_open(self) -> None:
        if self._closing.is_set():
            raise InferenceError("the TensorRT back end has been closed")

    def _engine(self, path: Path, spec: NetworkSpec, profile: Profile) -> Engine:
        if (path, profile) not in self._engines:
            self._engines[path, profile] = self._cached_or_new(path, spec, profile)
        return self._engines[path, profile]

    def _cached_or_new(self, path: Path, spec: NetworkSpec, profile: Profile) -> Engine:
        assert self._runtime is not None
        try:
            model = path.read_bytes()
        except OSError as error:
            raise InputError(
                f"{path}: {error.strerror}; restore it, then run `ir-training engines {path.parent}`"
            ) from error
        key = {"model": hashlib.sha256(model).hexdigest(), **self._machine, "precision": "float16"}
        entry = Entry(f"{path.stem}-{profile}", ".engine", {**key, "profile": repr(profile)})
        if (plan := entry.read()) is None:
            reason = entry.why_missing()
        else:
            try:
                engine = Engine(path.name, plan, profile, self._runtime, self._gpu)
                self.files[entry.path] = True
                return engine
            except UnavailableError as error:
                reason = f"the cached one was refused ({error})"

        title = f"the TensorRT engine for {path.name} up to {profile}"
        log.info("Building %s, because %s. This can take minutes.", title, reason)
        plan = self._build(title, path.name, model, profile)
        engine = Engine(path.name, plan, profile, self._runtime, self._gpu)
        try:
            difference = selfcheck.compare(engine, path.parent, spec, (profile.usual[2], profile.usual[3]))
        except BaseException:
            engine.close()
            raise
        log.info("Built %s. It is within %.2f%% of the CPU's result.", title, 100 * difference)
        self.files[entry.path] = entry.write(plan)
        return engine

    def _build(self, title: str, name: str, model: bytes, profile: Profile) -> bytes:
        """Builds on another thread. On this one, Ctrl-C would be raised in a callback, and TensorRT would drop it."""
        stop, start = threading.Event(), time.monotonic()
        progress = Progress(stop)

        def work() -> bytes:
            with self._gpu.current():
                return build(name, model, profile, Entry("timings", ".cache", self._machine), progress)

        with ThreadPoolExecutor(1, "tensorrt-build") as pool:
            try:
                future, reported = pool.submit(work), start
                while not wait([future], timeout=0.1).done:
                    self._require_open()
                    if (now := time.monotonic()) - reported >= REPORT_SECONDS:
                        log.info("Building %s for %.0f s: %s", title, now - start, progress.text)
                        reported = now
            finally:
                stop.set()
        return future.result()
