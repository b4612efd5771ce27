"""What targets look like, and how one is added to a picture."""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from ir_perception.arrays import Array

BLUR = 0.7  # sigma of the optics, in px
VISIBLE = 0.25  # of the peak: the edge of a target's true box
BEATS = 8  # pictures in a wing beat


class Sprite(NamedTuple):
    pixels: Array  # with a peak of 1
    zoom: int  # of its pixels to one of the picture's
    centre: tuple[float, float]  # its centroid, in its own pixels
    box: tuple[float, float, float, float]  # left, top, right and bottom from the centroid, in the picture's pixels


def _strokes(kind: str, beat: int) -> list[tuple[float, ...]]:
    """Lines from x, y to x, y with a thickness and a heat, for a target 1 wide that faces right."""
    if kind == "drone":
        half = [(0.1, 0, 0.38, -0.05, 0.14, 0.9), (0.4, -0.08, 0.4, -0.05, 0.2, 1), (0.1, 0.05, 0.17, 0.26, 0.05, 0.5)]
        return [*half, *((-a, b, -c, d, *rest) for a, b, c, d, *rest in half), (-0.06, 0, 0.06, 0, 0.26, 1)]
    if kind == "bird":
        lift = 0.35 * math.cos(2 * math.pi * beat / BEATS)
        wings = [(0, 0, 0.25 * side, -0.7 * lift - 0.05, 0.2, 0.5) for side in (-1, 1)]
        tips = [(0.25 * side, -0.7 * lift - 0.05, 0.45 * side, -lift, 0.1, 0.3) for side in (-1, 1)]
        return [*tips, *wings, (-0.06, 0.04, 0.06, 0, 0.36, 1)]
    if kind == "airplane":
        return [
            (-0.42, 0, 0.42, 0, 0.14, 0.45),
            (-0.36, 0, -0.44, -0.17, 0.08, 0.3),
            (-0.12, 0.03, 0.12, 0.03, 0.16, 1),
        ]
    return [(0, 0, 0, 0, 1, 1)]


@lru_cache(maxsize=512)
def sprite(kind: str, width: float, beat: int = 0, mirrored: bool = False) -> Sprite:
    zoom = 4 if width < 40 else 2
    side = 2 * math.ceil(zoom * (width * 0.55 + 3.5 * BLUR))
    pixels, scale = np.zeros((side, side), np.float32), width * zoom
    for *ends, thickness, heat in _strokes(kind, beat):
        x0, y0, x1, y1 = (round(side / 2 + each * scale) for each in ends)
        cv2.line(pixels, (x0, y0), (x1, y1), (heat,), max(round(thickness * scale), 1))
    blurred = cv2.GaussianBlur(cv2.flip(pixels, 1) if mirrored else pixels, (0, 0), BLUR * zoom)
    blurred /= blurred.max()
    moments = cv2.moments(blurred)
    x, y = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    left, top, w, h = cv2.boundingRect((blurred > VISIBLE).astype(np.uint8))
    box = ((left - x) / zoom, (top - y) / zoom, (left + w - 1 - x) / zoom, (top + h - 1 - y) / zoom)
    return Sprite(blurred, zoom, (x, y), box)


def draw(picture: Array, shape: Sprite, x: float, y: float, contrast: float) -> None:
    """Adds the sprite with its centroid at x, y."""
    reach = len(shape.pixels) // (2 * shape.zoom) + 2
    left, top = max(int(x) - reach, 0), max(int(y) - reach, 0)
    patch = picture[top : max(int(y) + reach + 1, 0), left : max(int(x) + reach + 1, 0)]
    if patch.size:
        zoom, (cx, cy) = shape.zoom, shape.centre
        to_sprite = np.array([[zoom, 0, cx + zoom * (left - x)], [0, zoom, cy + zoom * (top - y)]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        patch += contrast * cv2.warpAffine(shape.pixels, to_sprite, patch.shape[::-1], flags=flags)
