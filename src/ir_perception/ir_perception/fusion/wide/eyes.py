"""The wide cameras as the pairing sees them: a place, and a way between pixels and rays."""

from dataclasses import dataclass

from ir_perception.arrays import Array
from ir_perception.geometry import Lens, Mapping, Pose, Rig

# Cameras known only by homographies share this made-up lens and one place, so nothing is ever triangulated.
FLAT = Lens(0, 0, 1e4, 1e4, 0, 0)


@dataclass(frozen=True, eq=False)
class Eye:
    name: str
    lens: Lens
    pose: Pose
    mapping: Mapping | None = None  # from its pixels to those of `lens`

    def rays(self, pixels: Array) -> Array:
        """In the rig's frame, for pixels along the last axis."""
        rows = self.mapping.to_reference(pixels) if self.mapping else pixels.reshape(-1, 2)
        return (self.lens.rays(rows) @ self.pose.rotation.T).reshape(*pixels.shape[:-1], 3)

    def project(self, points: Array) -> Array:
        pixels = self.lens.project((points.reshape(-1, 3) - self.pose.translation) @ self.pose.rotation)
        return (self.mapping.from_reference(pixels) if self.mapping else pixels).reshape(*points.shape[:-1], 2)


def eyes_of(rig: Rig) -> list[Eye]:
    names = rig.layout().wide
    if rig.by_homography and not rig.layout().aligned:
        return [Eye(name, FLAT, Pose(), rig.mapping(name)) for name in names]
    return [Eye(name, lens, pose) for name in names if (lens := rig.lens(name)) and (pose := rig.pose(name))]
