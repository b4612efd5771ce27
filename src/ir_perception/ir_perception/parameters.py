"""ROS 2 parameter files, read and written without ROS."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from ir_perception.bundle import shipped
from ir_perception.errors import InputError
from ir_perception.files import read_yaml

NODE = "ir_perception"
MAX_KEYS = 10_000  # YAML aliases can make a small file endless


class NoSectionError(InputError):
    """The file is for other nodes."""


def read_parameters(path: Path, node: str | None = None) -> dict[str, Any]:
    """The file's parameters for our node, with dotted keys, and with paths made absolute.

    `node` is the running node's full name. A section for plain `ir_perception` applies in any namespace, where ROS
    would skip it without a word.
    """
    sections: dict[str, dict[str, Any]] = {}
    for key, value in flatten(read_yaml(path), path).items():
        owner, found, name = key.partition(".ros__parameters")
        if not found:
            raise InputError(f"{path}: {key}: expected under `{NODE}:` and `ros__parameters:` (two underscores)")
        section = sections.setdefault("/" + re.sub(r"[./]+", "/", owner).strip("/"), {})
        if name:
            section[name[1:]] = _anchored(name[1:], value, path.parent)
    general = [owner for owner in sections if owner == f"/{NODE}" or _matches(owner, node or f"/{NODE}")]
    named = [owner for owner in sections if owner.endswith(f"/{NODE}")]
    chosen = general + (named if node is None and len(named) == 1 else [])
    if not sections:
        raise InputError(f"{path}: the file holds no parameters")
    if not chosen:
        raise NoSectionError(f"{path}: no section for the node {node or NODE}, only for {', '.join(sections)}")
    return {name: value for owner in sections if owner in chosen for name, value in sections[owner].items()}


def write_parameters(path: Path, parameters: Mapping[str, Any]) -> None:
    document = {NODE: {"ros__parameters": dict(parameters)}}
    path.write_bytes(yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=120, encoding="utf-8"))


def flatten(data: Any, where: object) -> dict[str, Any]:
    """Nested keys as dotted ones."""
    if data is not None and not isinstance(data, Mapping):
        raise InputError(f"{where}: expected keys with values, as in a ROS 2 parameter file")
    flat: dict[str, Any] = {}
    pending = [(str(key), value) for key, value in (data or {}).items()]
    for count, (key, value) in enumerate(pending):
        if count > MAX_KEYS or len(pending) > MAX_KEYS:
            raise InputError(f"{where}: more than {MAX_KEYS} keys")
        if isinstance(value, Mapping):
            pending += [(f"{key}.{inner}", each) for inner, each in value.items()]
        elif key in flat:
            raise InputError(f"{where}: {key} is given twice")
        else:
            flat[key] = value
    return flat


def nest(data: Mapping[str, Any], where: object) -> dict[str, Any]:
    """Dotted keys as nested ones."""
    nested: dict[str, Any] = {}
    for key, value in flatten(data, where).items():
        *parents, last = key.split(".")
        level = nested
        for parent in parents:
            level = level.setdefault(parent, {})
            if not isinstance(level, dict):
                raise InputError(f"{where}: {parent}: has both a value and keys below it")
        if last in level:
            raise InputError(f"{where}: {key}: has both a value and keys below it")
        level[last] = value
    return nested


def _matches(pattern: str, node: str) -> bool:
    parts = ({"**": "(/[^/]+)*", "*": "/[^/]+"}.get(part, "/" + re.escape(part)) for part in pattern.split("/")[1:])
    return re.fullmatch("".join(parts), node) is not None


def _anchored(key: str, value: Any, folder: Path) -> Any:
    is_path = key.endswith((".ignore", ".calibration")) or (key == "model" and value not in shipped())
    if is_path and isinstance(value, str) and value:
        return str(folder.absolute() / Path(value.removeprefix("file://")).expanduser())
    return value
