"""Which back end a name gives, and what is said about it."""

import logging
import sys
from contextlib import closing

import numpy as np
import pytest

from inference import tiny
from ir_perception.errors import InferenceError
from ir_perception.inference import open_backend, tensor_rt


@pytest.fixture(autouse=True)
def _info(caplog):
    caplog.set_level(logging.INFO, "ir_perception")


def test_auto_takes_tensorrt_where_it_works(gpu, tmp_path, caplog):
    with closing(open_backend("auto")) as backend:
        backend.load(tmp_path, tiny.network(tmp_path))
        assert backend.name == "tensorrt (10.3.0, float16, Stand-in, compute capability 8.7)"
    assert f"Running on {backend.name}, because" in caplog.text


@pytest.mark.parametrize(("jetson", "level"), [(False, logging.INFO), (True, logging.WARNING)])
def test_without_tensorrt_auto_takes_the_cpu_and_warns_only_on_a_jetson(monkeypatch, tmp_path, caplog, jetson, level):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    monkeypatch.setattr(tensor_rt, "JETSON_RELEASE", tmp_path if jetson else tmp_path / "absent")
    assert open_backend("auto").name.startswith("cpu")
    (record,) = caplog.records
    assert record.levelno == level
    assert "because tensorrt is not installed" in record.message.lower()


def no_pycuda(gpu, monkeypatch, folder):
    monkeypatch.setitem(sys.modules, "pycuda", None)
    return "pycuda is not installed; run"


def broken_import(gpu, monkeypatch, folder):
    (folder / "tensorrt.py").write_text("raise ImportError('libnvdla_compiler.so: cannot open shared object file')")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.delitem(sys.modules, "tensorrt")
    return "tensorrt fails to import .libnvdla_compiler"


def no_gpu(gpu, monkeypatch, folder):
    gpu.failing = {"init"}
    return "no usable GPU .cuInit failed"


def too_old(gpu, monkeypatch, folder):
    monkeypatch.setattr("tensorrt.__version__", "8.6.2")
    return "8.6.2 is older than 10.3"


def no_build(gpu, monkeypatch, folder):
    gpu.failing = {"build_serialized_network"}
    return "cannot build an engine"


@pytest.mark.parametrize("fault", [no_pycuda, broken_import, no_gpu, too_old, no_build])
def test_where_tensorrt_does_not_work_it_fails_and_auto_says_why(gpu, monkeypatch, tmp_path, caplog, fault):
    reason, spec = fault(gpu, monkeypatch, tmp_path), tiny.network(tmp_path)
    with pytest.raises(InferenceError, match=reason) as failure, closing(open_backend("tensorrt")) as backend:
        backend.load(tmp_path, spec)
    with closing(open_backend("auto")) as backend:
        np.testing.assert_array_equal(backend.load(tmp_path, spec)(tiny.batch(1)), tiny.answer(tiny.batch(1)))
    assert backend.name.startswith("cpu")
    warning = [record.message for record in caplog.records if record.levelno == logging.WARNING][-1]
    assert warning.endswith(f"on {backend.name}, because {failure.value}")
