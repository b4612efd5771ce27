"""What `ir-training train` and `export` do for a segmenter."""

from pathlib import Path

from torch import Tensor, nn

from ir_perception.segmentation.spec import SegmenterSpec
from ir_training.onnx_file import write_onnx
from ir_training.segmentation.model import Model

WEIGHTS = "segmenter.safetensors"
MAX_FRAMES, MAX_WINDOWS = 3, 32  # in one batch


class FirstOutput(nn.Module):
    """A network without the coarse heads that only training reads."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, x: Tensor) -> Tensor:
        return self.network(x)[0]


def export(checkpoint: Path, folder: Path) -> SegmenterSpec:
    """Writes the checkpoint's networks into a bundle's folder."""
    model = Model.load(checkpoint)
    model.save(folder / WEIGHTS)
    about, design, refiner = model.description, model.description.design, None
    if model.refiner:
        refiner = write_onnx(FirstOutput(model.refiner), folder / "refiner.onnx", 1, design.window, MAX_WINDOWS)
    return SegmenterSpec(
        scout=write_onnx(FirstOutput(model.scout), folder / "scout.onnx", 1, None, MAX_FRAMES),
        cell=design.scout.stride,
        multiple=design.scout.multiple,
        refiner=refiner,
        window=design.window if refiner else 0,
        contrast=design.contrast,
        decision=about.decision,
        weights=WEIGHTS,
        training_data=about.training_data,
    )
