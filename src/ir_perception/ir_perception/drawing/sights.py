"""The pictures of a set, each camera's and the fused one, and where a target lies in each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ir_perception.arrays import Array
from ir_perception.camera import Camera, Shot
from ir_perception.frames import Frame
from ir_perception.fusion.candidates import FUSED
from ir_perception.fusion.group import AlignedGroup
from ir_perception.fusion.pixel import PixelFusion
from ir_perception.geometry import Rig
from ir_perception.targets import Target, View


@dataclass(frozen=True, eq=False)
class Sight:
    name: str  # a camera's, or FUSED
    pixels: Array  # grey and white-hot, in counts
    noise: float
    stamp_ns: int
    note: str = ""


class Sights:
    """Prepares and fuses by the pipeline's own code, so the perception node need not send any picture."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self._cameras = {name: Camera(name, rig.config.camera(name)) for name in rig.config.cameras}
        self._group = AlignedGroup(rig)

    def of(self, frames: Sequence[Frame]) -> dict[str, Sight]:
        shots = [self._cameras[frame.camera].prepare(frame) for frame in frames]
        for frame in frames:
            self.rig.observe(frame.camera, frame.pixels.shape[1], frame.pixels.shape[0], frame.frame_id)
        sights = {
            each.camera: Sight(each.camera, each.pixels, each.noise, each.stamp_ns, "" if each.usable else each.state)
            for each in shots
        }
        fused = self._fuse(shots)
        return {FUSED: fused, **sights} if fused else sights

    @property
    def fusing(self) -> bool:
        return self._fusion is not None and bool(self.rig.layout().aligned)

    def source(self, target: Target, name: str) -> View | None:
        """The view that places a target in that picture: its own, or else one from a camera aligned with it."""
        aligned = self._fusion.canvas.shapes if self._fusion and self.fusing else {}
        own = [view for view in target.views if view.camera == name]
        others = [view for view in target.views if view.camera in aligned and (name == FUSED or name in aligned)]
        return next(iter(own + others), None)

    def carry(self, points: Array, camera: str, name: str) -> Array:
        """Nx2 pixels of the camera that `source` gave, as pixels of that picture."""
        if camera == name or self._fusion is None:
            return points
        points, canvas = self.rig.mapping(camera).to_reference(points), self._fusion.canvas
        return points * canvas.scale - canvas.origin if name == FUSED else self.rig.mapping(name).from_reference(points)

    def spot(self, view: View, name: str) -> Array | None:
        point = self.carry(np.array([[view.x, view.y]]), view.camera, name)[0]
        return point if np.isfinite(point).all() else None

    @property
    def _fusion(self) -> PixelFusion | None:
        return self._group.fusion

    def _fuse(self, shots: Sequence[Shot]) -> Sight | None:
        if (blend := self._group.blend(shots)) is None or self._fusion is None:
            return None
        noise = sum(sigma**-2 for sigma in blend.noise) ** -0.5
        weights = ", ".join(f"{name} {weight:.0%}" for name, weight in self._fusion.weights.items())
        return Sight(FUSED, blend.pixels, noise, shots[0].stamp_ns, weights)
