"""Checkpoints: safetensors files with a JSON description, so that loading one never runs code."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from ir_perception.errors import InputError
from ir_perception.files import replacing

FORMAT = 1
KEY = "ir_training"


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    task: str
    description: Any  # plain data, which the task checks
    tensors: dict[str, Tensor]

    def load_into(self, module: nn.Module) -> None:
        try:
            module.load_state_dict(self.tensors)
        except RuntimeError as error:
            raise InputError(f"{self.path}: its weights do not fit the network") from error


def write(path: Path, task: str, description: Any, tensors: Mapping[str, Tensor]) -> None:
    """Writes a checkpoint whole or not at all."""
    header = json.dumps({"format": FORMAT, "task": task, "description": description})
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as scratch:
        scratch.write_bytes(save(plain, {KEY: header}))


def read(path: Path, task: str | None = None) -> Checkpoint:
    """The checkpoint, which must be one of `task` if that is given."""
    if not path.is_file():
        raise InputError(f"{path}: no such checkpoint file")
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})[KEY])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        version, checkpoint = header["format"], Checkpoint(path, header["task"], header["description"], tensors)
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: damaged, or not a checkpoint written by ir-training") from error
    if version != FORMAT:
        raise InputError(f"{path}: format {version}, but this release reads format {FORMAT}; upgrade it")
    if task not in (None, checkpoint.task):
        raise InputError(f"{path}: a checkpoint of kind '{checkpoint.task}', where '{task}' is needed")
    return checkpoint


def halved(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The tensors with weight matrices in float16. Vectors stay, since a running variance can overflow it."""
    return {name: tensor.half() if tensor.ndim > 1 else tensor for name, tensor in tensors.items()}
