"""For colcon. pip uses pyproject.toml at the repository's root."""

from setuptools import find_packages, setup

NAME = "ir_training"

setup(
    name=NAME,
    version="0.1.0",
    license="Apache-2.0",
    packages=find_packages(),
    package_data={"": ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={"console_scripts": [f"ir-training = {NAME}.cli:main"]},
)
