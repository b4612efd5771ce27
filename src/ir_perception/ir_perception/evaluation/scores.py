"""Adds up the matches of one way of looking: the whole rig, or one camera alone."""

import math
from collections import Counter, OrderedDict
from collections.abc import Collection
from itertools import accumulate
from typing import Any

from ir_perception.evaluation.masks import MaskScore
from ir_perception.evaluation.matching import Matches, Subject
from ir_perception.evaluation.tallies import Span, Spread
from ir_perception.targets import Result

LEVELS = 200  # of the score, on the ROC
REMEMBERED = 4096  # true tracks whose last id is kept
UNCLASSED = ("", "unknown")


class Scores:
    def __init__(self, stills: bool) -> None:
        self.span, self.masks = Span(), MaskScore()
        self.last_ids: OrderedDict[str, int] = OrderedDict()  # by true track
        self.counts: Counter[str] = Counter()
        self._stills = stills
        self._found, self._false = [0] * LEVELS, [0] * LEVELS
        self._confusion: Counter[tuple[str, str]] = Counter()
        self._pixels, self._metres = Spread(), Spread()
        self._tracks: dict[int, int] = {}  # of each live one: its true sightings less its false ones

    def add(self, matches: Matches) -> None:
        self.counts.update(frames=1, targets=len(matches.subjects), false=len(matches.false))
        for subject in matches.subjects:
            if subject.found_by:
                self._add_found(subject)
        for target in matches.false:
            self._false[_level(target.score)] += 1
        true = [(target, 1) for subject in matches.subjects for target in subject.found_by]
        for target, worth in (*true, *((target, -1) for target in matches.false)):
            if target.track is not None:
                self._tracks[target.track] = self._tracks.get(target.track, 0) + worth

    def follow(self, result: Result) -> None:
        """Every result, scored or not."""
        self.span.add(result.stamp_ns)
        self.end_tracks({target.track for target in (*result.targets, *result.coasting)})

    def end_tracks(self, but: Collection[int | None] = ()) -> None:
        for track in [track for track in self._tracks if track not in but]:
            self.counts["false_tracks"] += self._tracks.pop(track) < 0

    def summary(self) -> dict[str, Any]:
        """A figure that the truth or the recording cannot give is None."""
        self.end_tracks()
        counts, masks = self.counts, self.masks
        hours = 0 if self._stills else counts["frames"] * (self.span.period or 0) / 3600
        classed = {pair: count for pair, count in self._confusion.items() if pair[0] not in UNCLASSED}
        right = sum(count for (true, said), count in classed.items() if true == said)
        confusion: dict[str, dict[str, int]] = {}
        for (true, said), count in sorted(self._confusion.items()):
            confusion.setdefault(true, {})[said] = count
        return {
            "pd": _ratio(100 * counts["found"], counts["targets"]),
            "false_alarms_per_frame": _ratio(counts["false"], counts["frames"]),
            "false_alarms_per_hour": _ratio(counts["false"], hours),
            "false_tracks_per_hour": _ratio(counts["false_tracks"], hours),
            "iou": masks.iou if masks.union else None,
            "mask_pd": masks.pd if masks.targets else None,
            "mask_fa": masks.fa if masks.pictures else None,
            "class_accuracy": _ratio(100 * right, sum(classed.values())),
            "id_switches": counts["switches"] if counts["tracked"] else None,
            "pixel_error": self._pixels.summary(),
            "position_error_m": self._metres.summary(),
            "frames_scored": counts["frames"],
            "targets": counts["targets"],
            "found": counts["found"],
            "located": self._metres.count,
            "false_alarms": counts["false"],
            "false_tracks": counts["false_tracks"],
            "confusion": confusion,
            "roc": self._roc(),
        }

    def _add_found(self, subject: Subject) -> None:
        target, label = subject.found_by[0], subject.labels[0]
        self.counts["found"] += 1
        self._found[_level(max(each.score for each in subject.found_by))] += 1
        self._pixels.add(subject.error)
        if kind := next((each.kind for each in subject.labels if each.kind), ""):
            self._confusion[kind, target.label.casefold()] += 1
        if target.position and (position := next((each.position for each in subject.labels if each.position), None)):
            self._metres.add(math.dist(position, target.position))
        if label.track and target.track is not None:
            self.counts.update(tracked=1, switches=self.last_ids.pop(label.track, target.track) != target.track)
            self.last_ids[label.track] = target.track
            if len(self.last_ids) > REMEMBERED:
                self.last_ids.popitem(last=False)

    def _roc(self) -> list[dict[str, float | None]]:
        """What remains of the targets that score at least each threshold, from the strictest down."""
        sums = zip(range(LEVELS - 1, -1, -1), accumulate(self._found[::-1]), accumulate(self._false[::-1]), strict=True)
        return [
            {
                "threshold": level / LEVELS,
                "pd": _ratio(100 * found, self.counts["targets"]),
                "false_alarms_per_frame": false / self.counts["frames"],
            }
            for level, found, false in sums
            if self._found[level] or self._false[level]
        ]


def _level(score: float) -> int:
    return min(int(score * LEVELS), LEVELS - 1)


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
