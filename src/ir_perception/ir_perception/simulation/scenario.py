"""What to simulate."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ir_perception.config import MAX_CAMERAS
from ir_perception.errors import InputError

MAX_TARGETS = 50
MIN_SIDE, MAX_SIDE = 32, 4096
Kind = Literal["drone", "bird", "airplane", "point"]


@dataclass(frozen=True)
class Fault:
    """Something wrong with one camera, from `start` to `end` seconds.

    `amount` is the blur's sigma in pixels (3), the knock in pixels (40), the share of the view that is hidden, from
    the left (0.5), or the factor on the noise (4).
    """

    camera: str
    kind: Literal["dead", "frozen", "blurred", "noisy", "knocked", "occluded"]
    start: float = 0.0
    end: float = math.inf
    amount: float | None = None

    @property
    def strength(self) -> float:
        usual = {"blurred": 3.0, "knocked": 40.0, "occluded": 0.5, "noisy": 4.0}
        return usual.get(self.kind, 1.0) if self.amount is None else self.amount


@dataclass(frozen=True)
class Scenario:
    """Levels are in counts at a gain of 1. `noise`, `gain` and `offset` take one value, or one for each camera."""

    rig: Literal["aligned", "wide"] = "aligned"
    scene: str | Path | None = None  # a video or picture, stretched to the first camera's view; None: procedural
    seed: int = 0
    cameras: int = 3
    width: int = 640
    height: int = 512
    rate: float = 30.0
    focal: float | None = None  # px; None: 1000 for every 640 of width
    baseline: float | None = None  # m between neighbours; None: 0.06 aligned, 10 wide
    clutter: float = 1.0  # of the procedural scene; 0 gives a flat one

    targets: int = 3
    kinds: tuple[Kind, ...] = ("drone", "bird", "airplane")  # taken in turn
    contrast: float | None = None  # of a target's peak, negative for cold ones; None: 200, or more in a harsh scene
    size: float | None = None  # the targets' width in px; None: each kind's own
    distance: float = 150.0  # m, about; airplanes are three times as far
    speed: float = 1.0  # a factor on the targets' speeds; 0 makes them hover
    approach: float = 0.0  # seconds in which the first target comes so close that it is 100 px wide

    noise: float | tuple[float, ...] = 5.0
    gain: float | tuple[float, ...] | None = None  # None: drawn from 0.85 to 1.15
    offset: float | tuple[float, ...] | None = None  # None: drawn from -400 to 400
    misalignment: float = 6.0  # px, the most that a camera's aim differs from the first one's
    distortion: float = 0.0  # k1 of the lenses; -0.3 is a strong barrel
    jitter: float = 0.0  # seconds, the standard deviation of the stamps' error
    free_running: bool = False  # each camera exposes at its own, slowly drifting phase
    fixed_pattern: float = 0.0  # standard deviation of each pixel's and each column's lasting offset
    insects: int = 0  # these three are for each camera, and no other sees them
    glints: int = 0
    stuck_pixels: int = 0
    pan: float = 0.0  # px that the platform swings to each side, every 8 seconds
    shake: float = 0.0  # px, the standard deviation of its tremble
    faults: tuple[Fault, ...] = ()

    def __post_init__(self) -> None:
        for name, low, high in (
            ("cameras", 1, MAX_CAMERAS),
            ("targets", 0, MAX_TARGETS),
            ("width", MIN_SIDE, MAX_SIDE),
            ("height", MIN_SIDE, MAX_SIDE),
            ("rate", 0.1, 1000),
            ("seed", 0, 2**63),
        ):
            if not low <= getattr(self, name) <= high:
                raise InputError(f"{name} must be from {low} to {high}, got {getattr(self, name)}")
        for name in ("noise", "gain", "offset"):
            if isinstance(values := getattr(self, name), tuple) and len(values) != self.cameras:
                raise InputError(f"{name} needs one value, or one for each of the {self.cameras} cameras")
        for fault in self.faults:
            if fault.camera not in self.names:
                raise InputError(f"there is no camera '{fault.camera}' to be {fault.kind}: {', '.join(self.names)}")

    @property
    def names(self) -> tuple[str, ...]:
        usual = {1: ("center",), 2: ("left", "right"), 3: ("left", "center", "right")}
        return usual.get(self.cameras) or tuple(f"cam{number}" for number in range(self.cameras))

    @property
    def focal_px(self) -> float:
        return self.focal or self.width * 1000 / 640

    @property
    def spacing(self) -> float:
        return {"aligned": 0.06, "wide": 10.0}[self.rig] if self.baseline is None else self.baseline
