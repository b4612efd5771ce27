import os
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference import tiny
from inference.fixtures import SHIPPED_NETWORKS
from ir_perception.bundle import Bundle
from ir_perception.errors import InferenceError, InputError
from ir_perception.inference import NetworkSpec, open_backend, selfcheck


@pytest.fixture(scope="module", params=["cpu", "onnxruntime"])
def backend(request):
    with closing(open_backend(request.param, threads=2)) as backend:
        yield backend


@pytest.fixture(scope="module")
def doublers(backend, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    return {side: backend.load(folder, tiny.network(folder, side)) for side in (32, None)}


@pytest.fixture
def int8_backend():
    pytest.importorskip("ir_perception.inference.open_vino", reason="needs OpenVINO")
    with closing(open_backend("cpu")) as backend:
        if not backend._has_int8:
            pytest.skip("needs a CPU with VNNI")
        yield backend


@given(st.lists(st.tuples(st.integers(1, 8), st.integers(1, 4), st.integers(1, 3)), min_size=1, max_size=4))
def test_any_run_of_shapes_is_right_and_leaves_earlier_arrays_alone(doublers, shapes):
    calls = [(None, (count, 32 * rows, 32 * columns)) for count, rows, columns in shapes]
    calls += [(32, (count, 32, 32)) for count, _, _ in shapes]
    batches = [tiny.batch(*shape, seed=seed) for seed, (_, shape) in enumerate(calls)]
    results = [doublers[side](batch) for (side, _), batch in zip(calls, batches, strict=True)]
    for seed, (_, shape) in enumerate(calls):
        np.testing.assert_array_equal(batches[seed], tiny.batch(*shape, seed=seed))
        np.testing.assert_allclose(results[seed], tiny.answer(batches[seed]))


@pytest.mark.parametrize(("folder", "spec"), SHIPPED_NETWORKS)
def test_a_result_is_right_and_does_not_depend_on_the_rest_of_its_batch(backend, folder, spec):
    network = backend.load(folder, spec)
    batch = selfcheck.scene(5, spec.channels, spec.side or 256, spec.side or 384)
    np.testing.assert_array_equal(network(batch), np.concatenate([network(item[None]) for item in batch]))
    assert selfcheck.compare(network, folder, spec) < selfcheck.TOLERANCE


def test_a_result_does_not_depend_on_the_sizes_that_came_before(backend):
    bundle = Bundle.open("fast")
    spec = bundle.manifest.segmenter.scout
    fresh, used = backend.load(bundle.folder, spec), backend.load(bundle.folder, spec)
    for width in range(32, 192, 32):
        used(np.zeros((1, spec.channels, 32, width)))
    batch = selfcheck.scene(1, spec.channels, 256, 320)
    np.testing.assert_allclose(used(batch), fresh(batch), atol=1e-4)


def test_the_scout_runs_in_int8_only_while_it_stays_close(int8_backend, monkeypatch):
    bundle = Bundle.open("fast")
    spec = bundle.manifest.segmenter.scout
    with monkeypatch.context() as patch:
        patch.setattr("ir_perception.inference.open_vino.INT8_TOLERANCE", 1e-4)
        in_float = int8_backend.load(bundle.folder, spec)
    assert "int8" not in int8_backend.name
    in_int8 = int8_backend.load(bundle.folder, spec)
    assert "int8" in int8_backend.name
    assert selfcheck.compare(in_float, bundle.folder, spec) < selfcheck.compare(in_int8, bundle.folder, spec)


def test_a_network_that_draws_masks_stays_in_float(int8_backend, tmp_path):
    int8_backend.load(tmp_path, tiny.network(tmp_path, stride=1))
    assert "int8" not in int8_backend.name


def test_nan_is_an_error(backend, tmp_path):
    with pytest.raises(InferenceError, match=r"tiny\.onnx gave NaN"):
        backend.load(tmp_path, tiny.network(tmp_path, gain=np.nan))(tiny.batch(1))


def test_a_file_that_is_not_onnx_is_named(backend, tmp_path):
    (tmp_path / "net.onnx").write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(InputError, match=r"^[^\n]*net\.onnx: [^\n]*cannot read it[^\n]*$"):
        backend.load(tmp_path, NetworkSpec("net.onnx", "", 1, 32, 1))


@pytest.mark.parametrize(("folder", "spec"), SHIPPED_NETWORKS)
def test_the_self_check_notices_a_network_that_is_blind_or_mixes_up_its_batch(folder, spec):
    network = open_backend("onnxruntime").load(folder, spec)
    for wrong in (lambda batch: network(batch.clip(-0.5, 0.5)), lambda batch: network(batch[::-1])):
        with pytest.raises(InferenceError, match="differs"):
            selfcheck.compare(wrong, folder, spec)
    with pytest.raises(InferenceError, match="gave the shape"):
        selfcheck.compare(lambda batch: network(batch[:1]), folder, spec)


USES_BOTH_RUNTIMES = """
import os, signal, sys, time
import numpy, psutil

def watch(event, args):
    if event.startswith("socket.") or event in ("os.fork", "subprocess.Popen", "urllib.Request"):
        print("reporting:", event, flush=True)
        os._exit(1)
    if event == "import" and args[0] == "onnxruntime":
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"

from ir_perception.bundle import Bundle
from ir_perception.inference import open_backend
sys.addaudithook(watch)
bundle = Bundle.open("fast")
backends = [open_backend(name) for name in ("cpu", "cpu", "onnxruntime")]
backends[-1].load(bundle.folder, bundle.manifest.segmenter.scout)(numpy.zeros((1, 1, 32, 32)))
assert not sys.modules.get("openvino_telemetry")
assert not psutil.Process().net_connections()
while backends:
    backends.pop(0).close()
signal.signal(signal.SIGINT, lambda *_: print("interrupted"))
signal.raise_signal(signal.SIGINT)
"""


def test_no_runtime_reports_usage_and_ctrl_c_works_after_closing_them(tmp_path):
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH") if name in os.environ}
    environment = {**kept, "HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", USES_BOTH_RUNTIMES], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "interrupted\n"), done.stderr
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size]  # no identifier
