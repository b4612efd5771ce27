"""A strict stand-in for TensorRT 10.3 and pycuda that computes with ONNX Runtime. It is not a GPU.

It follows `python/src/infer/pyCore.cpp` and `include/NvInfer*.h` of TensorRT v10.3.0, and `src/cpp/cuda.hpp` and
`src/wrapper/wrap_cudadrv.cpp` of pycuda. What those refuse, it refuses in the same way. What would crash, leak or read
stale memory there is a violation here, and fails the test.
"""

import threading
from collections import Counter


class Machine:
    """What the stand-in has seen, and the faults that a test wants from it."""

    def __init__(self):
        self.reset()

    def reset(self):
        self.gpu = "Stand-in"
        self.failing = set()  # names of calls that fail as the real ones do
        self.distort = lambda output: output  # applied to each engine's result
        self.during_build = lambda: None  # called at each step of a build
        self.build_steps = 3
        self.calls = Counter()
        self.alive = Counter()  # GPU resources by kind
        self.violations = []
        self.memory = {}  # address -> device allocation
        self.streams = {}  # handle -> queued work
        self.stacks = {}  # thread -> pushed contexts
        self.builds = []

    @property
    def stack(self):
        return self.stacks.setdefault(threading.get_ident(), [])

    def require(self, condition, message):
        """Also records the violation, because the code under test or a destructor could swallow the exception."""
        if not condition:
            self.violations.append(message)
            raise AssertionError(message)

    def fails(self, call):
        """Counts a call that needs the context, and says whether it is to fail."""
        self.require(self.stack, f"{call} on a thread where the context is not current")
        self.calls[call] += 1
        return call in self.failing


machine = Machine()


class Resource:
    """Something on the GPU that its destructor frees, which needs the context."""

    def __init__(self):
        machine.alive[type(self).__name__] += 1
        self._alive = machine.alive

    def __del__(self):
        if getattr(self, "_alive", None) is machine.alive:
            machine.alive[type(self).__name__] -= 1
            if not machine.stack:
                machine.violations.append(f"{type(self).__name__} destroyed while the context is not current")
            if any(machine.streams.values()):
                machine.violations.append(f"{type(self).__name__} destroyed while work is queued")
