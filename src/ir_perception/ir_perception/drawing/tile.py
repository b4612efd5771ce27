"""One picture of the overlay, with its targets' markers, labels and trails."""

from collections.abc import Sequence

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.drawing import pen
from ir_perception.drawing.contrast import to_colour, to_grey
from ir_perception.targets import Target

Box = tuple[float, float, float, float]  # left, top, right, bottom


class Tile:
    """Draws `pixels` as large as fits into `area`, with the counts of `levels` as black and white."""

    def __init__(self, area: Array, pixels: Array, levels: tuple[float, float]) -> None:
        height, width = pixels.shape
        self.scale = min(area.shape[0] / height, area.shape[1] / width)
        size = max(round(width * self.scale), 1), max(round(height * self.scale), 1)
        left, top = (area.shape[1] - size[0]) // 2, (area.shape[0] - size[1]) // 2
        self.image = area[top : top + size[1], left : left + size[0]]
        method = cv2.INTER_LINEAR if self.scale > 0.45 else cv2.INTER_AREA
        self.image[:] = to_colour(cv2.resize(to_grey(pixels, *levels), size, interpolation=method))
        self._taken: list[Box] = []
        self._small = max(size) < 400

    def place(self, points: Array) -> Array:
        """The picture's pixels as the drawing's."""
        return (points + 0.5) * self.scale - 0.5

    def mark(self, spot: Array, size: pen.Point, colour: pen.Colour, bold: bool = True) -> Box:
        """Brackets around a box of `size` at `spot`, both in the picture's pixels."""
        x, y = self.place(spot).tolist()
        across, down = (side * self.scale / 2 + pen.CLEARANCE + 3 * (not self._small) for side in size)
        pen.brackets(self.image, (x, y), (across, down), colour, 2 if bold and not self._small else 1)
        self._taken.append((x - across, y - down, x + across, y + down))
        return self._taken[-1]

    def trail(self, points: Array, colour: pen.Colour) -> None:
        """Leaves out what lies inside any marker. Call it once all are marked."""
        points = self.place(points[np.isfinite(points).all(1)])
        # A step between two points may cross a marker as well, so each is tested by the box that it spans.
        low, high = np.minimum(points[:-1], points[1:]), np.maximum(points[:-1], points[1:])
        boxes = np.array(self._taken).reshape(-1, 1, 4)
        hidden = ((high > boxes[..., :2]) & (low < boxes[..., 2:])).all(2).any(0)
        for piece in np.split(points, np.flatnonzero(hidden) + 1):
            pen.path(self.image, piece, colour, 1 if self._small else 2)

    def label(self, box: Box, choices: Sequence[str], colour: pen.Colour) -> None:
        """The first of `choices` that fits beside the box without hiding a target or another label."""
        height = 11 if self._small else 15
        left, top, right, bottom = box
        for words in choices:
            across, down = pen.tag_size(words, height)
            inside = min(max(left, 0), self.image.shape[1] - across)
            for x, y in ((inside, top - down - 4), (inside, bottom + 5), (right + 5, top), (left - across - 4, top)):
                if self._is_free(wanted := (x, y, x + across, y + down)):
                    pen.tag(self.image, words, x, y, height, colour)
                    self._taken.append(wanted)
                    return

    def title(self, words: str, colour: pen.Colour = pen.INK) -> None:
        """In a corner that no target is in."""
        height = 12 if self._small else 15
        across, down = pen.tag_size(words, height)
        rows, columns = self.image.shape[:2]
        corners = [(x, y, x + across, y + down) for x in (0, columns - across) for y in (rows - down, 0)]
        self._taken.append(corner := next(filter(self._is_free, corners), corners[0]))
        pen.tag(self.image, words, corner[0], corner[1], height, colour)

    def _is_free(self, box: Box) -> bool:
        left, top, right, bottom = box
        inside = min(left, top) >= 0 and right <= self.image.shape[1] and bottom <= self.image.shape[0]
        return inside and not any(left < c and a < right and top < d and b < bottom for a, b, c, d in self._taken)


def captions(target: Target, whole: bool) -> list[str]:
    """For `Tile.label`. A single sighting gets no words, which would flicker."""
    return [] if target.track is None else [pen.caption(target)] * whole + [pen.name_of(target)]
