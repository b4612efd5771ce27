"""Puts the stand-in, or another TensorRT, in the place of the real libraries."""

import gc
import sys
from contextlib import contextmanager

import pytest

from inference import stand_in
from ir_perception.bundle import Bundle, shipped
from ir_perception.inference import tensor_rt

SHIPPED_NETWORKS = [
    pytest.param(bundle.folder, spec, id=f"{bundle.folder.name}/{spec.file}")
    for bundle in map(Bundle.open, shipped())
    for spec in bundle.manifest.networks()
]


@contextmanager
def importing(modules):
    """Inside, our TensorRT modules are imported afresh, against the given libraries."""

    def forget():
        for name in [name for name in sys.modules if name.startswith(f"{tensor_rt.__name__}.")]:
            if not name.endswith((".cache", ".profile")):
                del sys.modules[name]
                vars(tensor_rt).pop(name.rpartition(".")[2], None)

    with pytest.MonkeyPatch.context() as patch:
        for name, module in modules.items():
            patch.setitem(sys.modules, name, module)
        forget()
        try:
            yield
        finally:
            forget()


@pytest.fixture
def engine_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "ir_perception" / "engines"


@pytest.fixture
def gpu(engine_cache, monkeypatch):
    """The stand-in's machine. The test fails if it breaks a rule, or leaves anything on the GPU."""
    from inference.stand_in import driver, tensorrt

    machine = stand_in.machine
    machine.reset()
    with importing({"tensorrt": tensorrt, "pycuda": stand_in, "pycuda.driver": driver}):
        yield machine
        monkeypatch.undo()  # now, or a test's own patches would later put the stand-in back
    if +machine.alive:
        gc.collect()
    assert not machine.violations, machine.violations
    assert not +machine.alive, +machine.alive
    assert not any(machine.stacks.values()), "a context is still pushed, on which pycuda aborts"
