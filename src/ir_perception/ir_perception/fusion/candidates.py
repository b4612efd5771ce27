"""What fusion hands to the tracker."""

from dataclasses import dataclass

from ir_perception.arrays import Array
from ir_perception.blobs import Blob

FUSED = "fused"  # the name of the aligned cameras' common picture


@dataclass(eq=False)
class Candidate:
    """One thing seen in one set of frames, by one camera or several."""

    score: float
    faint: bool  # under the threshold: it may hold a track, but is no detection by itself
    views: dict[str, Blob]  # by supporting camera, in that camera's pixels
    points: dict[str, tuple[float, float]]  # where to track it, by picture: FUSED, or a camera that was segmented alone
    pixels: Array  # the picture that the classifier should crop,
    blob: Blob  # and the place in it
    position: Array | None = None  # in the rig's frame, where the views give one
    covariance: Array | None = None
