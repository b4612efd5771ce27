"""Passes TensorRT's messages to the log, and keeps its errors: a call that fails returns only None or False."""

import logging
from collections import deque

import tensorrt as trt

log = logging.getLogger(__name__)


class _Logger(trt.ILogger):
    def __init__(self) -> None:
        trt.ILogger.__init__(self)
        self._errors: deque[str] = deque(maxlen=3)

    def log(self, severity: trt.ILogger.Severity, msg: str) -> None:
        if int(severity) <= int(trt.ILogger.Severity.ERROR):
            self._errors.append(" ".join(msg.split()))
        is_warning = int(severity) <= int(trt.ILogger.Severity.WARNING)
        log.log(logging.WARNING if is_warning else logging.DEBUG, "TensorRT: %s", msg)

    def take_errors(self) -> str:
        """The last errors since the previous call, on one line."""
        text = "; ".join(self._errors) or "it gave no reason"
        self._errors.clear()
        return text


LOGGER = _Logger()  # TensorRT keeps the first logger that it is given for the whole process
