"""The classifier as a torch module, and its checkpoints."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import Tensor, nn

from ir_perception.arrays import Array
from ir_perception.bundle import Bundle
from ir_perception.classification.spec import Calibration, ClassifierSpec, CropSpec, MotionSpec, Thresholds
from ir_perception.errors import InputError
from ir_perception.inference import NetworkSpec
from ir_perception.schema import parse
from ir_training import checkpoints
from ir_training.classification.network import BACKBONE, Architecture, Extractor

TASK = "classifier"
IMAGENET_CREDIT = f"ImageNet-1k, through timm/{BACKBONE} (Apache-2.0)"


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

    def spec(self, network: NetworkSpec | None = None, weights: str | None = None) -> ClassifierSpec:
        """The manifest's part. With no network it serves for pooling logits."""
        network = network or NetworkSpec("", "", 1, self.crop.side, 1)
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

    @torch.no_grad()
    def logits(self, crops: Array) -> Array:
        device = next(self.parameters()).device
        return (
            torch.cat([self(part.to(device).float()[:, None]) for part in torch.from_numpy(crops).split(256)])
            .cpu()
            .numpy()
        )

    @classmethod
    def start(cls, start: str, architecture: Architecture | None, labels: tuple[str, ...] = ()) -> "Model":
        """A model for `labels`, with all that a recipe's `start` already knows, about classes of the same name too."""
        if start in ("none", "imagenet"):
            credits = (IMAGENET_CREDIT,) if start == "imagenet" else ()
            return cls(Description(labels, architecture or Architecture(), training_data=credits), start == "imagenet")
        old = cls.load(_checkpoint(start))
        was = old.description
        model = cls(Description(labels, was.architecture, was.crop, training_data=was.training_data))
        model.extractor = old.extractor
        kept = [(labels.index(name), row) for row, name in enumerate(was.labels) if name in labels]
        with torch.no_grad():
            for new, known in zip(model.head.parameters(), old.head.parameters(), strict=True):
                for row, old_row in [*kept, (-1, -1)]:
                    new[row] = known[old_row]
        return model

    @classmethod
    def load(cls, path: Path) -> "Model":
        checkpoint = checkpoints.read(path, TASK)
        model = cls(parse(Description, checkpoint.description, path))
        checkpoint.load_into(model)
        return model.eval()

    def save(self, path: Path) -> None:
        tensors = {name: each for name, each in self.state_dict().items() if each.is_floating_point()}  # no counters
        checkpoints.write(path, TASK, asdict(self.description), checkpoints.halved(tensors))


def _checkpoint(start: str) -> Path:
    if Path(start).is_file() or start.endswith(".safetensors"):
        return Path(start)
    bundle = Bundle.open(start)
    if bundle.manifest.classifier is None or bundle.manifest.classifier.weights is None:
        raise InputError(f"model '{start}': holds no classifier weights to start from; start from `imagenet`")
    return bundle.folder / bundle.manifest.classifier.weights
