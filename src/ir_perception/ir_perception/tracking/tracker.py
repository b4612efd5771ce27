"""Starts, confirms, holds and ends tracks."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count

from ir_perception.arrays import Array
from ir_perception.classification import Belief
from ir_perception.config import TrackingConfig
from ir_perception.fusion.candidates import Candidate
from ir_perception.tracking.assignment import assign
from ir_perception.tracking.track import Track

GATE, FAINT_GATE = 4.0, 3.0  # sigmas
SLACK = 4.0  # pixels: always near enough
FAINT_REACH = 12.0  # pixels: a faint blob further from its prediction is likelier clutter
MIN_HITS = 3
SURE = 0.8  # of the way from the threshold to 1
BRIEF = 0.1  # seconds that an unconfirmed track lasts unseen, and at least two sets
HOLD = 3.0  # seconds that faint sightings alone may hold a track
MAX_TRACKS = 1024


class Tracker:
    """Each set is `advance`, then `update`. Ids are never used twice."""

    def __init__(self, config: TrackingConfig, new_belief: Callable[[], Belief]) -> None:
        self.config = config
        self.threshold = 0.5  # the segmenter's
        self.tracks: list[Track] = []
        self.time = 0.0
        self._dt = 0.0
        self._new_belief, self._ids = new_belief, count(1)

    def advance(self, dt: float, motions: Mapping[str, Array]) -> None:
        """Predicts the tracks `dt` seconds on. `motions` has the affine motion of the scenery in each picture."""
        self.time, self._dt = self.time + dt, dt
        self.tracks = [track for track in self.tracks if self._lasts(track)]
        affines = {picture: motion.tolist() for picture, motion in motions.items()}
        for track in self.tracks:
            for picture, each in track.filters.items():
                each.predict(dt)
                if picture in affines:
                    each.carry(affines[picture])

    def expected(self, picture: str) -> list[tuple[float, float]]:
        """Where a faint sighting would hold a track."""
        return [(f.x, f.y) for track in self.tracks if self._holds(track) and (f := track.filters.get(picture))]

    def update(self, candidates: Sequence[Candidate]) -> list[Track]:
        """The tracks that were seen in this set: one for each clear candidate, and those that a faint one held."""
        clear = [candidate for candidate in candidates if not candidate.faint]
        faint = [candidate for candidate in candidates if candidate.faint]
        confirmed = [track for track in self.tracks if track.id is not None]
        step = max(self.config.max_speed * self._dt, SLACK)
        pairs: dict[Track, Candidate] = {}

        def match(tracks: Sequence[Track], pool: Sequence[Candidate], *limits: float) -> None:
            taken = set(pairs.values())
            pairs.update(assign([t for t in tracks if t not in pairs], [c for c in pool if c not in taken], *limits))

        match(confirmed, clear, GATE, SLACK, 3 * step)
        match([track for track in confirmed if self._holds(track)], faint, FAINT_GATE, SLACK, FAINT_REACH)
        match([track for track in self.tracks if track.id is None], clear, GATE, SLACK, 1.5 * step)
        # Under an empty sky a jolt of the platform cannot be measured, and throws a target out of its gate.
        match([track for track in confirmed if track.misses < 2], clear, GATE, step, step)
        taken = set(pairs.values())
        for candidate in clear:
            if candidate not in taken:
                track = Track(self._new_belief(), self.time, candidate, self.time, self.time, candidate.score)
                pairs[track] = candidate
                if len(self.tracks) < MAX_TRACKS:
                    self.tracks.append(track)
        for track in self.tracks:
            track.misses += 1
        for track, candidate in pairs.items():
            track.sight(candidate, self.time, self.config.max_speed / 3)
            if track.id is None and self._proven(track):
                track.id = next(self._ids)
        return list(pairs)

    def _proven(self, track: Track) -> bool:
        """Clutter lasts as long as a target does, but scores lower and stays put. A target need escape only one."""
        sure = track.score >= self.threshold + SURE * (1 - self.threshold)
        return track.hits >= MIN_HITS and self.time - track.born >= self.config.confirm_time and (sure or track.moved)

    def _holds(self, track: Track) -> bool:
        """Faint evidence carries only a track that has moved, and no longer than it was clear: clutter has it too."""
        earned = min(track.seen_clearly - track.born, HOLD)
        return track.id is not None and track.moved and self.time - track.seen_clearly <= earned

    def _lasts(self, track: Track) -> bool:
        unseen = self.time - track.seen
        earned = 0.0 if track.id is None else min(2 * (track.seen_clearly - track.born), self.config.coast_time)
        return unseen <= max(earned, BRIEF) or (track.misses < 2 and unseen <= max(self.config.coast_time, 2.0))
