"""Runs a model that is still in torch through the product's own Segmenter."""

from pathlib import Path

import torch
from torch import nn

from ir_perception.arrays import Array
from ir_perception.bundle import FORMAT, Bundle, Manifest
from ir_perception.inference import Backend, Network, NetworkSpec
from ir_perception.segmentation import Segmenter
from ir_training.segmentation.model import Model


class TorchBackend(Backend):
    name = "torch"

    def __init__(self) -> None:
        self._modules: dict[str, nn.Module] = {}

    def publish(self, name: str, module: nn.Module, channels: int, side: int | None, max_batch: int) -> NetworkSpec:
        self._modules[name] = module.eval()
        return NetworkSpec(name, "", channels, side, max_batch)

    def _load(self, path: Path, spec: NetworkSpec) -> Network:
        module = self._modules[spec.file]
        device = next(module.parameters()).device

        def run(batch: Array) -> Array:
            with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, benchmark=False):  # sizes vary
                return module(torch.from_numpy(batch).to(device)).cpu().numpy()

        return run


def segmenter_of(model: Model) -> Segmenter:
    backend = TorchBackend()
    return Segmenter(Bundle(Path(), Manifest(FORMAT, model.spec(backend.publish))), backend)
