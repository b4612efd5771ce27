"""Turns tracks into targets, with bearings and positions in the output frame."""

from collections.abc import Sequence

import numpy as np

from ir_perception.arrays import Array
from ir_perception.fusion.candidates import FUSED
from ir_perception.geometry import Rig
from ir_perception.geometry.output import Output
from ir_perception.targets import Target, Vector, View
from ir_perception.tracking.track import Track


def describe(tracks: Sequence[Track], time: float, rig: Rig, output: Output) -> list[Target]:
    """Those seen at `time` are where they were measured, and feed their filter in space; the rest are predicted."""
    views = [_seen(track) if track.seen == time else _predicted(track, rig) for track in tracks]
    rays = rig.bearings([{view.camera: (view.x, view.y) for view in own} for own in views])
    return [_target(*each, time, output) for each in zip(tracks, views, rays, strict=True)]


def _target(track: Track, views: tuple[View, ...], ray: Array | None, time: float, output: Output) -> Target:
    last, seen, rotation = track.last, track.seen == time, output.rotation
    bearing = None if ray is None else rotation @ ray
    position = covariance = velocity = None
    if seen and last.position is not None and last.covariance is not None:
        position, covariance = rotation @ last.position + output.translation, rotation @ last.covariance @ rotation.T
        track.locate(position, covariance, time)
    elif not seen and track.space is not None:
        state, spread = track.space.at(time)
        position, covariance = state[:3], spread[:3, :3]
    if position is not None and track.space is not None:
        offset = position - output.translation
        bearing, velocity = offset / max(float(np.linalg.norm(offset)), 1e-9), track.space.velocity
    azimuth, elevation = (None, None) if bearing is None else output.angles(bearing)
    label, label_score = track.belief.verdict()
    return Target(
        track=track.id,
        score=float(last.score if seen else track.score),
        votes=len(views) if seen else 0,
        label=label,
        label_score=float(label_score),
        views=views,
        bearing=_vector(bearing),
        azimuth=azimuth,
        elevation=elevation,
        position=_vector(position),
        covariance=_vector(covariance),
        velocity=_vector(velocity),
    )


def _seen(track: Track) -> tuple[View, ...]:
    return tuple(View(name, float(b.x), float(b.y), b.w, b.h, b) for name, b in track.last.views.items())


def _predicted(track: Track, rig: Rig) -> tuple[View, ...]:
    views = []
    for camera, blob in track.last.views.items():
        picture = camera if camera in track.last.points else FUSED
        moved = np.array([track.last.points[picture], (track.filters[picture].x, track.filters[picture].y)])
        if picture == FUSED and camera in rig.layout().aligned:
            moved = rig.mapping(camera).from_reference(moved)
        dx, dy = np.nan_to_num(moved[1] - moved[0]).tolist()
        views.append(View(camera, blob.x + dx, blob.y + dy, blob.w, blob.h))
    return tuple(views)


def _vector(values: Array | None) -> Vector | None:
    return None if values is None else tuple(values.ravel().tolist())
