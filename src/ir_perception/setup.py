"""For colcon. pip uses pyproject.toml at the repository's root."""

from pathlib import Path

from setuptools import find_packages, setup

NAME = "ir_perception"
NODES = ("perception_node", "replay_node", "simulator_node", "visualiser_node")
# `launch` and `config` are links to the workspace's folders.
SHARED = [file for folder in ("launch", "config") for file in sorted(Path(folder).rglob("*")) if file.is_file()]

setup(
    name=NAME,
    version="0.1.0",
    license="Apache-2.0",
    packages=find_packages(),
    package_data={"": ["py.typed", "*.html", "*.msg", "models/*/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *((f"share/{NAME}/{file.parent}", [str(file)]) for file in SHARED),
    ],
    entry_points={
        "console_scripts": [f"ir-perception = {NAME}.cli:main", *(f"{node} = {NAME}.ros.{node}:main" for node in NODES)]
    },
)
