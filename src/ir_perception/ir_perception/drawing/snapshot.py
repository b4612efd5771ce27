"""One place in one frame, for the report's gallery."""

import numpy as np

from ir_perception.arrays import Array
from ir_perception.camera import Shot
from ir_perception.drawing import pen
from ir_perception.drawing.contrast import Contrast
from ir_perception.drawing.insets import crop_side, inset
from ir_perception.drawing.tile import Tile

HEIGHT, WIDTH = 144, 180


def snapshot(shot: Shot, x: float, y: float, size: pen.Point) -> Array:
    """The whole frame with the place marked, and the place magnified beside it."""
    picture = np.zeros((HEIGHT, WIDTH + 2 + HEIGHT, 3), np.uint8)
    stride = max(shot.pixels.shape[1] // (2 * WIDTH), 1)
    levels = Contrast().follow(shot.pixels, shot.noise, 0)
    tile = Tile(picture[:, :WIDTH], shot.pixels[::stride, ::stride], levels)
    tile.mark(np.array([x, y]) / stride, (size[0] / stride, size[1] / stride), pen.TRACK_COLOURS[0])
    picture[:, -HEIGHT:] = inset(shot.pixels, x, y, crop_side(max(size)), shot.noise, HEIGHT)
    return picture
