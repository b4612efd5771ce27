"""Pairs the targets of one set with the true ones."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ir_perception.arrays import Array
from ir_perception.evaluation.truth import Label
from ir_perception.geometry import Pose, Rig
from ir_perception.targets import Result, Target

Spots = dict[str, tuple[float, float]]  # by camera


@dataclass(eq=False)
class Subject:
    """One true target, with its label in each camera that has one."""

    labels: list[Label]
    found_by: list[Target] = field(default_factory=list)  # the best match first; more where cameras are not fused
    error: float = 0.0  # pixels from the label's centre to the best match


@dataclass
class Matches:
    subjects: list[Subject]
    false: list[Target]


def match(
    labels: Sequence[Label], targets: Sequence[tuple[Target, Spots]], tolerance: float, last_ids: Mapping[str, int]
) -> Matches:
    """A centroid in a true box, grown by `tolerance`, finds it. A second target on the same box is a false alarm.

    A track keeps the true target that it had before, by `last_ids`, while it fits. Otherwise the nearest pair wins.
    """
    subjects: dict[object, Subject] = {}
    for number, label in enumerate(labels):
        subjects.setdefault(label.track or number, Subject([])).labels.append(label)
    pairs = []
    for subject in subjects.values():
        for label in subject.labels:
            (x, y), across, down = label.centre, label.w / 2 + tolerance, label.h / 2 + tolerance
            for number, (target, spots) in enumerate(targets):
                if (spot := spots.get(label.camera)) and abs(spot[0] - x) <= across and abs(spot[1] - y) <= down:
                    new = target.track is None or last_ids.get(label.track) != target.track
                    pairs.append((new, float(np.hypot(spot[0] - x, spot[1] - y)), number, label.camera, subject))
    # Labels without a track cannot be tied across cameras, so one fused target may find one in each.
    busy: set[tuple[int, str]] = set()
    for _, distance, number, camera, subject in sorted(pairs, key=lambda pair: pair[:3]):
        target, spots = targets[number]
        taken = {name for other, own in targets if any(other is each for each in subject.found_by) for name in own}
        if (number, camera) not in busy and not taken & set(spots):
            subject.error = subject.error if subject.found_by else distance
            subject.found_by.append(target)
            busy.update((number, name) for name in (spots if subject.labels[0].track else [camera]))
    used = {number for number, _ in busy}
    false = [target for number, (target, spots) in enumerate(targets) if spots and number not in used]
    return Matches(list(subjects.values()), false)


def locate(result: Result, cameras: Collection[str], rig: Rig | None) -> list[tuple[Target, Spots]]:
    """Each target's place in the labelled `cameras`. With the rig, that includes those which did not vote for it."""
    sizes = {frame.camera: frame.pixels.shape[1::-1] for frame in result.frames if frame.camera in cameras}
    located = []
    for target in result.targets:
        spots = {view.camera: (view.x, view.y) for view in target.views if view.camera in sizes}
        for camera, (width, height) in sizes.items() if rig and len(target.views) > 1 else ():
            if rig and camera not in spots:
                x, y = _carried(target, camera, rig, result.stamp_ns).tolist()
                if -0.5 <= x <= width - 0.5 and -0.5 <= y <= height - 0.5:
                    spots[camera] = (x, y)
        located.append((target, spots))
    return located


def _carried(target: Target, camera: str, rig: Rig, stamp_ns: int) -> Array:
    group = rig.layout().aligned or (rig.layout().wide if rig.by_homography else ())
    if camera in group and (view := next((view for view in target.views if view.camera in group), None)):
        point = rig.mapping(view.camera).to_reference(np.array([[view.x, view.y]]))
        return rig.mapping(camera).from_reference(point)[0]
    if (lens := rig.lens(camera)) and (pose := rig.pose(camera)) and (target.position or target.bearing):
        output = rig.output(stamp_ns)
        pose = Pose(output.rotation, output.translation) @ pose
        ray = np.array(target.position) - pose.translation if target.position else np.array(target.bearing)
        return lens.project(ray[None] @ pose.rotation)[0]
    return np.full(2, np.nan)
