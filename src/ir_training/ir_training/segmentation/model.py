"""The segmenter as a torch module, and its checkpoints."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from torch import nn

from ir_perception.schema import parse, setting
from ir_perception.segmentation.spec import Contrast, Decision
from ir_training import checkpoints
from ir_training.networks.idna import IdnaUnet, Shape

TASK = "segmenter"


@dataclass(frozen=True)
class Design:
    """A scout with a refiner, or a full-frame network as a scout alone."""

    scout: Shape = field(default_factory=Shape)
    refiner: Shape | None = None
    window: int = setting(32, "Pixels a side that the refiner segments.", 16, 256)
    contrast: Contrast = field(default_factory=Contrast)


@dataclass(frozen=True)
class Description:
    """All that a checkpoint holds besides weights."""

    design: Design
    decision: Decision = field(default_factory=Decision)
    training_data: tuple[str, ...] = ()


class Model(nn.Module):
    def __init__(self, description: Description) -> None:
        super().__init__()
        self.description, design = description, description.design
        self.scout = IdnaUnet(design.scout)
        self.refiner = IdnaUnet(design.refiner) if design.refiner else None

    @classmethod
    def load(cls, path: Path) -> "Model":
        checkpoint = checkpoints.read(path, TASK)
        model = cls(parse(Description, checkpoint.description, path))
        checkpoint.load_into(model)
        return model.eval()

    def save(self, path: Path) -> None:
        checkpoints.write(path, TASK, asdict(self.description), checkpoints.halved(self.state_dict()))
