"""Stands in for `pycuda.driver`. Work on a stream happens only when the stream is synchronised."""

import itertools

import numpy as np

from inference.stand_in import Resource, machine

_handles = itertools.count(1 << 32, 1 << 32)


class Error(Exception):
    pass


def _call(name):
    if machine.fails(name):
        raise Error(f"{name} failed: as the test asked")


def init(flags=0):
    if "init" in machine.failing:
        raise Error("cuInit failed: no CUDA-capable device is detected")
    machine.calls["init"] += 1


def get_driver_version():
    return 12060


class Device:
    def __init__(self, ordinal):
        if not machine.calls["init"] or ordinal != 0:
            raise Error("cuDeviceGet failed: initialization error")

    def name(self):
        return machine.gpu

    def compute_capability(self):
        return 8, 7

    def retain_primary_context(self):
        machine.calls["retain_primary_context"] += 1
        return Context()  # which is not yet current


class Context:
    def push(self):
        machine.stack.append(self)

    @staticmethod
    def pop():
        if not machine.stack:
            raise Error("context::pop failed: invalid device context - cannot pop non-current context")
        machine.stack.pop()

    @staticmethod
    def get_current():
        return machine.stack[-1] if machine.stack else None


class Stream(Resource):
    def __init__(self, flags=0):
        _call("Stream")
        super().__init__()
        self.handle = next(_handles)
        machine.streams[self.handle] = []

    def synchronize(self):
        queued, machine.streams[self.handle] = machine.streams[self.handle], []
        _call("synchronize")
        for work in queued:
            work()


class _Memory:
    def allocate(self):
        self.valid = True
        machine.alive[type(self).__name__] += 1

    def free(self):
        _call("free")
        if not self.valid:
            raise Error("free failed: invalid resource handle")
        machine.require(not any(machine.streams.values()), "memory freed while work is queued")
        self.valid = False
        machine.alive[type(self).__name__] -= 1


class DeviceAllocation(_Memory):
    def __init__(self, size):
        self.allocate()
        self.address, self.bytes = next(_handles), np.empty(size, np.uint8)
        self.written = 0  # bytes, by the last writer
        machine.memory[self.address] = self

    def __int__(self):
        return self.address

    def write(self, array):
        machine.require(array.nbytes <= self.bytes.size, "write past the end of device memory")
        self.bytes[: array.nbytes] = np.frombuffer(array.tobytes(), np.uint8)
        self.written = array.nbytes

    def read(self, size):
        machine.require(size == self.written, f"read of {size} bytes of device memory that holds {self.written}")
        return self.bytes[:size].view(np.float32)


class PagelockedHostAllocation(_Memory, bytearray):
    pass


def device_memory(address):
    allocation = machine.memory.get(int(address))
    machine.require(allocation is not None and allocation.valid, "not the address of live device memory")
    return allocation


def mem_alloc(size):
    _call("mem_alloc")
    machine.require(type(size) is int and size > 0, "mem_alloc takes a positive Python int")
    return DeviceAllocation(size)


def pagelocked_empty(shape, dtype):
    _call("pagelocked_empty")
    machine.require(type(shape) is int, "pagelocked_empty takes Python ints")
    memory = PagelockedHostAllocation(shape * np.dtype(dtype).itemsize)
    memory.allocate()
    return np.ndarray(shape, dtype, buffer=memory)


def _queue(name, host, stream):
    _call(name)
    machine.require(isinstance(stream, Stream), "a copy on the default stream")
    machine.require(host.flags.c_contiguous and host.dtype == np.float32, "a copy of other than contiguous float32")
    while isinstance(host, np.ndarray):
        host = host.base
    machine.require(
        isinstance(host, PagelockedHostAllocation) and host.valid, "a copy through memory that is not pinned"
    )
    return machine.streams[stream.handle]


def memcpy_htod_async(dest, src, stream=None):
    queued = src.tobytes()

    def copy():
        machine.require(src.tobytes() == queued, "host memory changed before its copy had ended")
        device_memory(dest).write(src)

    _queue("memcpy_htod_async", src, stream).append(copy)


def memcpy_dtoh_async(dest, src, stream=None):
    def copy():
        dest[...] = device_memory(src).read(dest.nbytes).reshape(dest.shape)

    _queue("memcpy_dtoh_async", dest, stream).append(copy)
    dest[...] = np.nan  # what a read before synchronising gets
