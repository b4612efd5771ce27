"""What `ir-training train` and `export` do for a classifier."""

from pathlib import Path

from ir_perception.classification.spec import ClassifierSpec
from ir_perception.errors import InputError
from ir_training.classification.model import Model
from ir_training.onnx_file import write_onnx

WEIGHTS = "classifier.safetensors"
MAX_BATCH = 16


def export(checkpoint: Path, folder: Path) -> ClassifierSpec:
    """Writes the checkpoint's network into a bundle's folder."""
    model = Model.load(checkpoint)
    about = model.description
    if not about.labels:
        raise InputError(f"{checkpoint}: only pretrained, with no classes; fine-tune it with `ir-training train`")
    model.save(folder / WEIGHTS)
    return about.spec(write_onnx(model, folder / "classifier.onnx", 1, about.crop.side, MAX_BATCH), WEIGHTS)
