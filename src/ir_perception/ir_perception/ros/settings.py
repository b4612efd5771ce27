"""The configuration as ROS parameters.

Parameter files are read by our own reader and not by ROS's, so that the node and `--config` agree: ROS's refuses
`[1, 0.5]`, skips a section in another namespace without a word, and does not know a file's folder.
"""

from collections.abc import Callable, Sequence
from dataclasses import Field
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ir_perception.config import ROS_OWN, Config
from ir_perception.errors import InputError
from ir_perception.parameters import NoSectionError, read_parameters
from ir_perception.reference import describe, entries

DEFAULT_CAMERAS = ("left", "center", "right")


def take_files(arguments: Sequence[str]) -> tuple[list[str], list[Path]]:
    """The command line without its `--params-file` options, and their files."""
    rest, files, words = [], [], iter(arguments)
    for word in words:
        if word == "--params-file":
            files.append(Path(next(words, "")))
        else:
            rest.append(word)
    return rest, files


def read_config(node: Node, files: Sequence[Path]) -> Config:
    """The file that the parameter `config` names, then `files`, then `-p` options; later ones win.

    The node must have been made with `automatically_declare_parameters_from_overrides`.
    """
    name, given, unrelated = node.get_fully_qualified_name(), {}, []
    for file in files:
        try:
            given.update(read_parameters(file, name))
        except NoSectionError as error:  # a launch file may hand one file to all its nodes
            unrelated.append(error)
    if files and len(unrelated) == len(files):
        raise unrelated[0]
    for key, parameter in node.get_parameters_by_prefix("").items():
        if key not in ROS_OWN:
            given[key] = _plain(parameter)
            node.undeclare_parameter(key)
    source = given.pop("config", "")
    values = {**(read_parameters(Path(source), name) if source else {}), **given}
    values["cameras"] = values.get("cameras") or DEFAULT_CAMERAS
    config = Config.from_dict(values, source or (files[0] if len(files) == 1 else "parameters"))
    if values.get("use_sim_time") is True:
        node.set_parameters([Parameter("use_sim_time", value=True)])
    about = ParameterDescriptor(description="The parameter file that was read first.", read_only=True)
    node.declare_parameter("config", source, about, ignore_override=True)
    return config


class Settings:
    """Declares every setting, and checks each change. `accept` gets the new config and the changed keys."""

    def __init__(self, node: Node, config: Config, accept: Callable[[Config, list[str]], None]) -> None:
        self.config, self._accept = config, accept
        for key, field, value in entries(config):
            value = (list(value) or None) if isinstance(value, tuple) else value
            node.declare_parameter(key, value, _descriptor(key, field), ignore_override=True)
        node.add_on_set_parameters_callback(self._on_set)

    def _on_set(self, parameters: Sequence[Parameter]) -> SetParametersResult:
        changes = {parameter.name: _plain(parameter) for parameter in parameters if parameter.name not in ROS_OWN}
        try:
            config = Config.from_dict({key: value for key, _, value in entries(self.config)} | changes, "")
            self._accept(config, list(changes))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.config = config
        return SetParametersResult(successful=True)


def _descriptor(key: str, field: "Field[Any]") -> ParameterDescriptor:
    # Dynamic typing lets `1` stand for `1.0`; our own check refuses what is really wrong.
    about = ParameterDescriptor(description=describe(field), dynamic_typing=True, read_only=key == "cameras")
    low, high = field.metadata["low"], field.metadata["high"]
    if low is not None and isinstance(field.default, float):
        about.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    elif low is not None:
        about.integer_range = [IntegerRange(from_value=low, to_value=high)]
    return about


def _plain(parameter: Parameter) -> Any:
    return parameter.value.tolist() if hasattr(parameter.value, "tolist") else parameter.value
