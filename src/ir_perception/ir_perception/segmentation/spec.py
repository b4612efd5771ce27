"""The segmenter's part of a bundle's manifest."""

from dataclasses import dataclass, field

from ir_perception.inference import NetworkSpec
from ir_perception.schema import setting


@dataclass(frozen=True)
class Contrast:
    """How a picture becomes the networks' input. See `normalise`."""

    block: int = setting(16, "Pixels a side of the blocks whose 5x5 median is the background.", 1)
    quiet: float = setting(12.0, "The unit is at least this many times the 25th percentile of the contrast.", 0)
    busy: float = setting(0.125, "The unit is at least this many times the 95th percentile of the contrast.", 0)
    levels: float = setting(4.0, "The unit is at least this many grey levels.", 0.001)


@dataclass(frozen=True)
class Decision:
    """How the networks' probabilities become targets."""

    threshold: float = setting(0.5, "The score at which a blob is a target.", 0, 1)
    candidate: float = setting(0.05, "The scout's probability at which a cell is refined.", 0.0001, 0.9999)
    cold_candidate: float = setting(0.4, "The same, for a cold target.", 0.0001, 0.9999)
    scout_share: float = setting(0.5, "The scout's weight in a score; the refiner has the rest.", 0, 1)
    judge_share: float = setting(0.8, "The judge's weight in a score; the other two have the rest.", 0, 1)
    cold_doubt: float = setting(1.5, "Taken off the judge's logit for a cold blob: they are rarer than in training.", 0)


@dataclass(frozen=True)
class SegmenterSpec:
    """A scout and a refiner, or one full-frame network in the scout's place, and perhaps a judge. All give logits.

    A scout with a second output channel marks cold targets in it.
    """

    scout: NetworkSpec
    cell: int  # pixels a side for each of the scout's outputs
    multiple: int  # the scout's input is padded to a multiple of this
    refiner: NetworkSpec | None = None
    window: int = 0  # side of the refiner's output, which is the middle of its input
    judge: NetworkSpec | None = None  # gives one logit for each blob
    contrast: Contrast = field(default_factory=Contrast)
    decision: Decision = field(default_factory=Decision)
    weights: str | None = None  # the checkpoint that fine-tuning starts from
    training_data: tuple[str, ...] = ()

    def networks(self) -> list[NetworkSpec]:
        return [network for network in (self.scout, self.refiner, self.judge) if network]
