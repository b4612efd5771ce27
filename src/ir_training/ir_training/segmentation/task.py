"""What `ir-training train` and `export` do for a segmenter."""

from pathlib import Path

from ir_perception.files import read_yaml
from ir_perception.schema import parse
from ir_perception.segmentation.spec import SegmenterSpec
from ir_training.loop import fit
from ir_training.segmentation.learner import SegmenterLearner
from ir_training.segmentation.model import WEIGHTS, Model, onnx_into
from ir_training.segmentation.recipe import Recipe


def train(recipe: Path, data: Path, out: Path) -> None:
    """Leaves the best checkpoint in `out`."""
    settings = parse(Recipe, read_yaml(recipe), recipe)
    fit(lambda device: SegmenterLearner(settings, data, device), settings.schedule, out, settings)


def export(checkpoint: Path, folder: Path) -> SegmenterSpec:
    """Writes the checkpoint's networks into a bundle's folder."""
    model = Model.load(checkpoint)
    model.save(folder / WEIGHTS)
    return model.spec(onnx_into(folder))
