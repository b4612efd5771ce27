"""The TensorRT back end, driven through the stand-in."""

import logging
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from onnx import TensorProto

from inference import tiny
from inference.fixtures import SHIPPED_NETWORKS
from ir_perception.errors import InferenceError
from ir_perception.inference import open_backend, selfcheck


@pytest.fixture
def backend(gpu):
    with closing(open_backend("tensorrt")) as backend:
        yield backend


@pytest.mark.parametrize(("folder", "spec"), SHIPPED_NETWORKS)
def test_shipped_networks_pass_the_self_check_in_float16(backend, folder, spec):
    assert 0 < selfcheck.compare(backend.load(folder, spec), folder, spec) < selfcheck.TOLERANCE / 2


def test_cameras_run_as_one_batch_in_buffers_allocated_at_load(gpu, backend, tmp_path):
    network = backend.load(tmp_path, tiny.network(tmp_path))
    before = gpu.calls.copy()
    batches = [tiny.batch(*shape) for shape in [(3, 512, 640), (1, 64, 96), (2, 576, 704), (3, 768, 768), (1, 32, 32)]]
    results = [network(batch) for batch in batches]
    for batch, result in zip(batches, results, strict=True):  # later runs left the earlier results alone
        np.testing.assert_array_equal(result, tiny.answer(batch))
    made = gpu.calls - before
    assert made["execute_async_v3"] == made["synchronize"] == len(batches)
    assert not made.keys() & {"mem_alloc", "pagelocked_empty", "build_serialized_network"}


def test_networks_share_one_context_and_stream(gpu, backend, tmp_path):
    for side in (None, 32):
        backend.load(tmp_path, tiny.network(tmp_path, side))
    assert (gpu.calls["retain_primary_context"], gpu.calls["Stream"], len(gpu.builds)) == (1, 1, 2)


def test_long_strided_and_float64_batches(backend, tmp_path):
    network = backend.load(tmp_path, tiny.network(tmp_path, side=32, max_batch=8))
    batch = tiny.batch(19, 64, 32).astype(np.float64)[:, :, ::2]
    np.testing.assert_array_equal(network(batch), tiny.answer(batch))


def test_larger_frames_get_one_engine_for_each_class_of_size(gpu, backend, tmp_path):
    network = backend.load(tmp_path, tiny.network(tmp_path))
    for shape in [(3, 1024, 1280), (1, 800, 32), (1, 64, 1536), (2, 32, 2048), (1, 512, 640)]:
        np.testing.assert_array_equal(network(tiny.batch(*shape)), tiny.answer(tiny.batch(*shape)))
    assert [build.shapes[2] for build in gpu.builds] == [[3, 1, 768, 768], [3, 1, 1536, 1536], [1, 1, 3072, 3072]]


def test_loads_runs_and_closes_on_different_threads(backend, tmp_path):
    network = backend.load(tmp_path, tiny.network(tmp_path))
    batches = [tiny.batch(1 + seed % 3, seed=seed) for seed in range(40)]
    with ThreadPoolExecutor(4) as pool:
        for batch, result in zip(batches, pool.map(network, batches), strict=True):
            np.testing.assert_array_equal(result, tiny.answer(batch))
        pool.submit(backend.close).result()
    with pytest.raises(InferenceError, match="has been closed"):
        network(batches[0])


@pytest.mark.parametrize(
    ("distort", "message"),
    [(lambda y: y * np.nan, "NaN"), (lambda y: y * 0, "differs"), (lambda y: y[::-1], "differs")],
    ids=["nan", "no targets", "cameras swapped"],
)
@pytest.mark.parametrize("name", ["tensorrt", "auto"])
def test_a_wrong_engine_is_an_error_and_is_not_cached(gpu, engine_cache, tmp_path, name, distort, message):
    gpu.distort = distort
    with closing(open_backend(name)) as backend, pytest.raises(InferenceError, match=f"self-check: it .*{message}"):
        backend.load(tmp_path, tiny.network(tmp_path))
    assert not list(engine_cache.glob("*.engine"))


def test_float16_overflow_on_one_frame_is_an_error(backend, tmp_path):
    network = backend.load(tmp_path, tiny.network(tmp_path))
    with pytest.raises(InferenceError, match="NaN or infinity on tensorrt"):
        network(np.full((1, 1, 32, 32), 40000.0))
    assert network(np.ones((1, 1, 32, 32))).max() == 2


@pytest.mark.parametrize(
    "call",
    [
        "Stream",
        "Runtime",
        "Builder",
        "create_network",
        "add_optimization_profile",
        "build_serialized_network",
        "deserialize_cuda_engine",
        "create_execution_context",
        "set_input_shape",
        "get_tensor_shape",
        "pagelocked_empty",
        "mem_alloc",
        "set_tensor_address",
    ],
)
def test_each_failure_while_loading_gives_its_reason(gpu, tmp_path, call):
    gpu.failing = {call}
    with (
        pytest.raises(InferenceError, match=f"{call}.* as the test asked"),
        closing(open_backend("tensorrt")) as backend,
    ):
        backend.load(tmp_path, tiny.network(tmp_path))


@pytest.mark.parametrize(
    "call",
    [
        "set_input_shape",
        "get_tensor_shape",
        "memcpy_htod_async",
        "execute_async_v3",
        "memcpy_dtoh_async",
        "synchronize",
    ],
)
def test_each_failure_while_running_gives_its_reason_and_the_next_batch_is_right(gpu, backend, tmp_path, call):
    network = backend.load(tmp_path, tiny.network(tmp_path))
    network(tiny.batch(1))
    gpu.failing = {call}
    with pytest.raises(InferenceError, match=f"{call}.* as the test asked"):
        network(tiny.batch(2))
    gpu.failing = set()
    np.testing.assert_array_equal(network(tiny.batch(1, seed=1)), tiny.answer(tiny.batch(1, seed=1)))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"opset": 21}, r"cannot read tiny\.onnx: .*opset 21"),
        ({"output_type": TensorProto.INT64}, "one float32 output"),
    ],
)
def test_unsuitable_networks_are_refused(backend, tmp_path, settings, message):
    with pytest.raises(InferenceError, match=message):
        backend.load(tmp_path, tiny.network(tmp_path, **settings))


def test_a_build_caps_its_workspace_and_logs_progress(gpu, backend, tmp_path, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "ir_perception")
    monkeypatch.setattr(sys.modules[type(backend).__module__], "REPORT_SECONDS", 0)
    gpu.during_build = lambda: time.sleep(0.15)
    backend.load(tmp_path, tiny.network(tmp_path))
    assert gpu.builds[0].workspace <= 1 << 30
    assert "s: building engine, step" in caplog.text
    assert "within 0.0" in caplog.text


def test_ctrl_c_stops_a_build(gpu, backend, engine_cache, tmp_path):
    interrupted = threading.Event()

    def step():
        if not interrupted.is_set():
            interrupted.set()
            time.sleep(0.3)
            os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.01)

    gpu.build_steps, gpu.during_build = 10**6, step
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    try:
        with pytest.raises(KeyboardInterrupt):
            backend.load(tmp_path, tiny.network(tmp_path))
    finally:
        signal.signal(signal.SIGINT, previous)
    assert not engine_cache.exists()


def test_closing_stops_a_build_on_another_thread(gpu, backend, tmp_path):
    building = threading.Event()
    gpu.build_steps, gpu.during_build = 10**6, lambda: (building.set(), time.sleep(0.01))
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(backend.load, tmp_path, tiny.network(tmp_path))
        assert building.wait(60)
        backend.close()
        with pytest.raises(InferenceError, match="has been closed"):
            loading.result()
