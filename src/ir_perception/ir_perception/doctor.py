"""Checks an installation. It must start where OpenCV does not, so the rest of the package is imported late."""

import os
import platform
import shutil
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from ir_perception import transport
from ir_perception.errors import InferenceError
from ir_perception.inference import BackendName, open_backend, selfcheck, tensor_rt
from ir_perception.libraries import SOURCES, import_failure

MIB = 1 << 20
SHARED_MEMORY_FREE = 128 * MIB
SHARED_MEMORY = Path("/dev/shm")
PROFILE_VARIABLES = (transport.PROFILE, "FASTDDS_DEFAULT_PROFILES_FILE")


@dataclass(frozen=True)
class Finding:
    status: Literal["ok", "warn", "FAIL"]  # with a warning it runs, but slower or losing frames
    subject: str
    text: str
    fix: str = ""


def examine(config_file: Path | None = None) -> Iterator[Finding]:
    """Every finding, for the model and back end of a parameter file, or the default ones."""
    yield from system()
    found = list(libraries())
    yield from found
    if all(finding.status == "ok" for finding in found):
        from ir_perception.config import Config

        config = Config.load(config_file) if config_file else Config()
        yield from inference(config.model, config.backend)
    yield from dds()


def system() -> Iterator[Finding]:
    cores = len(os.sched_getaffinity(0))
    yield Finding("ok", "system", f"Python {platform.python_version()}, {platform.machine()}, {cores} cores")
    if tensor_rt.JETSON_RELEASE.is_file():
        yield Finding("ok", "Jetson", tensor_rt.JETSON_RELEASE.read_text().partition(", GCID")[0].strip("# \n"))


def libraries() -> Iterator[Finding]:
    for module in SOURCES:
        package = module.partition(".")[0]
        if failure := import_failure(module):
            yield Finding("FAIL", package, *failure)
        else:
            yield Finding("ok", package, getattr(import_module(package), "__version__", "installed"))


def inference(model: str, name: BackendName) -> Iterator[Finding]:
    """Loads the networks as the node does, so missing engines are built, and runs each on the built-in scene."""
    from ir_perception.bundle import Bundle

    bundle = Bundle.open(model)
    try:
        backend = open_backend(name)
    except InferenceError as error:
        yield _explained("FAIL", "back end", error)
        return
    with closing(backend):
        for spec in bundle.manifest.networks():
            try:
                difference = selfcheck.compare(backend.load(bundle.folder, spec), bundle.folder, spec)
            except InferenceError as error:
                yield Finding("FAIL", spec.file, str(error), _engine_fix(backend.name))
            else:
                yield Finding("ok", spec.file, f"within {difference:.2%} of the float32 result")
    if name == "auto" and "cpu" in backend.name and tensor_rt.expected():
        try:
            tensor_rt.open_tensorrt().close()
            yield Finding("warn", "back end", backend.name, "`ir-training engines` shows why an engine does not build")
        except InferenceError as error:
            yield _explained("warn", "back end", f"{backend.name}, because {error}")
    else:
        yield Finding("ok", "back end", backend.name)


def dds() -> Iterator[Finding]:
    """The settings that decide whether whole frames arrive. It opens no socket."""
    if not os.environ.get("ROS_DISTRO"):
        fix = "for the node, run `source /opt/ros/<distro>/setup.bash`; the command line needs no ROS"
        yield Finding("warn", "ROS", "not sourced, so DDS was not checked", fix)
        return
    middleware = os.environ.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp"
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    yield Finding("ok", "ROS", f"{os.environ['ROS_DISTRO']}, {middleware}, domain {domain}")
    limit = transport.buffer_limit()
    yield _at_least("UDP buffer", "allowed", limit, transport.ENOUGH, transport.BUFFER_FIX)
    if transport.subscriber_profile(os.environ, limit):
        yield Finding("ok", "DDS profile", "the node's own, which takes large frames over UDP from any driver")
    elif "fastrtps" in middleware:
        yield _fast_dds_profile()
        if SHARED_MEMORY.is_dir():
            fix = "run `fastdds shm clean`; start a container with `--ipc host`"
            yield _at_least("/dev/shm", "free", shutil.disk_usage(SHARED_MEMORY).free, SHARED_MEMORY_FREE, fix)


def _fast_dds_profile() -> Finding:
    """The profile of this shell, which a camera driver started from it would use."""
    fix = transport.DRIVER_FIX
    path = next(filter(None, map(os.environ.get, PROFILE_VARIABLES)), None)
    if path is None:
        return Finding("warn", "DDS profile", "none, and one frame overfills the default shared memory segment", fix)
    try:
        sizes = [int(size.text or "") for size in ElementTree.parse(path).iterfind(".//{*}segment_size")]
    except (OSError, ValueError, ElementTree.ParseError) as error:
        return Finding("FAIL", "DDS profile", f"{path} cannot be read ({error})", fix)
    return _at_least("DDS profile", f"of shared memory in {path}", max(sizes, default=0), transport.ENOUGH, fix)


def _at_least(subject: str, words: str, size: int, needed: int, fix: str) -> Finding:
    text = f"{size / MIB:.1f} MiB {words}"
    if size >= needed:
        return Finding("ok", subject, text)
    return Finding("warn", subject, f"{text}; frames may be lost below {needed // MIB} MiB", fix)


def _explained(status: Literal["warn", "FAIL"], subject: str, message: object) -> Finding:
    """A finding from a message of the form `cause; fix`."""
    cause, _, fix = str(message).rpartition("; ")
    return Finding(status, subject, cause or fix, fix if cause else "set `backend: cpu`")


def _engine_fix(backend: str) -> str:
    from ir_perception.inference.tensor_rt.cache import folder

    if "tensorrt" in backend:
        return f"delete {folder()} and run `ir-training engines`; if it fails again, set `backend: cpu`"
    return "set `backend: onnxruntime`"
