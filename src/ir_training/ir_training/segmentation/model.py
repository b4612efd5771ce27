"""The segmenter as a torch module, and its checkpoints."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from torch import Tensor, nn

from ir_perception.bundle import Bundle
from ir_perception.inference import NetworkSpec
from ir_perception.schema import parse, setting
from ir_perception.segmentation import judge
from ir_perception.segmentation.spec import Contrast, Decision, SegmenterSpec
from ir_training import checkpoints
from ir_training.networks.context import ContextRefiner
from ir_training.networks.idna import IdnaUnet, Shape
from ir_training.networks.judge import Judge
from ir_training.onnx_file import write_onnx

TASK = "segmenter"
WEIGHTS = "segmenter.safetensors"  # its name in a bundle
MAX_FRAMES, MAX_WINDOWS = 3, 32  # in one batch

Publish = Callable[[str, nn.Module, int, int | None, int], NetworkSpec]
"""Is given a network's file name, module, channels, side and batch limit."""


def onnx_into(folder: Path) -> Publish:
    return lambda name, module, *sizes: write_onnx(module, folder / name, *sizes)


@dataclass(frozen=True)
class Design:
    """A scout with a refiner, or a full-frame network as a scout alone. Either may have a judge."""

    scout: Shape = field(default_factory=Shape)
    refiner: Shape | None = None
    window: int = setting(32, "Pixels a side that the refiner segments.", 16, 256)
    context: int = setting(32, "Pixels a side that the refiner reads, the window included.", 16, 512)
    cold: bool = setting(False, "The scout also marks cold targets, which the refiner then reads negated.")
    judge: int | None = setting(None, "The width of a third network, which tells each blob from clutter.", 4, 256)
    contrast: Contrast = field(default_factory=Contrast)

    def __post_init__(self) -> None:
        if self.refiner is None:
            if self.scout.stride != 1 or self.cold:
                raise ValueError("a scout with a stride, or for cold targets, needs a refiner")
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
        self.scout = IdnaUnet(design.scout, outputs=1 + design.cold)
        self.refiner: nn.Module | None = None
        if design.refiner and design.context > design.window:
            self.refiner = ContextRefiner(design.refiner, design.window, design.context)
        elif design.refiner:
            self.refiner = IdnaUnet(design.refiner)
        self.judge = Judge(design.judge) if design.judge else None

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

    def inherit(self, other: "Model") -> None:
        """Takes the other's weights, or the leading part of a tensor, where they fit. The rest stay as they are."""
        own = self.state_dict()
        for name, tensor in other.state_dict().items():
            if name in own and own[name].shape[1:] == tensor.shape[1:] and own[name].numel() >= tensor.numel():
                (own[name][: len(tensor)] if tensor.ndim else own[name]).copy_(tensor)
        self.description = replace(other.description, design=self.description.design)

    def save(self, path: Path) -> None:
        checkpoints.write(path, TASK, asdict(self.description), checkpoints.halved(self.state_dict()))

    def spec(self, publish: Publish) -> SegmenterSpec:
        """The manifest's part."""
        about, design = self.description, self.description.design
        refiner = None
        if self.refiner:
            refiner = publish("refiner.onnx", Finest(self.refiner), 1, design.context, MAX_WINDOWS)
        return SegmenterSpec(
            scout=publish("scout.onnx", Finest(self.scout), 1, None, MAX_FRAMES if self.refiner else 1),
            cell=design.scout.stride,
            multiple=max(design.scout.multiple, 32),
            refiner=refiner,
            window=design.window if self.refiner else 0,
            judge=publish("judge.onnx", self.judge, judge.CHANNELS, judge.SIDE, MAX_WINDOWS) if self.judge else None,
            contrast=design.contrast,
            decision=about.decision,
            weights=WEIGHTS,
            training_data=about.training_data,
        )
