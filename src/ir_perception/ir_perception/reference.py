"""The settings as a flat list, for ROS's declarations and for docs/parameters.md, which this module prints."""

import json
from collections.abc import Iterator
from dataclasses import Field, fields, is_dataclass
from typing import Any, Literal, get_args, get_origin

from ir_perception.config import TUNABLE, Config


def entries(config: Config) -> Iterator[tuple[str, "Field[Any]", Any]]:
    """Each setting's dotted key, declaration and value."""
    for field in fields(config):
        value = getattr(config, field.name)
        if field.name == "per_camera":
            sections: dict[str, Any] = {name: config.camera(name) for name in config.cameras}
        elif is_dataclass(value):
            sections = {field.name: value}
        else:
            yield field.name, field, value
            continue
        for prefix, section in sections.items():
            yield from ((f"{prefix}.{each.name}", each, getattr(section, each.name)) for each in fields(section))


def describe(field: "Field[Any]") -> str:
    choices = get_args(field.type) if get_origin(field.type) is Literal else ()
    return field.metadata["help"] + (f" One of {', '.join(f'`{each}`' for each in choices)}." if choices else "")


def page() -> str:
    lines = [
        "# Parameters",
        "",
        "The node and `--config` read the same ROS 2 parameter file; [Your own rig](rig.md) has an example. An unknown",
        "key or a wrong value is refused at start, by name. Paths are relative to the file's folder. `CAMERA` is each",
        "name in `cameras`. Those marked *live* can be changed with `ros2 param set` while the node runs.",
        "",
        "| Key | Default | Range | Meaning |",
        "| --- | --- | --- | --- |",
    ]
    for key, field, _ in entries(Config(cameras=("CAMERA",))):
        limits = "" if field.metadata["low"] is None else "{low:g} to {high:g}".format(**field.metadata)
        live = " *Live.*" if key.startswith(TUNABLE) else ""
        lines.append(f"| `{key}` | `{json.dumps(field.default)}` | {limits} | {describe(field)}{live} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")
