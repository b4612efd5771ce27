"""Recordings (bags, videos, folders and images) as synchronised sets of frames."""

import re
from collections.abc import Sequence
from pathlib import Path

from ir_perception.config import Config
from ir_perception.errors import InputError
from ir_perception.sources.media import IMAGES, MediaRecording
from ir_perception.sources.recording import Recording

__all__ = ["Recording", "is_bag", "open_recording"]

ROS2_FILES = (".db3", ".mcap", ".db3.zstd", ".mcap.zstd")
BAG_FILES = (*ROS2_FILES, ".bag", ".bag.active")


def open_recording(inputs: Sequence[str | Path], config: Config | None = None, stills: bool = False) -> Recording:
    """One bag, or one video, folder or image per camera. `stills`: the images are unrelated."""
    paths, config = [Path(each) for each in inputs], config or Config()
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
    if bags := [path for path in paths if is_bag(path)]:
        if len(paths) > 1:
            raise InputError(f"{bags[0]}: a bag must be the only input; for one that is split, give its folder")
        from ir_perception.sources.bag import BagRecording

        return BagRecording(bags[0], config)
    return MediaRecording(paths, config, stills)


def is_bag(path: Path) -> bool:
    """A folder of ROS 1 files is one bag if they are all numbered, as `rosbag record --split` leaves them."""
    if not path.is_dir():
        return path.name.endswith(BAG_FILES) or path.name == "metadata.yaml"
    names = [each.name for each in path.iterdir() if each.name.endswith((*BAG_FILES, *IMAGES)) and each.is_file()]
    split = all(re.search(r"_\d+\.bag(\.active)?$", name) for name in names)
    return bool(names) and (split or any(name.endswith(ROS2_FILES) for name in names))
