"""Keeps the fusion of a rig's aligned cameras in step with its geometry and with the sizes of their frames."""

import logging
from collections.abc import Sequence

from ir_perception.camera import Shot
from ir_perception.fusion.canvas import Canvas, UnfitError
from ir_perception.fusion.pixel import Blend, PixelFusion
from ir_perception.geometry import Rig

log = logging.getLogger(__name__)


class AlignedGroup:
    def __init__(self, rig: Rig, stills: bool = False) -> None:
        self.fusion: PixelFusion | None = None
        self._rig, self._stills = rig, stills
        self._shapes: dict[str, tuple[int, ...]] = {}
        self._built: object = None

    def blend(self, shots: Sequence[Shot]) -> Blend | None:
        """Of those shots that are usable and aligned. None if there are none, or they cannot share a canvas."""
        aligned = self._rig.layout().aligned
        if not (group := [shot for shot in shots if shot.usable and shot.camera in aligned]):
            return None
        self._shapes.update((shot.camera, shot.pixels.shape) for shot in group)
        if (state := (self._rig.version, dict(self._shapes))) != self._built:
            self._built, self.fusion = state, None
            shapes = {name: self._shapes[name] for name in aligned if name in self._shapes}
            try:
                canvas = Canvas(shapes, {name: self._rig.mapping(name) for name in shapes})
                self.fusion = PixelFusion(canvas, self._stills)
            except UnfitError as error:
                log.warning("%s: %s, so each is reported on its own.", ", ".join(shapes), error)
        return self.fusion.blend(group) if self.fusion else None
