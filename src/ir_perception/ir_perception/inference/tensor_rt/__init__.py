"""Inference on NVIDIA GPUs, with TensorRT and pycuda. Importing this package imports neither."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ir_perception.inference.base import UnavailableError

if TYPE_CHECKING:
    from ir_perception.inference.tensor_rt.backend import TensorRtBackend

JETSON_RELEASE = Path("/etc/nv_tegra_release")
FIXES = {
    "tensorrt": "on a Jetson, run `sudo apt install nvidia-jetpack` and give any venv --system-site-packages",
    "pycuda.driver": "run `PATH=/usr/local/cuda/bin:$PATH pip install pycuda`",
}


def installed(package: str) -> bool:
    """Whether the package is there. A bare folder of that name, as type stubs leave, does not count."""
    spec = find_spec(package)
    return spec is not None and spec.origin is not None


def expected() -> bool:
    """Whether this machine is meant to run TensorRT, so that doing without it is a fault."""
    return JETSON_RELEASE.exists() or installed("tensorrt")


def open_tensorrt() -> TensorRtBackend:
    for module, fix in FIXES.items():
        package = module.partition(".")[0]
        if not installed(package):
            raise UnavailableError(f"{package} is not installed; {fix}")
        try:
            import_module(module)
        except Exception as error:  # a compiled module raises all sorts when its libraries or NumPy do not match
            raise UnavailableError(f"{package} fails to import ({' '.join(str(error).split())}); {fix}") from error
    from ir_perception.inference.tensor_rt.backend import TensorRtBackend

    return TensorRtBackend()
