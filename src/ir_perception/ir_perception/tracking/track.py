"""One target over time."""

from dataclasses import dataclass, field

from ir_perception.arrays import Array
from ir_perception.classification import Belief
from ir_perception.fusion.candidates import FUSED, Candidate
from ir_perception.tracking.filters import PixelFilter, SpaceFilter

MOVED = 2.0  # pixels, beyond half its size
SMOOTHING = 0.2  # the share of a new sighting in `score`


def variance(candidate: Candidate) -> float:
    """Of its centroid, which wanders over a large target as its outline changes."""
    return (0.7 + 0.1 * max(candidate.blob.w, candidate.blob.h)) ** 2


@dataclass(eq=False)
class Track:
    """Times are in seconds."""

    belief: Belief
    born: float
    last: Candidate  # its latest sighting,
    seen: float  # and when that was
    seen_clearly: float
    score: float  # a running mean
    id: int | None = None  # None until confirmed
    hits: int = 0  # clear sightings
    misses: int = 0  # sets in a row without a sighting
    classified: float = -1.0
    witness: str = ""  # the camera whose view `belief` follows
    travel: complex = 0j  # pixels since it was born, against the scenery
    moved: bool = False  # ever
    filters: dict[str, PixelFilter] = field(default_factory=dict)  # by picture
    space: SpaceFilter | None = None

    def sight(self, candidate: Candidate, time: float, speed: float) -> None:
        """`speed` is the spread of velocity, in pixels a second, for a picture that shows it for the first time."""
        self._show(candidate, time)
        for picture, (x, y) in candidate.points.items():
            if picture in self.filters:
                self.filters[picture].update(x, y, variance(candidate))
            else:
                self.filters[picture] = PixelFilter(x, y, variance(candidate), speed**2)
        # A picture that has lost it while another has it would only match strangers.
        self.filters = {name: each for name, each in self.filters.items() if name in candidate.points or each.pp < 100}
        self.last, self.seen, self.misses = candidate, time, 0
        self.score += SMOOTHING * (candidate.score - self.score)
        if not candidate.faint:
            self.hits, self.seen_clearly = self.hits + 1, time

    def _show(self, candidate: Candidate, time: float) -> None:
        """How it moves is evidence of its class. One camera's account of that is kept to for as long as it lasts."""
        camera = self.witness if self.witness in candidate.views else next(iter(candidate.views))
        known = self.filters.get(camera if camera in candidate.points else FUSED)
        blob, shift = candidate.views[camera], known.carried if known and camera == self.witness else None
        self.belief.observe(blob, time, shift, (candidate.pixels, candidate.blob))
        if shift is not None:
            before = self.last.views[camera]
            self.travel += complex(blob.x - before.x - shift[0], blob.y - before.y - shift[1])
            self.moved |= abs(self.travel) > MOVED + max(blob.w, blob.h) / 2
        self.witness = camera

    def locate(self, position: Array, covariance: Array, time: float) -> None:
        if self.space is None:
            self.space = SpaceFilter(position, covariance, time)
        else:
            self.space.update(position, covariance, time)
