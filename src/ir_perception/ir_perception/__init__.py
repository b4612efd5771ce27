"""Finds, classifies and tracks tiny targets in synchronized thermal cameras."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ir_perception.config import Config
    from ir_perception.errors import InferenceError, InputError
    from ir_perception.frames import Frame
    from ir_perception.pipeline import Pipeline
    from ir_perception.targets import Result, Target, View

__all__ = ["Config", "Frame", "InferenceError", "InputError", "Pipeline", "Result", "Target", "View"]
_HOMES = ("errors", "frames", "targets", "config", "pipeline")


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `ir-perception doctor` still runs where OpenCV does not."""
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
