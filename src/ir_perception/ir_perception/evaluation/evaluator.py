"""Takes a recording's results one by one, and gives what metrics.json and the report hold."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from ir_perception.arrays import Array
from ir_perception.camera import Camera
from ir_perception.drawing.snapshot import snapshot
from ir_perception.errors import InputError
from ir_perception.evaluation.condition import Condition
from ir_perception.evaluation.gallery import LINGER, Entry, Gallery
from ir_perception.evaluation.masks import score_mask
from ir_perception.evaluation.matching import Matches, locate, match
from ir_perception.evaluation.scores import Scores
from ir_perception.evaluation.solo import Solo
from ir_perception.evaluation.tallies import Spread, Timeline
from ir_perception.evaluation.true_masks import Masks
from ir_perception.evaluation.truth import Boxes, Label
from ir_perception.frames import Frame
from ir_perception.geometry import Rig
from ir_perception.pipeline import Pipeline
from ir_perception.sources import Recording
from ir_perception.targets import Result, Target
from ir_perception.writers import number_of

VERSION = 1  # of metrics.json
TOLERANCE = 3.0  # pixels
COASTING = 90  # sets that a track may go unseen and still be one entry of the gallery
Known = dict[str, tuple[list[Label], Array | None]]  # each scored camera's labels, and its mask


@dataclass(frozen=True)
class Rules:
    boxes: Boxes | None = None
    masks: Masks | None = None
    stills: bool = False
    tolerance: float = TOLERANCE
    labelled_only: bool = False  # a frame with no row in `boxes` is unknown, not empty
    first_frame: int = 0  # the truth's number for the first frame
    alone: bool = True  # score each camera alone too

    @property
    def cameras(self) -> Sequence[str]:
        """Those that have truth."""
        truth = self.boxes or self.masks
        return truth.cameras if truth else ()


class Evaluator:
    def __init__(self, recording: Recording, pipeline: Pipeline, rules: Rules) -> None:
        self._recording, self._pipeline, self.rules = recording, pipeline, rules
        self.timeline = Timeline()
        patience = 0 if rules.stills else LINGER
        self.galleries = {
            "worst_misses": Gallery(lambda each: each.frames - 1 / (2 + each.w * each.h), patience),
            "worst_false_alarms": Gallery(lambda each: each.frames * (each.score or 0), patience),
            "strongest_targets": Gallery(lambda each: each.frames * (each.score or 0), patience and COASTING),
        }
        self._fused, self._condition = Scores(rules.stills), Condition(pipeline)
        several = rules.alone and len(pipeline.cameras) > 1
        self._alone = {name: Scores(rules.stills) for name in rules.cameras if several}
        self._solo = Solo(pipeline, rules.stills)
        self._painters = {name: Camera(name, camera.config) for name, camera in pipeline.cameras.items()}
        self._stages: defaultdict[str, Spread] = defaultdict(Spread)
        self._seen: Counter[str] = Counter()
        self._labels: Counter[str] = Counter()
        self._tracks, self._began = 0, time.perf_counter()

    def add(self, result: Result) -> None:
        """Call it straight after the pipeline has given `result`."""
        counts = {f"{name} {state == 'ok'}": 1 for name, state in self._condition.add(result).items()}
        counts["detections"] = len(result.targets)
        self._seen.update(sets=1, detections=len(result.targets), outvoted=result.outvoted, truncated=result.truncated)
        self._labels.update(target.label for target in result.targets)
        self._tracks = max([self._tracks, *(target.track or 0 for target in result.targets)])  # ids count from 1
        for stage, seconds in result.timings.items():
            self._stages[stage].add(1000 * seconds)
        known = {frame.camera: truth for frame in result.frames if (truth := self._truth(frame, result))}
        matches = self._score(self._fused, result, known, self._pipeline.rig)
        if matches:
            found = sum(bool(subject.found_by) for subject in matches.subjects)
            counts.update(scored=1, found=found, missed=len(matches.subjects) - found, false=len(matches.false))
        self.timeline.add(counts)
        self._collect(result, matches)
        if self._alone:
            self._score_alone(result, known)

    def summary(self) -> dict[str, Any]:
        recording, rules, pipeline, span = self._recording, self.rules, self._pipeline, self._fused.span
        warnings = rules.boxes.warnings() if rules.boxes else []
        if rules.masks and not self._fused.masks.pictures:
            raise InputError(f"{rules.masks.path}: no mask has the name or the number of a frame")
        if rules.masks and not rules.boxes and (bare := span.count - self._fused.counts["frames"]):
            warnings.append(f"{bare} of {span.count} frames have no mask, and are not scored.")
        if rules.cameras and (others := [name for name in pipeline.cameras if name not in rules.cameras]):
            warnings.append(
                f"The truth is for {', '.join(rules.cameras)}: what only {', '.join(others)} saw is not scored."
            )
        if truncated := self._seen["truncated"]:
            warnings.append(f"{truncated} sets reached a limit and may lack targets; raise detection.max_windows.")
        scores, layout = self._fused.summary(), pipeline.rig.layout()
        seconds, took = span.count * (span.period or 0), time.perf_counter() - self._began
        cameras = {
            name: {
                "source": source,
                "fusion": "pixel" if name in layout.aligned else "views" if name in layout.wide else "independent",
                "health": self._condition.summary(name, recording.gate),
                "alone": self._alone[name].summary() if name in self._alone else None,
            }
            for name, source in recording.sources.items()
        }
        return {
            "version": VERSION,
            **(scores if rules.cameras else dict.fromkeys(scores)),
            "warnings": warnings,
            "truth": [str(each.path) for each in (rules.boxes, rules.masks) if each],
            "tolerance": rules.tolerance,
            "model": pipeline.config.model,
            "threshold": pipeline.detector.segmenter.threshold,
            **self._seen,
            "seconds": None if rules.stills else seconds,
            "tracks": self._tracks,
            "labels": dict(sorted(self._labels.items())),
            "cameras": cameras,
            **{name: [entry.to_dict() for entry in gallery.entries()] for name, gallery in self.galleries.items()},
            "timing": {
                "backend": pipeline.backend.name,
                "seconds": took,
                "stages_ms": {stage: spread.summary() for stage, spread in self._stages.items()},
            },
        }

    def close(self) -> None:
        self._solo.close()

    def _truth(self, frame: Frame, result: Result) -> tuple[list[Label], Array | None] | None:
        rules, number = self.rules, self._number(frame, result)
        mask = rules.masks.mask(frame, number) if rules.masks else None
        if rules.boxes and frame.camera in rules.cameras:
            labels = rules.boxes.labels(frame, number)
            return None if labels is None and rules.labelled_only else (labels or [], mask)
        if rules.masks and mask is not None and not rules.boxes:
            return rules.masks.labels(frame.camera, mask), mask
        return None

    def _score(self, scores: Scores, result: Result, known: Known, rig: Rig | None) -> Matches | None:
        scores.follow(result)
        if not (frames := [frame for frame in result.frames if frame.camera in known]):
            return None
        labels = [label for frame in frames for label in known[frame.camera][0]]
        scores.add(matches := match(labels, locate(result, known, rig), self.rules.tolerance, scores.last_ids))
        for frame in frames:
            if (mask := known[frame.camera][1]) is not None:
                scores.masks += score_mask(result.mask(frame) > 0, mask)
        return matches

    def _score_alone(self, result: Result, known: Known) -> None:
        was_running, results = self._solo.running, self._solo.process(result)
        for name, scores in self._alone.items():
            if self._solo.running and not was_running:  # its ids are not those of the rig's own pipeline
                scores.end_tracks()
                scores.last_ids.clear()
            if name in results:
                self._score(scores, results[name], known, None)

    def _collect(self, result: Result, matches: Matches | None) -> None:
        frames = {frame.camera: frame for frame in result.frames}
        shot = cache(lambda camera: self._painters[camera].prepare(frames[camera]))

        def draw(each: Entry) -> Array:
            return snapshot(shot(each.camera), each.x, each.y, (each.w, each.h))

        def entry(camera: str, *facts: Any) -> Entry:
            return Entry(camera, self._number(frames[camera], result), frames[camera].name, *facts)

        def seen(target: Target) -> Entry:
            view = min(target.views, key=lambda view: view.camera not in self.rules.cameras)
            return entry(view.camera, view.x, view.y, view.w, view.h, target.label, target.track, target.score)

        if matches:
            labels = [subject.labels[0] for subject in matches.subjects if not subject.found_by]
            misses = (entry(each.camera, *each.centre, each.w, each.h, each.kind, each.track) for each in labels)
            self.galleries["worst_misses"].add(misses, draw)
            self.galleries["worst_false_alarms"].add(map(seen, matches.false), draw)
        if not self.rules.cameras:
            shown = [target for target in result.targets if self.rules.stills or target.track is not None]
            self.galleries["strongest_targets"].add(map(seen, shown), draw)

    def _number(self, frame: Frame, result: Result) -> int:
        return self.rules.first_frame + number_of(frame, result)
