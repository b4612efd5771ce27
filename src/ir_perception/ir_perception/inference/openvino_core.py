"""OpenVINO with its usage reporting off, and the process's one core."""

import sys

# Importing openvino reports the import, and only recent releases can be told not to. This makes it use its stub.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
import openvino as ov  # noqa: E402
import openvino.opset13  # noqa: E402

__all__ = ["CORE", "ov"]

# Each core swaps the signal stack, and freeing two of them out of order makes the next Ctrl-C crash.
CORE = ov.Core()
