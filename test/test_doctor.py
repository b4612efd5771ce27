import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from inference.fixtures import engine_cache, gpu  # noqa: F401
from ir_perception import doctor, transport
from ir_perception.bundle import Bundle
from ir_perception.cli.doctor import doctor as command

FILES = [spec.file for spec in Bundle.open("fast").manifest.networks()]
PROFILE = '<profiles xmlns="http://www.eprosima.com"><t><segment_size>{}</segment_size></t></profiles>'


def by_subject(findings):
    findings = {finding.subject: finding for finding in findings}
    assert all(finding.fix for finding in findings.values() if finding.status != "ok")
    return findings


def run(**environment):
    kept = {name: value for name, value in os.environ.items() if name != "ROS_DISTRO"}
    call = [sys.executable, "-m", "ir_perception.cli", "doctor"]
    return subprocess.run(call, env={**kept, **environment}, capture_output=True, text=True)


@pytest.fixture
def ros(monkeypatch):
    monkeypatch.setenv("ROS_DISTRO", "humble")
    for name in ("RMW_IMPLEMENTATION", "ROS_AUTOMATIC_DISCOVERY_RANGE", transport.PROFILE, *transport.USERS_OWN):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(transport, "buffer_limit", lambda: 212992)


def test_a_sound_installation_passes():
    done = run()
    assert done.returncode == 0, done.stdout + done.stderr
    lines = [line.split()[:2] for line in done.stdout.splitlines()]
    assert all(["ok", subject] in lines for subject in ("numpy", "cv2", "onnxruntime", *FILES))
    assert "not sourced" in done.stdout


def test_an_opencv_built_for_another_numpy_gets_its_fix_and_no_traceback(tmp_path):
    (tmp_path / "cv2.py").write_text("raise ImportError('numpy.core.multiarray failed to import')")
    done = run(PYTHONPATH=os.pathsep.join([str(tmp_path), *sys.path]))
    assert (done.returncode, done.stderr) == (1, "")
    assert "FAIL  cv2" in done.stdout
    assert "numpy<2" in done.stdout or "numpy            1." in done.stdout


@pytest.mark.parametrize("program", [["cli", "detect", "x", "--out", "x"], ["ros.perception_node"]])
def test_the_command_and_the_node_give_that_fix_too(tmp_path, program):
    (tmp_path / "cv2.py").write_text("raise ImportError('numpy.core.multiarray failed to import')")
    command = [sys.executable, "-m", f"ir_perception.{program[0]}", *program[1:]]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "cv2 fails to import (numpy.core.multiarray failed to import); " in done.stderr


def test_a_library_that_is_not_installed_is_one_line(tmp_path):
    code = "import sys; sys.modules['natsort'] = None; from ir_perception.cli import main; main()"
    command = [sys.executable, "-c", code, "detect", tmp_path, "--out", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), "natsort" in done.stderr) == (1, 1, True)


def test_checks_cached_engines_again(gpu):  # noqa: F811
    findings = by_subject(doctor.inference("fast", "auto"))
    assert {finding.status for finding in findings.values()} == {"ok"}
    assert findings["back end"].text.startswith("tensorrt (10.3.0")
    gpu.distort = lambda output: 0 * output
    findings = by_subject(doctor.inference("fast", "auto"))
    assert [findings[file].status for file in FILES] == ["FAIL"] * len(gpu.builds)
    assert "ir-training engines" in findings[FILES[0]].fix


@pytest.mark.parametrize(("call", "fix"), [("init", "check the driver"), ("Builder", "ir-training engines")])
def test_warns_when_tensorrt_is_there_but_the_cpu_runs(gpu, call, fix):  # noqa: F811
    gpu.failing = {call}
    finding = by_subject(doctor.inference("fast", "auto"))["back end"]
    assert (finding.status, finding.text[:3]) == ("warn", "cpu")
    assert fix in finding.fix


def test_fails_when_the_configured_back_end_is_missing(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    (tmp_path / "robot.yaml").write_text("ir_perception:\n  ros__parameters:\n    backend: tensorrt\n")
    result = CliRunner().invoke(command, ["--config", str(tmp_path / "robot.yaml")], catch_exceptions=False)
    assert result.exit_code == 1
    assert "fix: on a Jetson, run `sudo apt install nvidia-jetpack`" in result.stdout


def test_names_the_jetson_release(tmp_path, monkeypatch):
    (tmp_path / "release").write_text(
        "# R36 (release), REVISION: 4.3, GCID: 1, BOARD: generic\n# KERNEL_VARIANT: oot\n"
    )
    monkeypatch.setattr(doctor.tensor_rt, "JETSON_RELEASE", tmp_path / "release")
    assert by_subject(doctor.system())["Jetson"].text == "R36 (release), REVISION: 4.3"


@pytest.mark.parametrize(
    ("text", "status"),
    [(PROFILE.format(16 << 20), "ok"), (PROFILE.format(512 << 10), "warn"), ("<profiles/>", "warn"), ("<a", "FAIL")],
)
def test_dds_profile(ros, monkeypatch, tmp_path, text, status):
    assert by_subject(doctor.dds())["DDS profile"].status == "warn"
    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(tmp_path / "dds.xml"))
    assert by_subject(doctor.dds())["DDS profile"].status == "FAIL"
    (tmp_path / "dds.xml").write_text(text)
    assert by_subject(doctor.dds())["DDS profile"].status == status


@pytest.mark.parametrize(("limit", "status"), [(212992, "warn"), (16 << 20, "ok")])
def test_udp_buffer_with_another_dds(ros, monkeypatch, limit, status):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp")
    monkeypatch.setattr(transport, "buffer_limit", lambda: limit)
    findings = by_subject(doctor.dds())
    assert findings["UDP buffer"].status == status
    assert "DDS profile" not in findings


def test_stock_fast_dds_needs_no_profile_where_the_kernel_allows_a_large_buffer(ros, monkeypatch):
    monkeypatch.setattr(transport, "buffer_limit", lambda: transport.WANTED)
    assert {finding.status for finding in doctor.dds()} == {"ok"}
