"""Lenses, poses and frames: where each camera's pixels point."""

from ir_perception.geometry.layout import Layout
from ir_perception.geometry.lens import Lens
from ir_perception.geometry.mapping import Mapping
from ir_perception.geometry.output import Output
from ir_perception.geometry.pose import Pose
from ir_perception.geometry.rig import Rig

__all__ = ["Layout", "Lens", "Mapping", "Output", "Pose", "Rig"]
