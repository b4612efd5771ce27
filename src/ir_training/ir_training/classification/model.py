"""The classifier as a torch module, and its checkpoints."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from torch import Tensor, nn

from ir_perception.classification.spec import Calibration, ClassifierSpec, CropSpec, MotionSpec, Thresholds
from ir_perception.inference import NetworkSpec
from ir_perception.schema import parse
from ir_training import checkpoints
from ir_training.classification.network import Architecture, Extractor

TASK = "classifier"


@dataclass(frozen=True)
class Description:
    """All that a checkpoint holds besides weights. One that is only pretrained has no labels."""

    labels: tuple[str, ...] = ()
    architecture: Architecture = field(default_factory=Architecture)
    crop: CropSpec = field(default_factory=CropSpec)
    calibration: Calibration = field(default_factory=Calibration)
    thresholds: Thresholds = field(default_factory=Thresholds)
    motion: MotionSpec | None = None
    training_data: tuple[str, ...] = ()

    def spec(self, network: NetworkSpec, weights: str | None = None) -> ClassifierSpec:
        return ClassifierSpec(
            network, self.labels, self.crop, self.calibration, self.thresholds, self.motion, weights, self.training_data
        )


class Model(nn.Module):
    """Crops to a logit for each class, followed by the logit of being none of them."""

    def __init__(self, description: Description, imagenet: bool = False) -> None:
        super().__init__()
        self.description = description
        self.extractor = Extractor(description.architecture, imagenet)
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(self.extractor.width, len(description.labels) + 1))

    def forward(self, crops: Tensor) -> Tensor:
        return self.head(self.extractor(crops))

    @classmethod
    def load(cls, path: Path) -> "Model":
        checkpoint = checkpoints.read(path, TASK)
        model = cls(parse(Description, checkpoint.description, path))
        checkpoint.load_into(model)
        return model.eval()

    def save(self, path: Path) -> None:
        checkpoints.write(path, TASK, asdict(self.description), checkpoints.halved(self.state_dict()))
