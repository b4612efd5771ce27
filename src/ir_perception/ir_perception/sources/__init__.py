"""Recordings (bags, videos, folders and images) as synchronised sets of frames."""

from collections.abc import Sequence
from pathlib import Path

from ir_perception.config import Config
from ir_perception.errors import InputError
from ir_perception.sources.recording import Recording

__all__ = ["Recording", "is_bag", "open_recording"]


def open_recording(inputs: Sequence[str | Path], config: Config | None = None, stills: bool = False) -> Recording:
    """One bag, or one video, folder or image per camera. `stills`: the images are unrelated."""
    paths, config = [Path(each) for each in inputs], config or Config()
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
    if bags := [path for path in paths if is_bag(path)]:
        if len(paths) > 1:
            raise InputError(f"{bags[0]}: a bag holds all the cameras, so it must be the only input")
        from ir_perception.sources.bag import BagRecording

        return BagRecording(bags[0], config)
    from ir_perception.sources.media import MediaRecording

    return MediaRecording(paths, config, stills)


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return any(
            each.suffix in (".db3", ".mcap") or each.name.endswith((".db3.zstd", ".mcap.zstd"))
            for each in path.iterdir()
        )
    return path.suffix in (".bag", ".db3", ".mcap") or path.name == "metadata.yaml"
