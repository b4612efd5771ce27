"""The segmenter as a torch module, and its checkpoints."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from torch import Tensor, nn

from ir_perception.bundle import Bundle
from ir_perception.inference import NetworkSpec
from ir_perception.schema import parse, setting
from ir_perception.segmentation.spec import Contrast, Decision, SegmenterSpec
from ir_training import checkpoints
from ir_training.networks.context import ContextRefiner
from ir_training.networks.idna import IdnaUnet, Shape

TASK = "segmenter"
WEIGHTS = "segmenter.safetensors"  # its name in a bundle
MAX_FRAMES, MAX_WINDOWS = 3, 32  # in one batch


@dataclass(frozen=True)
class Design:
    """A scout with a refiner, or a full-frame network as a scout alone."""

    scout: Shape = field(default_factory=Shape)
    refiner: Shape | None = None
    window: int = setting(32, "Pixels a side that the refiner segments.", 16, 256)
    context: int = setting(32, "Pixels a side that the refiner reads, the window included.", 16, 512)
    contrast: Contrast = field(default_factory=Contrast)

    def __post_init__(self) -> None:
        if self.refiner is None:
            if self.scout.stride != 1:
                raise ValueError("a scout with a stride needs a refiner")
        elif self.refiner.stride != 1:
            raise ValueError("the refiner's stride must be 1")
        elif self.window % max(self.refiner.multiple, 16) or self.context % 16 or self.context < self.window:
            raise ValueError("window must divide by 16 and by the refiner's pooling; context by 16, and be no smaller")


@dataclass(frozen=True)
class Description:
    """All that a checkpoint holds besides weights."""

    design: Design
    decision: Decision = field(default_factory=Decision)
    training_data: tuple[str, ...] = ()


class Finest(nn.Module):
    """A network without the coarse heads that only training reads."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, x: Tensor) -> Tensor:
        return self.network(x)[0]


class Model(nn.Module):
    def __init__(self, description: Description) -> None:
        super().__init__()
        self.description, design = description, description.design
        self.scout = IdnaUnet(design.scout)
        self.refiner: nn.Module | None = None
        if design.refiner and design.context > design.window:
            self.refiner = ContextRefiner(design.refiner, design.window, design.context)
        elif design.refiner:
            self.refiner = IdnaUnet(design.refiner)

    @classmethod
    def load(cls, path: Path) -> "Model":
        checkpoint = checkpoints.read(path, TASK)
        model = cls(parse(Description, checkpoint.description, path))
        checkpoint.load_into(model)
        return model.eval()

    @classmethod
    def open(cls, model: str) -> "Model":
        """The model in a checkpoint file, or the one that a bundle was exported from."""
        if Path(model).is_file():
            return cls.load(Path(model))
        bundle = Bundle.open(model)
        return cls.load(bundle.folder / (bundle.manifest.segmenter.weights or WEIGHTS))

    def save(self, path: Path) -> None:
        checkpoints.write(path, TASK, asdict(self.description), checkpoints.halved(self.state_dict()))

    def spec(self, publish: Callable[[str, nn.Module, int | None, int], NetworkSpec]) -> SegmenterSpec:
        """The manifest's part. `publish` is given each network's file name, module, input side and batch limit."""
        about, design = self.description, self.description.design
        refiner = publish("refiner.onnx", Finest(self.refiner), design.context, MAX_WINDOWS) if self.refiner else None
        return SegmenterSpec(
            scout=publish("scout.onnx", Finest(self.scout), None, MAX_FRAMES if refiner else 1),
            cell=design.scout.stride,
            multiple=max(design.scout.multiple, 32),
            refiner=refiner,
            window=design.window if refiner else 0,
            contrast=design.contrast,
            decision=about.decision,
            weights=WEIGHTS,
            training_data=about.training_data,
        )
