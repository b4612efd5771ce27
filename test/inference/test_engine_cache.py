"""When an engine is reused, and when it is built again."""

import logging
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference import tiny
from ir_perception.errors import InputError
from ir_perception.inference import NetworkSpec, open_backend
from ir_perception.inference.tensor_rt.profile import MAX_PIXELS, Profile


@pytest.fixture
def start(gpu, tmp_path, caplog):
    """Starts the back end, checks a result, and returns what it logged."""
    caplog.set_level(logging.INFO, "ir_perception")

    def start(gain=2.0, side=32):
        caplog.clear()
        with closing(open_backend("tensorrt")) as backend:
            network = backend.load(tmp_path, tiny.network(tmp_path, side, gain))
            np.testing.assert_array_equal(network(tiny.batch(2)), tiny.answer(tiny.batch(2), gain))
        return caplog.text

    return start


def test_the_second_start_builds_nothing(gpu, start, engine_cache):
    assert "because none is cached" in start()
    assert "Building" not in start()
    assert len(gpu.builds) == 1
    assert sorted(path.suffix for path in engine_cache.iterdir()) == [".cache", ".engine"]


def test_another_model_tensorrt_or_gpu_is_named_and_built_for(gpu, start, monkeypatch):
    start()
    assert "is for another model" in start(gain=3.0)
    monkeypatch.setattr("tensorrt.__version__", "10.16.2.10")
    assert "is for another TensorRT (10.3.0)" in start(gain=3.0)
    gpu.gpu = "Other"
    assert "is for another GPU (Stand-in" in start(gain=3.0)
    assert len(gpu.builds) == 4


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: np.random.default_rng(0).bytes(len(data))],
    ids=["empty", "cut short", "random"],
)
def test_a_damaged_cache_is_rebuilt(start, engine_cache, damage):
    start()
    for path in engine_cache.iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert "the cached one is damaged" in start()
    assert "Building" not in start()


def test_an_engine_that_tensorrt_refuses_is_rebuilt(gpu, start):
    start()
    gpu.failing, gpu.during_build = {"deserialize_cuda_engine"}, lambda: gpu.failing.clear()
    assert "the cached one was refused (TensorRT cannot load the engine" in start()


def test_timings_carry_over_unless_tensorrt_refuses_them(gpu, start):
    start(1.0), start(2.0)
    gpu.failing = {"set_timing_cache"}
    start(3.0)
    gpu.failing = {"create_timing_cache"}
    start(4.0)
    assert [build.timings for build in gpu.builds] == [b"", b"Stand-in", b"", None]


def test_a_cache_that_cannot_be_written_only_warns(start, tmp_path):
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert "set XDG_CACHE_HOME" in start()


def test_without_the_onnx_file_the_error_gives_the_command(gpu, tmp_path):
    with closing(open_backend("tensorrt")) as backend, pytest.raises(InputError, match="`ir-training engines "):
        backend.load(tmp_path, NetworkSpec("gone.onnx", "", 1, None, 3))


@given(st.integers(32, 8192), st.integers(1, 64))
def test_a_profile_holds_its_frames_within_the_memory_limit(side, max_batch):
    profile = Profile.holding(NetworkSpec("", "", 1, None, max_batch), side)
    assert all(a <= b <= c for a, b, c in zip(profile.least, profile.usual, profile.most, strict=True))
    assert profile.most[2] == profile.most[3] >= side
    assert profile.most[0] <= max_batch
    assert profile.most[0] == 1 or np.prod(profile.most) <= MAX_PIXELS
    assert all(size % 128 == 0 for size in (*profile.usual[2:], *profile.most[2:]))
