"""Makes a bundle from checkpoints."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ir_perception.bundle import FORMAT, MANIFEST, Bundle, Manifest
from ir_perception.errors import InputError
from ir_perception.files import replacing
from ir_training import checkpoints
from ir_training.tasks import TASKS, task_module


def export(paths: Sequence[Path], out: Path, base: str | Path | None = None) -> Bundle:
    """Writes the bundle `out`. A part with no checkpoint comes from `base`: by default `out` itself, else `fast`."""
    is_bundle = (out / MANIFEST).is_file()
    if out.exists() and not is_bundle and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out}: exists and is not a bundle; export to a new folder")
    given: dict[str, Path] = {}
    for path in paths:
        task = checkpoints.read(path).task
        task_module(task, path)
        if task in given:
            raise InputError(f"{path}: a second {task}, after {given[task]}; a bundle holds one")
        given[task] = path
    with replacing(out.resolve()) as scratch:
        if is_bundle:
            shutil.copytree(out, scratch)  # whatever else its owner keeps there stays
        scratch.mkdir(exist_ok=True)
        parts = {task: task_module(task, path).export(path, scratch) for task, path in given.items()}
        for task in TASKS.keys() - given.keys():
            parts[task] = _copy_part(Bundle.open(base or (out if is_bundle else "fast")), task, scratch)
        Manifest(FORMAT, **parts).write(scratch)
    return Bundle.open(out)


def _copy_part(base: Bundle, task: str, folder: Path) -> Any:
    part = getattr(base.manifest, task)
    if part is not None:
        for name in filter(None, [*(network.file for network in part.networks()), getattr(part, "weights", None)]):
            if Path(name).name != name:
                raise InputError(f"{base.folder / MANIFEST}: '{name}' is not a file in the bundle's own folder")
            shutil.copyfile(base.folder / name, folder / name)
    return part
