"""The few parameters of the nodes that serve the perception node, and that node's config as they see it."""

from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from ir_perception.config import Config
from ir_perception.parameters import NODE, read_parameters
from ir_perception.reference import describe
from ir_perception.ros.settings import DEFAULT_CAMERAS
from ir_perception.schema import parse

T = TypeVar("T")


def declare(node: Node, kind: type[T]) -> T:
    """Each field of a dataclass of settings as a read-only parameter, checked as a config is."""
    values: dict[str, Any] = {}
    for field in fields(kind):  # type: ignore[arg-type]
        about = ParameterDescriptor(description=describe(field), read_only=True, dynamic_typing=True)
        values[field.name] = node.declare_parameter(field.name, field.default, about).value
    return parse(kind, values, node.get_name())


def rig_config(node: Node, file: str) -> Config:
    """What the perception node in the same namespace reads from `file`."""
    values = read_parameters(Path(file), f"{node.get_namespace().rstrip('/')}/{NODE}") if file else {}
    return Config.from_dict({**values, "cameras": values.get("cameras") or DEFAULT_CAMERAS}, file)
