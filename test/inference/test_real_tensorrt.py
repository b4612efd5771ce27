"""Our code against NVIDIA's own: the parser and builder, the types, and a GPU where there is one."""

import importlib.metadata
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import onnx
import pytest

from inference import tiny
from inference.fixtures import SHIPPED_NETWORKS, importing
from inference.stand_in import half
from ir_perception.inference import open_backend, selfcheck, tensor_rt
from ir_perception.inference.base import UnavailableError
from ir_perception.inference.tensor_rt.cache import Entry
from ir_perception.inference.tensor_rt.profile import Profile

pytestmark = pytest.mark.filterwarnings("ignore:.*Timing cache operations are no-ops", "ignore:the float32 number")


@pytest.fixture(scope="module")
def builder():
    """Our builder on TensorRT for RTX, which builds without a GPU and is strongly typed like TensorRT 11."""
    rtx = pytest.importorskip("tensorrt_rtx", reason="needs tools/requirements-tensorrt.txt (x86 only)")
    with importing({"tensorrt": rtx}):
        module = importlib.import_module("ir_perception.inference.tensor_rt.builder")
    return module


def build(builder, model, profile, stop=None):
    progress = builder.Progress(stop or threading.Event())
    return builder.build("network.onnx", model, profile, Entry("timings", ".cache", {}), progress), progress


@pytest.mark.parametrize(("folder", "spec"), SHIPPED_NETWORKS)
def test_the_real_builder_builds_each_shipped_network(builder, engine_cache, folder, spec):
    for profile in {Profile.holding(spec, side) for side in (640, 1280, 4096)}:
        plan, progress = build(builder, (folder / spec.file).read_bytes(), profile)
        assert len(plan) > (folder / spec.file).stat().st_size / 4
        assert "step" in progress.text


@pytest.mark.parametrize(("folder", "spec"), SHIPPED_NETWORKS)
def test_the_float16_graph_for_tensorrt_11_keeps_the_answer(builder, folder, spec):
    model = builder.to_float16((folder / spec.file).read_bytes())
    graph = onnx.load_from_string(model).graph
    assert max(graph.initializer, key=lambda weights: np.prod(weights.dims)).data_type == onnx.TensorProto.FLOAT16
    session = half.session(model, half=False)
    assert selfcheck.compare(lambda batch: session.run(None, {graph.input[0].name: batch})[0], folder, spec) > 0


def test_float16_without_onnx_names_the_fix(builder, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(UnavailableError, match="pip install onnx"):
        builder.to_float16(b"")


def test_the_real_parser_and_builder_give_their_reasons(builder, engine_cache, tmp_path):
    spec = tiny.network(tmp_path, side=32)
    model = onnx.load(tmp_path / spec.file)
    with pytest.raises(UnavailableError, match=r"cannot build an engine for network\.onnx: .*profile"):
        build(builder, model.SerializeToString(), Profile(*[(1, 1, 64, 64)] * 3))
    model.graph.node[0].op_type = "Unheard"
    with pytest.raises(UnavailableError, match=r"cannot read network\.onnx: .*Unheard"):
        build(builder, model.SerializeToString(), Profile.holding(spec))


def test_the_real_builder_stops_when_asked(builder, engine_cache, tmp_path):
    spec, stop = tiny.network(tmp_path), threading.Event()
    stop.set()
    with pytest.raises(UnavailableError, match="cannot build"):
        build(builder, (tmp_path / spec.file).read_bytes(), Profile.holding(spec), stop)


def test_the_back_end_fits_tensorrts_types(tmp_path):
    """tensorrt-stubs has syntax errors (parameters named `in`, misplaced defaults), so mypy gets a mended copy."""
    try:
        stubs = importlib.metadata.distribution("tensorrt-stubs")
    except importlib.metadata.PackageNotFoundError:
        pytest.skip("needs tools/requirements-tensorrt.txt")
    for file in (file for file in stubs.files if file.suffix == ".pyi"):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        text = re.sub(r"\bin: ", "in_: ", file.read_text("utf-8"))
        text = re.sub(r"(?m)^(    def \w+\(.* = .*, \w+: [\w.]+)(\) -> )", r"\1 = ...\2", text)
        (tmp_path / file).write_text("# mypy: ignore-errors\n" + text, "utf-8")
    (tmp_path / "canary.py").write_text("import tensorrt\ntensorrt.IExecutionContext.execute_async_v2\n")
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\nstrict = True\nwarn_return_any = False\nimplicit_reexport = True\nfollow_imports = silent\n"
        "[mypy-pycuda.*,onnx.*,onnxruntime.*,openvino.*,yaml.*]\n"
        "ignore_missing_imports = True\nfollow_imports = skip\nfollow_imports_for_stubs = True\n"
    )
    package = Path(tensor_rt.__file__).parent
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--no-error-summary", "canary.py", package],
        cwd=tmp_path,
        env={**os.environ, "MYPYPATH": f"{tmp_path}:{package.parents[2]}"},
        capture_output=True,
        text=True,
    )
    assert [line.partition(":")[0] for line in done.stdout.splitlines()] == ["canary.py"], done.stdout + done.stderr


@pytest.mark.parametrize(("folder", "spec"), SHIPPED_NETWORKS)
def test_on_a_gpu_each_shipped_network_is_right_when_new_and_when_cached(engine_cache, folder, spec):
    for _ in range(2):
        try:
            backend = open_backend("tensorrt")
        except UnavailableError as error:
            pytest.skip(f"needs an NVIDIA GPU: {str(error).partition(';')[0]}")
        with closing(backend), ThreadPoolExecutor(1) as worker:
            assert "Stand-in" not in backend.name
            network = backend.load(folder, spec)
            for frame in ((512, 640), (64, 96)):
                assert worker.submit(selfcheck.compare, network, folder, spec, frame).result() < selfcheck.TOLERANCE
        assert len(list(engine_cache.glob("*.engine"))) == 1
