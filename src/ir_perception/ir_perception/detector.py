"""From one set of shots to candidates: each group of cameras goes its way, and all share one pass of the networks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from ir_perception.arrays import Array
from ir_perception.blobs import Blob, Segmentation
from ir_perception.camera import Shot
from ir_perception.config import FusionConfig
from ir_perception.fusion.candidates import FUSED, Candidate
from ir_perception.fusion.group import AlignedGroup
from ir_perception.fusion.pixel import Blend, PixelFusion
from ir_perception.fusion.views import ViewFusion
from ir_perception.fusion.votes import Poll
from ir_perception.geometry import Rig
from ir_perception.large import AllSizes
from ir_perception.segmentation import Picture, Segmenter
from ir_perception.stopwatch import Stopwatch
from ir_perception.tracking.tracker import FAINT_REACH

SOLO_EVERY = 6  # sets, and in each one while a displaced target is in view
MAX_KNOCK, KNOCK_FIT = 160, 10  # pixels
Spots = Sequence[tuple[float, float]]


@dataclass
class Scene:
    """The pictures to search."""

    blend: Blend | None
    alone: list[Shot]


@dataclass
class Findings:
    candidates: list[Candidate] = field(default_factory=list)
    outvoted: int = 0
    truncated: bool = False


class Detector:
    def __init__(self, rig: Rig, segmenter: Segmenter, config: FusionConfig, stills: bool = False) -> None:
        self.rig, self.segmenter = rig, segmenter
        self.views = ViewFusion(rig, config)
        self._sizes = AllSizes(segmenter)
        self._group = AlignedGroup(rig, stills)
        self._since_displaced = SOLO_EVERY  # sets

    @property
    def pixel(self) -> PixelFusion | None:
        return self._group.fusion

    @property
    def misaligned(self) -> set[str]:
        """The cameras that no longer point where the calibration says."""
        return self.views.misaligned | (self.pixel.agreement.misaligned if self.pixel else set())

    @property
    def blurred(self) -> set[str]:
        """The aligned cameras that are much less sharp than the others."""
        return self.pixel.agreement.blurred if self.pixel else set()

    def reset(self) -> None:
        """Forgets what was learnt of the cameras from earlier sets."""
        self.views.reset()
        self._sizes = AllSizes(self.segmenter)
        self._since_displaced = SOLO_EVERY
        if self.pixel:
            self.pixel.reset()

    def arrange(self, shots: Sequence[Shot]) -> Scene:
        """Fuses the aligned cameras."""
        shots = [shot for shot in shots if shot.usable]
        if (blend := self._group.blend(shots)) is None:
            return Scene(None, shots)
        strays = self.misaligned - set(blend.cameras)
        alone = [shot for shot in shots if shot.camera not in blend.canvas.shapes or shot.camera in strays]
        return Scene(blend, alone)

    def search(self, scene: Scene, expected: Callable[[str], Spots], watch: Stopwatch) -> Findings:
        """`expected` gives the spots in a picture where tracks should be."""
        pictures = [Picture(shot.pixels, shot.step, shot.ignore, expected(shot.camera)) for shot in scene.alone]
        if blend := scene.blend:
            spots = [blend.canvas.from_reference(*spot) for spot in expected(FUSED)]
            pictures.append(Picture(blend.pixels, blend.step, blend.ignore, spots))
            if self._solo_due() and len(blend.cameras) > 1:
                best = min(range(len(blend.cameras)), key=lambda k: (not blend.trusted[k], blend.noise[k]))
                pictures.append(Picture(blend.layers[best], blend.step, blend.ignore))
        if not pictures:
            return Findings()
        results = self._sizes.segment(pictures, [*(shot.camera for shot in scene.alone), FUSED, FUSED][: len(pictures)])
        watch.adopt(self.segmenter.timings)
        found = Findings(truncated=any(result.truncated for result in results))
        if blend:
            poll, (fused, *solo) = Poll(blend, self.views.config), results[len(scene.alone) :]
            poll.clear(fused.blobs)
            poll.solo(solo[0].blobs if solo else [])
            poll.faint(_near(fused.faint, pictures[len(scene.alone)].hints))
            found.candidates, found.outvoted = poll.candidates, poll.outvoted
            self._since_displaced = 0 if poll.displaced else self._since_displaced + 1
        wide: dict[str, tuple[Array, Segmentation, Array | None]] = {}
        for shot, picture, result in zip(scene.alone, pictures, results, strict=False):
            if shot.camera in self.rig.layout().wide:
                wide[shot.camera] = (shot.pixels, result, shot.ignore)
            else:
                blobs = self._unexplained(shot.camera, result.blobs, found.candidates)
                found.candidates += [_lone(shot, blob, False) for blob in blobs]
                found.candidates += [_lone(shot, blob, True) for blob in _near(result.faint, picture.hints)]
        if wide:
            paired, outvoted = self.views.fuse(wide, {shot.camera: shot.stamp_ns for shot in scene.alone})
            found.candidates += paired
            found.outvoted += outvoted
        watch.lap("vote")
        return found

    def _solo_due(self) -> bool:
        """Averaging splits a near or fast target into fainter copies, so one camera is also searched on its own."""
        return self._since_displaced < SOLO_EVERY or self._since_displaced % SOLO_EVERY == 0

    def _unexplained(self, camera: str, blobs: list[Blob], candidates: Sequence[Candidate]) -> list[Blob]:
        """A knocked camera's blobs, but for those that the cameras still in line have reported."""
        if not (blobs and self.pixel and camera in self.pixel.agreement.misaligned):
            return blobs
        places = self.rig.mapping(camera).to_reference(np.array([(blob.x, blob.y) for blob in blobs]))
        known = np.array([each.points[FUSED] for each in candidates if FUSED in each.points and not each.faint])
        if not len(known):
            return blobs
        # The knock is the offset that explains most of the best blobs.
        offsets = known - places[:, None]
        tried = offsets[:4].reshape(-1, 2)
        tried = tried[np.abs(tried).max(1) < MAX_KNOCK]
        fits = [(np.abs(offsets - each).max(2) < KNOCK_FIT).any(1) for each in tried]
        explained = max(fits, key=np.sum, default=np.zeros(len(blobs), bool))
        return [blob for blob, is_known in zip(blobs, explained, strict=True) if not is_known]


def _lone(shot: Shot, blob: Blob, faint: bool) -> Candidate:
    return Candidate(blob.score, faint, {shot.camera: blob}, {shot.camera: (blob.x, blob.y)}, shot.pixels, blob)


def _near(blobs: Sequence[Blob], spots: Spots) -> list[Blob]:
    if not blobs or not spots:
        return []
    boxes = np.array([(blob.x, blob.y, blob.w, blob.h) for blob in blobs])[:, None]
    near = (np.abs(boxes[..., :2] - np.array(spots)) < FAINT_REACH + boxes[..., 2:]).all(2).any(1)
    return list(compress(blobs, near))
