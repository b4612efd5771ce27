"""Brings the poses from the config, from /tf_static and from camchains into one frame."""

from collections.abc import Callable
from dataclasses import dataclass

from ir_perception.config import Config
from ir_perception.geometry.calibration_files import Calibration
from ir_perception.geometry.pose import Pose
from ir_perception.geometry.transforms import Transforms

UNNAMED = "rig"
UPRIGHT = 0.9  # cosine between a camera's y axis and an unnamed rig's, above which that is an optical frame


@dataclass(frozen=True)
class Placement:
    frame_id: str  # the rig's frame
    optical: bool
    poses: dict[str, Pose]


def place(
    config: Config,
    files: dict[str, Calibration],
    frames: dict[str, str],
    transforms: Transforms,
    first: str,
    warn: Callable[[str], None],
) -> Placement:
    """`frames` are the cameras' TF frames. With no pose given, the rig's frame is the optical frame of `first`."""
    own = {name: config.camera(name) for name in config.cameras}
    poses = {
        name: Pose.from_quaternion(each.position or (0, 0, 0), each.orientation)
        for name, each in own.items()
        if each.orientation
    }
    frame = config.geometry.rig_frame.lstrip("/")
    if not frame and not poses:
        frame = next(filter(None, map(transforms.root, frames.values())), "")
    owners: dict[str, str] = {}
    for name, optical_frame in frames.items():
        owner = owners.setdefault(optical_frame, name)
        if name in poses or not transforms.root(optical_frame):
            continue
        if owner != name:
            if not own[name].homography:
                warn(f"{name} has the frame_id '{optical_frame}' as {owner} does, so TF cannot give its pose")
        elif frame and (pose := transforms.lookup(frame, optical_frame)):
            poses[name] = pose
    for known in list(poses):  # cameras that TF ties to a placed one
        for optical_frame, name in owners.items():
            tied = name not in poses and owners.get(frames.get(known, "")) == known
            if tied and (step := transforms.lookup(frames[known], optical_frame)):
                poses[name] = poses[known] @ step

    if not poses:
        frame, optical, poses = frames.get(first) or f"{first}_optical_frame", True, {first: Pose()}
    elif frame:
        optical = is_optical(frame, frames)
    else:
        frame, optical = UNNAMED, bool(next(iter(poses.values())).rotation[1, 1] > UPRIGHT)

    chained = {name: (each.path, each.pose) for name, each in files.items() if each.pose}
    for name, (path, pose) in chained.items():
        anchor = next((other for other in poses if other in chained and chained[other][0] == path), None)
        if name not in poses and anchor:
            poses[name] = poses[anchor] @ chained[anchor][1].inverse() @ pose
    return Placement(frame, optical, {name: poses[name] for name in config.cameras if name in poses})


def is_optical(frame: str, frames: dict[str, str]) -> bool:
    """By REP 103 a frame is body-style unless its name says otherwise, or images are stamped with it."""
    return "optical" in frame.lower() or frame in frames.values()
