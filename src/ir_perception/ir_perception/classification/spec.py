"""The classifier's part of a bundle's manifest."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ir_perception.arrays import Array
from ir_perception.inference import NetworkSpec
from ir_perception.schema import setting

UNKNOWN = "unknown"
# What a motion model may name. Stored manifests rest on each name's meaning: another measure needs another name.
MASK_FEATURES = ("speed", "acceleration", "wobble", "mask_flutter", "outline_flutter", "area_flutter")
GLINT_FEATURES = (
    *("pace", "swerve", "turning", "surging", "winding", "jolting", "bobbing"),
    *("glow_beat", "glow_drift", "footprint_beat", "footprint_drift", "shape_beat", "shape_drift"),
    *("slant", "elongation"),
)
MOTION_FEATURES = MASK_FEATURES + GLINT_FEATURES


@dataclass(frozen=True)
class CropSpec:
    """How a target is cut from its picture."""

    side: int = setting(32, "Cells across a crop.", 16, 256)
    min_window: float = setting(16.0, "Pixels across the window of a small target.", 4)
    context: float = setting(2.0, "The window of a larger target, in target lengths.", 1)


@dataclass(frozen=True)
class Calibration:
    """Factors on logits that make a score the chance of being right, fitted on held-out clips."""

    single: float = setting(1.0, "For one crop.", 0)
    pooled: float = setting(1.0, "For the mean over a long track.", 0)
    motion: float = setting(0.5, "For the evidence of motion.", 0)


@dataclass(frozen=True)
class MotionSpec:
    """A quadratic model from the features of a track's motion to a logit for each label."""

    mean: tuple[float, ...]
    spread: tuple[float, ...]
    weights: tuple[tuple[float, ...], ...]
    features: tuple[str, ...] = MASK_FEATURES  # the first says whether the target moves
    at_rest: float = setting(0.0, "The share of its evidence that counts for a target that stays in place.", 0, 1)

    def __post_init__(self) -> None:
        if strangers := [name for name in self.features if name not in MOTION_FEATURES]:
            raise ValueError(f"this release cannot measure the feature '{strangers[0]}'; upgrade it")
        if self.features[:1] not in (MASK_FEATURES[:1], GLINT_FEATURES[:1]):
            raise ValueError(f"the first feature must be '{MASK_FEATURES[0]}' or '{GLINT_FEATURES[0]}'")
        count = len(self.features)
        if {len(self.mean), len(self.spread)} != {count} or min(self.spread) <= 0:
            raise ValueError(f"expected {count} means and as many positive spreads")
        terms = (count + 1) * (count + 2) // 2
        if any(len(row) != terms for row in self.weights):
            raise ValueError(f"expected {terms} weights in each row")

    @cached_property
    def arrays(self) -> tuple[Array, Array, Array]:
        return np.array(self.mean), np.array(self.spread), np.array(self.weights)


@dataclass(frozen=True)
class Thresholds:
    """When a target is `unknown`."""

    min_pixels: int = setting(3, "A mask of fewer pixels has no shape; only its motion can name it.", 0)
    min_score: float = setting(0.35, "The least score of a named class.", 0, 1)
    max_clutter: float = setting(0.9, "The highest chance of being none of the classes.", 0, 1)


@dataclass(frozen=True)
class ClassifierSpec:
    network: NetworkSpec  # gives a logit for each label, then the logit of being none of them
    labels: tuple[str, ...]
    crop: CropSpec = field(default_factory=CropSpec)
    calibration: Calibration = field(default_factory=Calibration)
    thresholds: Thresholds = field(default_factory=Thresholds)
    motion: MotionSpec | None = None
    weights: str | None = None  # a checkpoint beside the network, for fine-tuning
    training_data: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(set(self.labels)) < max(len(self.labels), 2) or UNKNOWN in self.labels:
            raise ValueError(f"labels must be two or more different names other than '{UNKNOWN}'")
        if self.motion and len(self.motion.weights) != len(self.labels):
            raise ValueError("motion needs a row of weights for each label")
        if self.network.side != self.crop.side:
            raise ValueError(f"the network reads {self.network.side} cells across, but crops have {self.crop.side}")

    def networks(self) -> list[NetworkSpec]:
        return [self.network]
