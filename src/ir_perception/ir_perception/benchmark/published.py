"""Times the published full-frame IDNA-UNet on ONNX Runtime, as the yardstick."""

import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ir_perception.bundle import Bundle
from ir_perception.errors import InferenceError
from ir_perception.inference import open_backend

RUNS = 5


def seconds_a_frame(bundle: Path | None, threads: int) -> float | None:
    """The network alone on one 640x512 frame, at its fastest. None with neither a bundle nor torch to make one.

    Its speed does not depend on its weights, so untrained ones serve.
    """
    if bundle is None and not find_spec("torch"):
        return None
    with TemporaryDirectory() as scratch:
        if bundle is None:
            bundle = Path(scratch, "paper")
            command = [sys.executable, "-m", "ir_training.segmentation.untrained", str(bundle)]
            if (made := subprocess.run(command, capture_output=True, text=True)).returncode:
                raise InferenceError(f"the published network could not be exported: {made.stderr.strip()[-300:]}")
        opened = Bundle.open(bundle)
        spec = opened.manifest.segmenter.scout
        network = open_backend("onnxruntime", threads).load(opened.folder, spec)
        frame, times = np.random.default_rng(0).normal(0, 0.3, (1, spec.channels, 512, 640)).astype(np.float32), []
        for _ in range(RUNS):
            began = time.perf_counter()
            network(frame)
            times.append(time.perf_counter() - began)
    return min(times)
