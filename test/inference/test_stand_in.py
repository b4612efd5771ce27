"""The stand-in is only worth something if it catches the mistakes that it claims to."""

import importlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from inference import tiny
from inference.stand_in import half


@pytest.fixture
def cuda(gpu):
    cuda = importlib.import_module("pycuda.driver")
    cuda.init()
    cuda.Device(0).retain_primary_context().push()
    yield cuda
    gpu.reset()


def test_a_copy_arrives_only_on_synchronising(cuda):
    stream, device = cuda.Stream(), cuda.mem_alloc(8)
    source, result = cuda.pagelocked_empty(2, np.float32), cuda.pagelocked_empty(2, np.float32)
    source[:] = 7
    cuda.memcpy_htod_async(device, source, stream)
    cuda.memcpy_dtoh_async(result, device, stream)
    assert np.isnan(result).all()
    stream.synchronize()
    assert result.tolist() == [7, 7]


@pytest.mark.parametrize(
    ("size", "dtype", "pinned", "message"),
    [(3, np.float32, True, "past the end"), (2, np.float16, True, "float32"), (2, np.float32, False, "not pinned")],
)
def test_a_wrong_buffer_is_caught(cuda, size, dtype, pinned, message):
    stream, host = cuda.Stream(), (cuda.pagelocked_empty if pinned else np.zeros)(size, dtype)
    with pytest.raises(AssertionError, match=message):
        cuda.memcpy_htod_async(cuda.mem_alloc(8), host, stream)
        stream.synchronize()


def test_a_thread_without_the_context_is_caught(cuda):
    with ThreadPoolExecutor(1) as pool, pytest.raises(AssertionError, match="not current"):
        pool.submit(cuda.mem_alloc, 8).result()


def test_float16_is_really_rounded(tmp_path):
    session = half.session((tmp_path / tiny.network(tmp_path, gain=1.0).file).read_bytes())
    assert session.run(None, {"image": np.full((1, 1, 2, 2), 8195, np.float32)})[0].item() == 8192
