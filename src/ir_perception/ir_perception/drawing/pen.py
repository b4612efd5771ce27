"""Colours, text and markers. Colours are BGR."""

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.targets import Target

Colour = tuple[int, int, int]
Point = tuple[float, float]

PAPER, PANEL, LINE = (26, 21, 18), (44, 37, 32), (84, 74, 66)
INK, FAINT, ALARM = (240, 236, 232), (170, 160, 150), (90, 90, 255)
# All stand out on grey, and neighbours differ for red-green blind eyes too.
TRACK_COLOURS = (
    (40, 190, 255),
    (255, 200, 70),
    (220, 130, 255),
    (130, 230, 90),
    (80, 130, 255),
    (255, 160, 170),
    (90, 245, 240),
    (215, 235, 120),
)
FONT = cv2.FONT_HERSHEY_SIMPLEX
CLEARANCE = 7  # pixels of the drawing between a target's box and its marker


def colour_of(target: Target) -> Colour:
    return FAINT if target.track is None else TRACK_COLOURS[(target.track - 1) % len(TRACK_COLOURS)]


def name_of(target: Target) -> str:
    return "new" if target.track is None else f"#{target.track}"


def votes_of(target: Target) -> str:
    return {0: "coasting", 1: "1 vote"}.get(target.votes) or f"{target.votes} votes"


def caption(target: Target) -> str:
    return f"{name_of(target)} {target.label}, {votes_of(target)}"


def text_width(words: str, height: int) -> int:
    return cv2.getTextSize(words, FONT, cv2.getFontScaleFromHeight(FONT, height), 1)[0][0]


def write(image: Array, words: str, x: float, y: float, height: int, colour: Colour = INK) -> int:
    """Text with its top-left corner at (x, y), smaller if it would not fit. Gives the x where it ends."""
    room = (image.shape[1] - x - 1) / max(text_width(words, height), 1)  # OpenCV 4's font is wider than OpenCV 5's
    scale = cv2.getFontScaleFromHeight(FONT, height) * min(max(room, 0.6), 1)
    cv2.putText(image, words, (round(x), round(y + 0.85 * height)), FONT, scale, colour, 1, cv2.LINE_AA)
    return round(x) + text_width(words, height)


def tag(image: Array, words: str, x: float, y: float, height: int, colour: Colour = INK) -> None:
    """Text on a darkened ground, `tag_size` large, which can be read over any scene."""
    (across, down), left, top = tag_size(words, height), max(round(x), 0), max(round(y), 0)
    image[top : top + down, left : left + across] >>= 2
    write(image, words, left + 4, top + 3, height, colour)


def tag_size(words: str, height: int) -> tuple[int, int]:
    return text_width(words, height) + 8, height + 7


def brackets(image: Array, centre: Point, reach: Point, colour: Colour, thickness: int = 2) -> None:
    """Four corners, `reach` from the centre, which leave all between them as it was."""
    (x, y), (across, down) = centre, reach
    arm = min(0.5 * min(reach), 10)
    corners = [
        [(x + a * (across - arm), y + b * down), (x + a * across, y + b * down), (x + a * across, y + b * (down - arm))]
        for a in (-1, 1)
        for b in (-1, 1)
    ]
    lines = list(np.round(corners).astype(np.int32))
    cv2.polylines(image, lines, False, PAPER, thickness + 2)
    cv2.polylines(image, lines, False, colour, thickness)


def path(image: Array, points: Array, colour: Colour, thickness: int = 1) -> None:
    """A smooth line through Nx2 points."""
    if len(points) > 1:
        fixed = np.round(points.clip(-1e5, 1e5) * 16).astype(np.int32)
        cv2.polylines(image, [fixed], False, colour, thickness, cv2.LINE_AA, 4)
