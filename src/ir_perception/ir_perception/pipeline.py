"""The whole job, free of ROS: one set of frames in, its targets out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ir_perception.arrays import Array
from ir_perception.bundle import Bundle
from ir_perception.camera import Camera
from ir_perception.classification import Classifier
from ir_perception.config import Config
from ir_perception.detector import Detector, Scene
from ir_perception.errors import InputError
from ir_perception.frames import DEFAULT_PERIOD, SECOND, Frame
from ir_perception.fusion.candidates import FUSED
from ir_perception.geometry import Rig
from ir_perception.inference import open_backend
from ir_perception.locator import describe
from ir_perception.segmentation import Segmenter
from ir_perception.stopwatch import NETWORKS, Stopwatch
from ir_perception.targets import Result
from ir_perception.tracking.motion import Motion
from ir_perception.tracking.track import Track
from ir_perception.tracking.tracker import Tracker

MAX_TARGETS = 512  # in a set; the best are kept, and the result says that it is truncated
MAX_CROPS = 16  # classified in a set; a crowd takes turns
ANY_CAMERA = "camera"


class Pipeline:
    """Give it sets in time order, from one thread at a time. With `stills`, nothing carries over between them."""

    def __init__(
        self, config: Config | None = None, stills: bool = False, classifier: Classifier | None = None
    ) -> None:
        self.config, self._stills = config or Config(), stills
        self._open = not self.config.cameras  # it takes whichever cameras come, as independent ones
        self.cameras = {name: Camera(name, self.config.camera(name)) for name in self.config.cameras}
        self.rig = Rig(replace(self.config, cameras=self.config.cameras or (ANY_CAMERA,)))
        self.bundle = Bundle.open(self.config.model)
        self.backend = open_backend(self.config.backend, self.config.threads)
        try:
            self._classifier = classifier or Classifier(self.bundle, self.backend)
            self.detector = Detector(self.rig, Segmenter(self.bundle, self.backend), self.config.fusion, stills)
        except BaseException:
            self.close()
            raise
        self._tracker = Tracker(self.config.tracking, self._classifier.belief)
        self._motions: dict[str, Motion] = {}
        self._index = 0
        self._stamp: int | None = None
        self._frame_id = ""
        self.tune(self.config)

    def tune(self, config: Config) -> None:
        """Takes the settings that may change between sets: `detection`, `tracking` and `fusion` but for its mode."""
        fusion = replace(config.fusion, mode=self.config.fusion.mode)
        self.config = replace(self.config, detection=config.detection, tracking=config.tracking, fusion=fusion)
        segmenter = self.detector.segmenter
        segmenter.threshold = config.detection.threshold or self.bundle.manifest.segmenter.decision.threshold
        segmenter.max_windows = config.detection.max_windows
        self.detector.views.config, self.detector.views.threshold = fusion, segmenter.threshold
        self._tracker.config, self._tracker.threshold = config.tracking, segmenter.threshold

    def process(self, frames: Iterable[Frame]) -> Result:
        """The targets in frames that were taken together. Cameras may be missing."""
        watch, frames = Stopwatch(), self._in_order(list(frames))
        stamp = min(int(frame.stamp_ns) for frame in frames)
        if self._stills or (self._stamp is not None and stamp < self._stamp):
            self.reset()
        shots = [self.cameras[frame.camera].prepare(frame) for frame in frames]
        for frame in frames:
            self.rig.observe(frame.camera, frame.pixels.shape[1], frame.pixels.shape[0], frame.frame_id)
        watch.lap("prepare")
        scene = self.detector.arrange(shots)
        watch.lap("fuse")
        dt, self._stamp = 0 if self._stamp is None else stamp - self._stamp, stamp
        self._tracker.advance((dt or DEFAULT_PERIOD) / SECOND, {} if self._stills else self._motion(scene))
        watch.lap("track")
        found = self.detector.search(scene, self._tracker.expected, watch)
        best = sorted(found.candidates, key=lambda candidate: -candidate.score)
        seen = sorted(self._tracker.update(best[:MAX_TARGETS]), key=lambda track: -track.last.score)
        watch.lap("track")
        self._classify(seen)
        watch.lap("classify")
        watch.adopt({NETWORKS: self._classifier.network_seconds})
        coasting = [track for track in self._tracker.tracks if track.id is not None and track.misses]
        output = self.rig.output(stamp)
        if output.frame_id != self._frame_id:
            self._frame_id = output.frame_id
            for track in self._tracker.tracks:
                track.space = None
        targets = describe(seen + coasting, self._tracker.time, self.rig, output)
        watch.lap("locate")
        self._index += 1
        return Result(
            index=self._index - 1,
            stamp_ns=stamp,
            frames=tuple(frames),
            targets=targets[: len(seen)],
            coasting=targets[len(seen) :],
            frame_id=output.frame_id,
            outvoted=found.outvoted,
            truncated=found.truncated or any(not candidate.faint for candidate in best[MAX_TARGETS:]),
            fused=scene.blend.pixels if scene.blend else None,
            timings=watch.finish(),
        )

    def reset(self) -> None:
        """Forgets the tracks. A stamp older than the last set's does the same."""
        self._tracker.tracks.clear()
        self._motions.clear()
        self.detector.reset()
        self._stamp = None
        for camera in self.cameras.values():
            camera.forget()

    def close(self) -> None:
        self.backend.close()

    def __enter__(self) -> Pipeline:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _in_order(self, frames: list[Frame]) -> list[Frame]:
        by_camera = {frame.camera: frame for frame in frames}
        if not frames or len(by_camera) < len(frames):
            raise InputError("a set needs at least one frame, and at most one from each camera")
        if new := [name for name in by_camera if name not in self.cameras]:
            if not self._open:
                raise InputError(f"camera '{new[0]}' is not among the config's: {', '.join(self.cameras)}")
            self.config = replace(self.config, cameras=(*self.cameras, *new))
            self.cameras.update((name, Camera(name, self.config.camera(name))) for name in new)
            self.rig = Rig(self.config)
            self.detector = Detector(self.rig, self.detector.segmenter, self.config.fusion, self._stills)
            self.tune(self.config)
        return [by_camera[name] for name in self.cameras if name in by_camera]

    def _motion(self, scene: Scene) -> dict[str, Array]:
        pictures = {shot.camera: shot.pixels for shot in scene.alone}
        if scene.blend:
            pictures[FUSED] = scene.blend.pixels
        motions = {name: self._motions.setdefault(name, Motion()).measure(each) for name, each in pictures.items()}
        if scene.blend and (affine := motions[FUSED]) is not None:  # tracks are in the first camera's pixels
            canvas, linear = scene.blend.canvas, affine[:, :2]
            shift = (affine[:, 2] + canvas.origin - linear @ canvas.origin) / canvas.scale
            motions[FUSED] = np.column_stack([linear, shift])
        return {name: motion for name, motion in motions.items() if motion is not None}

    def _classify(self, seen: Sequence[Track]) -> None:
        time = self._tracker.time
        due = sorted((track for track in seen if track.belief.due(time)), key=lambda track: track.classified)
        due = due if self._stills else due[:MAX_CROPS]
        crops = [(track.last.pixels, track.last.blob) for track in due]
        for track, evidence in zip(due, self._classifier.classify(crops), strict=True):
            track.belief.add(evidence, time)
            track.classified = time
