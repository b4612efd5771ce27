"""Draws birds and aircraft from simple solids.

Footage seldom shows every class up close, and a network that has only seen distant birds calls any large shape a drone.
"""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from ir_perception.arrays import Array
from ir_perception.blobs import Blob

Part = tuple[Array, float]  # points (x forward, y left, z up) whose hull is a solid, and its heat from 0 to 1
LENGTHS = (4, 40)  # pixels
SIDE, FINE = 112, 4  # the picture, and how much finer it is drawn
_AROUND, _UP = (angle.ravel() for angle in np.mgrid[0 : 2 * np.pi : 13j, -np.pi / 2 : np.pi / 2 : 7j])
_BALL = np.stack([np.cos(_AROUND) * np.cos(_UP), np.sin(_AROUND) * np.cos(_UP), np.sin(_UP)], 1)
Point = tuple[float, float, float]


def _egg(centre: Point, radii: Point, heat: float) -> Part:
    return _BALL * radii + centre, heat


def _plate(heat: float, thickness: float, *corners: Point) -> Part:
    return np.concatenate([_BALL[::4] * thickness + corner for corner in corners]), heat


def _mirrored(parts: list[Part]) -> list[Part]:
    return parts + [(points * (1, -1, 1), heat) for points, heat in parts]


def bird(rng: Generator, wings: float | None = None) -> list[Part]:
    """`wings` is the angle of their beat, in radians."""
    u = rng.uniform
    inner = u(-0.8, 1.1) if wings is None else wings  # the hand lags behind the arm
    outer, arm, hand, chord, sweep, heat = (
        inner - u(-0.2, 0.9),
        u(0.3, 0.5),
        u(0.4, 0.7),
        u(0.2, 0.4),
        u(0, 0.4),
        u(0.3, 1),
    )
    wrist = (arm * math.cos(inner), arm * math.sin(inner))
    tip = (wrist[0] + hand * math.cos(outer), wrist[1] + hand * math.sin(outer))
    joint = (0.2, *wrist), (0.2 - chord, *wrist)
    girth = u(0.1, 0.17)
    return [
        _egg((0, 0, 0), (u(0.3, 0.42), girth, girth), 1),
        _egg((u(0.35, 0.45), 0, 0.03), (0.12, 0.07, 0.07), 1),
        *_mirrored(
            [
                _plate(heat, 0.03, (0.15, 0, 0), (0.15 - chord, 0, 0), *joint),
                _plate(heat * u(0.5, 1), 0.015, *joint, (-sweep, *tip)),
                _plate(heat * 0.7, 0.02, (-0.2, 0, 0), (-0.55, 0, 0), (-0.55, 0.1, 0)),
            ]
        ),
    ]


def _airplane(rng: Generator) -> list[Part]:
    u = rng.uniform
    girth, span, sweep, heat = u(0.08, 0.13), u(0.85, 1.3), u(0, 0.5), u(0.3, 1)
    level, rise, tail = u(-1, 1) * girth, u(0, 0.1), rng.choice([0.05, 0.4])
    engine = [(0.2, 0.33, level - 0.06), (-0.55, 0.16, 0.08), (0.8, 0, 0)][rng.integers(3)]
    wing = (0.3, 0, level), (-0.1, 0, level), (0.2 - sweep, span, level + rise), (0.05 - sweep, span, level + rise)
    return [
        _plate(heat, girth, (0.85, 0, 0), (-0.4, 0, 0)),
        _egg((-0.4, 0, 0.02), (0.6, girth, girth), heat),
        _plate(heat * u(0.6, 1), 0.015, (-0.6, 0, 0), (-0.95, 0, 0), (-0.9, 0, 0.42), (-1.03, 0, 0.42)),
        *_mirrored(
            [
                _plate(heat * u(0.6, 1), 0.02, *wing),
                _plate(heat * 0.8, 0.015, (-0.75, 0, tail), (-0.98, 0, tail), (-1, 0.36, tail)),
                _egg(engine, (0.18, 0.07, 0.07), 1),
            ]
        ),
    ]


def _drone(rng: Generator) -> list[Part]:
    """From a flat open frame to a deep shell that carries a camera. Its battery or its motors may be the hottest."""
    u = rng.uniform
    arms, girth, depth, long = rng.choice([4, 4, 4, 4, 6]), u(0.2, 0.48), u(0.12, 0.42), u(1, 1.7)
    body, motors = np.minimum([u(0.7, 1.6), u(0.3, 1.4)], 1)
    shell, root, rise, motor, legs = u(0.15, 1), u(0.06, min(depth, 0.22)), u(0, 0.2), u(0.08, 0.16), u(0, 0.85)
    load, stance = u(0.08, 0.22), u(0.3, 0.55)
    parts = [
        _egg((0, 0, -depth / 3), (girth * long, girth, depth), body),
        _egg((u(0, 0.25), 0, -u(0.6, 1.3) * depth - load * u(0, 1.5)), (load, load, load), u(0.5, 1)),
    ]
    for angle in (np.arange(arms) + 0.5) * 2 * np.pi / arms:
        x, y = math.cos(angle), math.sin(angle)
        parts += [
            (np.concatenate([_BALL * root, _BALL * 0.05 + (x, y, rise)]), shell),
            _egg((x, y, rise + 0.06), (motor, motor, motor), motors),
            _egg((x, y, rise + 0.18), (0.55, 0.55, 0.01), shell * 0.15),
            _plate(shell * 0.6, 0.03, (0.3 * x, 0.3 * y, 0), (stance * x, stance * y, -legs)),
        ]
    return parts


def _helicopter(rng: Generator) -> list[Part]:
    u = rng.uniform
    height, heat, blades, turn, rotor = u(0.2, 0.3), u(0.4, 1), rng.integers(2, 6), u(0, np.pi), u(0.05, 0.4)
    tips = turn + np.arange(blades) * 2 * np.pi / blades
    return [
        _egg((0.15, 0, 0), (u(0.45, 0.6), u(0.17, 0.24), height), heat),
        _egg((-0.05, 0, height), (0.3, 0.13, 0.11), 1),
        _plate(heat * u(0.6, 1), 0.04, (-0.2, 0, -0.05), (-0.2, 0, 0.15), (-1.2, 0, 0.15)),
        _plate(heat * u(0.6, 1), 0.03, (-1.05, 0, 0.15), (-1.2, 0, 0), (-1.3, 0, 0.45)),
        _plate(heat, 0.04, (0.05, 0, height), (0.05, 0, height + 0.2)),
        *_mirrored([_plate(heat * 0.5, 0.02, (0.5, 0.22, -height - 0.1), (-0.2, 0.22, -height - 0.1))]),
        *(_plate(rotor, 0.02, (0, 0, height + 0.2), (math.cos(a), math.sin(a), height + 0.25)) for a in tips),
    ]


# Each class with its solids and the spread of its bank angle, in degrees.
SHAPES: dict[str, tuple[Callable[[Generator], list[Part]], float]] = {
    "airplane": (_airplane, 8),
    "bird": (bird, 22),
    "drone": (_drone, 10),
    "helicopter": (_helicopter, 6),
}


def draw(label: str, rng: Generator) -> tuple[Array, Blob]:
    """A picture of one of `SHAPES` in a random pose, seen from the side or from below, and its blob."""
    build, bank = SHAPES[label]
    parts = build(rng)
    angles = [rng.normal(0, bank), rng.normal(0, bank / 2), rng.uniform(0, 360), rng.triangular(0, 5, 60)]
    pose = Rotation.from_euler("x", angles[3], degrees=True) * Rotation.from_euler("xyz", angles[:3], degrees=True)
    view = pose.as_matrix()[::2] * [[1], [-1]]
    length = math.exp(rng.uniform(*np.log(LENGTHS)))
    view *= length / np.ptp(np.concatenate([points for points, _ in parts]) @ view.T, axis=0).max()
    pixels = paint(parts, view, np.full(2, SIDE / 2), SIDE, rng.uniform(0.5, 0.9))
    pixels = np.minimum(pixels / pixels.max() * rng.uniform(1, 2), 1)
    return pixels, blob_of(pixels > rng.uniform(0.3, 0.6))


def paint(parts: list[Part], view: Array, centre: Array, side: int, blur: float) -> Array:
    """A square picture of the parts, which the 2x3 `view` takes to pixels around `centre`."""
    fine = np.zeros((side * FINE, side * FINE), np.float32)
    for points, heat in sorted(parts, key=lambda part: part[1]):
        corners = cv2.convexHull(((points @ view.T + centre) * (FINE * 16)).astype(np.int32))
        cv2.fillConvexPoly(fine, corners, float(heat), shift=4)
    return cv2.GaussianBlur(cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA), (0, 0), blur)


def blob_of(mask: Array) -> Blob:
    rows, columns = np.nonzero(mask)
    top, left = int(rows.min()), int(columns.min())
    return Blob(columns.mean(), rows.mean(), left, top, mask[top : rows.max() + 1, left : columns.max() + 1], 1)
