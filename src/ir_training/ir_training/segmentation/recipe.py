"""What a segmenter's recipe may say."""

from dataclasses import dataclass, field
from typing import Literal

from ir_perception.schema import setting
from ir_training.segmentation.model import Design
from ir_training.stepper import Schedule


@dataclass(frozen=True)
class Framing:
    """How pictures are changed as they are read, for training and for scoring alike."""

    resize: int | None = setting(None, "Resize each picture to this many pixels a side.", 32)
    scale: float = setting(1.0, "Shrink each picture to this share of its size, as if from farther off.", 0.1, 1)
    window: int | None = setting(None, "Keep only a window of this side around each target, for a cheap study.", 32)


@dataclass(frozen=True)
class DataSet(Framing):
    folder: str = setting(".", "Relative to --data.")
    share: float = setting(1.0, "Its weight among the sets when crops are drawn.", 0.001)
    run: int = setting(1, "Neighbouring items, by name, that go to validation together.", 1)
    every: int = setting(1, "Take each Nth frame of a recording.", 1)
    empty: bool = setting(False, "It holds no targets, and so has no labels.")
    credit: str = setting("", "Its source and terms, for the bundle's manifest.")


@dataclass(frozen=True)
class Augment:
    """The share of crops that get each change. All crops are flipped, turned and changed in gain if `basic`."""

    basic: bool = True
    zoom: float = setting(0.2, "Rescaled; three times as often if the picture has no target.", 0, 1)
    tone: float = setting(0.3, "A bent grey scale.", 0, 1)
    clutter: float = setting(0.15, "Another crop laid faintly over it.", 0, 1)
    noise: float = setting(0.2, "Sensor noise and stripes.", 0, 1)
    sky: float = setting(0.1, "Replaced by a synthetic raw scene.", 0, 1)
    paste: float = setting(0.3, "Pasted small targets a crop, on average; more in a synthetic one.", 0, 3)
    large: float = setting(0.05, "A pasted target of 20 to 110 pixels.", 0, 1)
    cold: float = setting(0.2, "The share of pasted targets that are colder than their background.", 0, 1)
    negated: float = setting(0.0, "Negated whole, which makes real targets cold.", 0, 1)
    sun: float = setting(0.02, "The sun with its glare.", 0, 1)
    defects: float = setting(0.15, "Stuck pixels and lines.", 0, 1)


@dataclass(frozen=True)
class Loss:
    """Weights of the terms for the network that draws the masks."""

    iou: float = setting(1.0, "Soft IoU, pooled over the batch.", 0)
    sls: float = setting(0.5, "The paper's scale and location sensitive loss.", 0)
    entropy: float = setting(0.5, "Cross-entropy, for each target pixel.", 0)
    coarse: float = setting(0.1, "Each coarser head, against the finest.", 0)


@dataclass(frozen=True)
class Recipe:
    task: Literal["segmenter"]
    design: Design | None = None
    start: str | None = setting(None, "A bundle or checkpoint to fine-tune. With `design`, the weights that fit it.")
    frozen: tuple[Literal["scout", "refiner", "judge"], ...] = setting((), "Networks that stay as in `start`.")
    keep: float = setting(0.0, "The share of the starting weights in a checkpoint, against forgetting.", 0, 1)
    imitate: bool = setting(False, "For warm targets, the scout copies that of `start`, but for those that it misses.")
    data: tuple[DataSet, ...] = (DataSet(),)
    validation: float = setting(0.1, "The share of the training items that is held out.", 0.001, 0.5)
    false_alarm_cost: float = setting(20.0, "Points of IoU and Pd that one false alarm a picture is worth.", 0)
    crop: int = setting(256, "Pixels a side of a training crop.", 32)
    batch: int = setting(32, "Crops a step.", 2)
    mined: int = setting(96, "Refiner windows a step, on the crops' targets and the scout's worst mistakes.", 2)
    centred: int = setting(64, "Further refiner windows a step, on labelled targets.", 0)
    cases: int = setting(600, "Crops in which the judge's examples are sought, each round.", 1)
    judged: int = setting(32, "The judge's examples a step.", 2)
    hard: float = setting(0.0, "The share of crops on the scout's false alarms, sought anew each round.", 0, 1)
    frozen_norms: bool = setting(False, "Keep the statistics of batch normalisation, which small batches would upset.")
    megapixels: float = setting(600.0, "The most held in memory, at 3 MB each. More data is drawn anew each round.", 0)
    compile: bool = setting(False, "Use torch.compile on a GPU: slow to start, then faster.")
    augment: Augment = field(default_factory=Augment)
    loss: Loss = field(default_factory=Loss)
    schedule: Schedule = field(default_factory=Schedule)

    def __post_init__(self) -> None:
        if self.design is None and self.start is None:
            raise ValueError("give `design` or `start`")
        if (self.keep or self.frozen or self.imitate) and self.start is None:
            raise ValueError("`keep`, `frozen` and `imitate` need `start`")
        if not self.data:
            raise ValueError("data: list at least one set")
