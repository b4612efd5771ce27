"""What a classifier's recipes may say."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ir_perception.classification.spec import Thresholds
from ir_perception.config import Config
from ir_perception.schema import setting
from ir_training.classification.augment import Augmentation
from ir_training.classification.copies import Copy
from ir_training.classification.network import Architecture
from ir_training.stepper import Schedule


@dataclass(frozen=True)
class Common:
    start: str = setting("fast", "`none`, `imagenet`, a bundle, or a checkpoint from `pretrain` or `train`.")
    architecture: Architecture | None = None  # only with `none` or `imagenet`
    sets: tuple[str, ...] = setting((".",), "Folders of footage, relative to --data.")
    config: str | None = setting(None, "The rig's parameter file, for topics, polarity and the detector's model.")
    credits: tuple[str, ...] = setting((), "The data's sources and terms, for the bundle's manifest.")
    batch: int = setting(128, "Crops a step.", 4)
    augment: Augmentation = field(default_factory=Augmentation)
    schedule: Schedule = field(default_factory=Schedule)

    def __post_init__(self) -> None:
        if self.architecture and self.start not in ("none", "imagenet"):
            raise ValueError(f"architecture: '{self.start}' has its own; leave this out, or start from `imagenet`")
        if not self.sets:
            raise ValueError("sets: list at least one folder")

    def rig(self) -> Config:
        return Config.load(Path(self.config)) if self.config else Config()


@dataclass(frozen=True, kw_only=True)
class Recipe(Common):
    """For `ir-training train`."""

    task: Literal["classifier"]
    clutter: tuple[str, ...] = setting((), "Folders of footage with no target, relative to --data.")
    copies: tuple[Copy, ...] = setting(("distant",), "Changed copies of each recording to learn from as well.")
    held_out: tuple[str, ...] = setting(
        (), "Patterns of the clips to validate on; by default, a quarter of each class."
    )
    drawn: float = setting(0.0, "The least share of drawn shapes, for airplane, bird, drone and helicopter.", 0, 0.9)
    refit: bool = setting(False, "After calibrating on the held-out clips, train a third longer on all of them.")
    thresholds: Thresholds = field(default_factory=Thresholds)


@dataclass(frozen=True, kw_only=True)
class PretrainRecipe(Common):
    """For `ir-training pretrain`."""

    task: Literal["byol"]
    colour: tuple[str, ...] = setting((), "Folders of colour crops, relative to --data.")
    views: Literal["plain", "value", "palette"] = setting(
        "palette", "How a thermal crop's second view differs. Unless `plain`, a colour crop's differs in HSV."
    )
    track_pairs: float = setting(0.0, "The share of pairs that are two crops of one track.", 0, 1)
    momentum: float = setting(0.99, "Of the target network's moving average.", 0, 1)
    max_crops: int = setting(200_000, "The most to cut, at 2 kB each. Each recording gets an equal share.", 100)
