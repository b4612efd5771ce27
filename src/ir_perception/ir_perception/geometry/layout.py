"""Decides from the geometry how the cameras combine."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ir_perception.geometry.lens import Lens
from ir_perception.geometry.pose import Pose

CLOSE = 300.0  # focal length times baseline, in px m: 3 px of parallax at 100 m
PARALLEL = math.cos(math.radians(10))
SAME_ZOOM = 2.1
FACING = math.cos(math.radians(45))  # further apart, not even `pixel` mode can put two views on one grid
APART = 1.0  # m between cameras, from which `auto` trusts their poses over their homographies


@dataclass(frozen=True)
class Layout:
    """Cameras in neither group are reported independently."""

    aligned: tuple[str, ...] = ()  # averaged as pixels, in the first one's view
    wide: tuple[str, ...] = ()  # segmented one by one, and paired


def choose_layout(mode: str, linked: tuple[str, ...], placed: dict[str, tuple[Lens, Pose]]) -> tuple[Layout, bool]:
    """The layout, and whether its main group rests on homographies.

    `linked` are the cameras that homographies join, and `placed` those with a lens and a pose.
    """
    names = tuple(placed) if len(placed) > 1 else ()
    pairs = list(combinations(placed.values(), 2))
    if mode == "views":
        return (Layout(wide=names), False) if len(names) >= len(linked) else (Layout(wide=linked), True)
    poses_say_more = set(names) > set(linked) or (
        set(names) == set(linked) and any(_baseline(a[1], b[1]) > APART for a, b in pairs)
    )
    if linked and (mode == "pixel" or not poses_say_more):
        rest = tuple(name for name in names if name not in linked)
        return Layout(linked, rest if len(rest) > 1 else ()), True
    if mode == "pixel":
        facing = tuple(name for name in names if _facing(placed[names[0]][1], placed[name][1]) > FACING)
        return (Layout(facing) if len(facing) > 1 else Layout(wide=names)), False
    return (Layout(names) if all(_side_by_side(*a, *b) for a, b in pairs) else Layout(wide=names)), False


def _side_by_side(lens: Lens, pose: Pose, other_lens: Lens, other_pose: Pose) -> bool:
    short, long = sorted([lens.focal, other_lens.focal])
    close = long * _baseline(pose, other_pose) <= CLOSE
    return close and _facing(pose, other_pose) > PARALLEL and long < SAME_ZOOM * short


def _baseline(a: Pose, b: Pose) -> float:
    return float(np.linalg.norm(a.translation - b.translation))


def _facing(a: Pose, b: Pose) -> float:
    return float(a.rotation[:, 2] @ b.rotation[:, 2])
