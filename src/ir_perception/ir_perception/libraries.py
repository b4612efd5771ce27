"""Readies the compiled libraries, or says why they fail to import. This must itself import where they do not."""

import io
import os
from contextlib import redirect_stderr
from importlib import import_module

import numpy as np

SOURCES = {  # module: where it comes from
    "numpy": "`sudo apt install python3-numpy` or `pip install numpy`",
    "cv2": "`sudo apt install python3-opencv` or `pip install opencv-python-headless`",
    "scipy.optimize": "`sudo apt install python3-scipy` or `pip install scipy`",
    "onnxruntime": "`pip install onnxruntime`",
    "rosbags.highlevel": "`pip install rosbags`",
}


def import_failure(module: str) -> tuple[str, str] | None:
    """The cause and the fix, or None if it imports."""
    try:
        with redirect_stderr(io.StringIO()):  # NumPy prints a page about each module built for its other ABI
            import_module(module)
    except Exception as error:  # a compiled module raises all sorts when its libraries or NumPy do not match
        fix = f"install it with {SOURCES[module]}"
        if not isinstance(error, ModuleNotFoundError) and not np.__version__.startswith("1."):
            fix = f"if it comes from apt, it needs NumPy 1, not {np.__version__}: run `pip install 'numpy<2'`"
        return f"fails to import ({' '.join(str(error).split())})", fix
    return None


def require_opencv() -> None:
    """Ends a program with one line. On Humble, any `pip install` that brings NumPy 2 breaks apt's OpenCV."""
    if failure := import_failure("cv2"):
        raise SystemExit("error: cv2 {}; {}".format(*failure))


def quieten_opencv() -> None:
    """Its warnings about TIFF tags and the like, and FFmpeg's, would bury our one line."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    if logging := getattr(import_module("cv2").utils, "logging", None):
        logging.setLogLevel(logging.LOG_LEVEL_SILENT)
