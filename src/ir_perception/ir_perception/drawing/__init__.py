"""Pictures of results, for the visualiser node, `detect --video` and the report. It needs only OpenCV."""

from ir_perception.drawing.overlay import Overlay

__all__ = ["Overlay"]
