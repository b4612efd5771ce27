"""The common pixel grid of aligned cameras: the first one's view, grown to hold all that any of them sees."""

from collections.abc import Mapping as Table

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.blobs import Blob
from ir_perception.geometry.mapping import Mapping

FEATHER = 16  # pixels over which a camera's weight rises from its edge, so that no seam looks like a target
OUTSIDE = 1e-8  # the weight of a camera's mirror image, which fills corners that no camera sees
FINER = 1.25  # a camera with this many pixels to one of the first's sets the grid, which must lose no detail
STRIP = 32  # rows
MAX_GROWTH = 2.0  # of the canvas's area over the cameras' together
MAX_PIXELS = 64_000_000  # of the canvas, times the cameras; each takes about 20 bytes
UNLIKE = "their views differ too much to average"


class UnfitError(Exception):
    """These cameras cannot share a grid of a sensible size."""


class Canvas:
    def __init__(self, shapes: Table[str, tuple[int, ...]], mappings: Table[str, Mapping]) -> None:
        self.shapes = dict(shapes)
        outlines = {name: mappings[name].to_reference(_outline(shape)) for name, shape in shapes.items()}
        points = np.concatenate(list(outlines.values()))
        if not np.isfinite(points).all():
            raise UnfitError(UNLIKE)
        areas = {name: max(cv2.contourArea(outline.astype(np.float32)), 1e-9) for name, outline in outlines.items()}
        density = {name: ((h - 1) * (w - 1) / areas[name]) ** 0.5 for name, (h, w) in shapes.items()}
        finest = max(density.values())
        self.scale = finest if finest > FINER else 1.0
        self.origin = np.floor(points.min(0) * self.scale + 0.5)
        width, height = np.floor(points.max(0) * self.scale + 0.5) - self.origin + 1
        if width * height > MAX_GROWTH * sum(h * w for h, w in shapes.values()) or min(width, height) < 2:
            raise UnfitError(UNLIKE)
        if width * height * len(shapes) > MAX_PIXELS:
            raise UnfitError(f"together they are past the limit of {MAX_PIXELS / 1e6:.0f} megapixels for averaging")
        self.shape = (int(height), int(width))
        self.stretch = {name: self.scale / each for name, each in density.items()}  # canvas pixels to one of its own
        self._maps, self._margins, self.coverage = {}, {}, {}
        for name, (h, w) in shapes.items():
            self._maps[name] = x, y = self._sources(mappings[name], w + h)
            self._margins[name] = _margins(x, y, h, w)
            inside = np.minimum(np.minimum(x, w - 1 - x), np.minimum(y, h - 1 - y)) + np.float32(0.51)
            self.coverage[name] = np.where(inside > 0, (inside / FEATHER).clip(1e-3, 1), OUTSIDE).astype(np.float32)

    def warp(self, camera: str, pixels: Array, out: Array | None = None) -> Array:
        if margins := self._margins[camera]:
            return cv2.copyMakeBorder(pixels, *margins, cv2.BORDER_REFLECT_101, dst=out)
        return cv2.remap(pixels, *self._maps[camera], cv2.INTER_LINEAR, dst=out, borderMode=cv2.BORDER_REFLECT_101)

    def sees(self, camera: str, x: float, y: float) -> bool:
        row, column = round(y), round(x)
        inside = 0 <= row < self.shape[0] and 0 <= column < self.shape[1]
        return inside and self.coverage[camera].item(row, column) > 1e-4

    def shared_pixels(self, a: str, b: str, count: int) -> tuple[Array, Array]:
        """Flat indices into both cameras' pictures, of about `count` places that both see."""
        stride = max(int((self.shape[0] * self.shape[1] / count) ** 0.5), 1)
        grid = np.s_[stride // 2 :: stride, stride // 2 :: stride]
        both = (self.coverage[a][grid] > 0.1) & (self.coverage[b][grid] > 0.1)

        def flat(camera: str) -> Array:
            x, y = (each[grid][both].round().astype(np.intp) for each in self._maps[camera])
            return y * self.shapes[camera][1] + x

        return flat(a), flat(b)

    def to_reference(self, x: float, y: float) -> tuple[float, float]:
        return (x + float(self.origin[0])) / self.scale, (y + float(self.origin[1])) / self.scale

    def from_reference(self, x: float, y: float) -> tuple[float, float]:
        return x * self.scale - float(self.origin[0]), y * self.scale - float(self.origin[1])

    def to_camera(self, camera: str, blob: Blob) -> Blob:
        """A blob whose centroid the camera sees, in the camera's pixels."""
        column, row = min(int(blob.x), self.shape[1] - 2), min(int(blob.y), self.shape[0] - 2)
        ((x, xx), (xy, _)), ((y, yx), (yy, _)) = self._maps[camera][:, row : row + 2, column : column + 2].tolist()
        xx, xy, yx, yy = xx - x, xy - x, yx - y, yy - y  # how its pixels move for a step on the canvas
        height, width = self.shapes[camera]
        x = min(max(x + xx * (blob.x - column) + xy * (blob.y - row), 0), width - 1)
        y = min(max(y + yx * (blob.x - column) + yy * (blob.y - row), 0), height - 1)
        mask, centre = blob.mask, (blob.x - blob.left, blob.y - blob.top)
        if max(abs(xx - 1), abs(xy), abs(yx), abs(yy - 1)) * max(mask.shape) > 0.5:
            linear = np.array([[xx, xy], [yx, yy]])
            reach = min(int(np.abs(linear).sum(1).max() * max(mask.shape)) + 1, max(height, width))
            affine = np.column_stack([linear, reach - linear @ centre])
            mask = cv2.warpAffine(mask.astype(np.float32), affine, (2 * reach + 1,) * 2) > 0.45
            centre = (reach, reach)
        left, top = round(x - centre[0]), round(y - centre[1])
        if mask is blob.mask and 0 <= left <= width - mask.shape[1] and 0 <= top <= height - mask.shape[0]:
            return Blob(x, y, left, top, mask, blob.score, blob.cold)
        mask = mask[max(-top, 0) : height - top, max(-left, 0) : width - left]
        dx, dy, w, h = cv2.boundingRect(mask.view(np.uint8)) if mask.size else (0, 0, 0, 0)
        if not w:
            return Blob(x, y, round(x), round(y), np.ones((1, 1), bool), blob.score, blob.cold)
        return Blob(x, y, max(left, 0) + dx, max(top, 0) + dy, mask[dy : dy + h, dx : dx + w], blob.score, blob.cold)

    def _sources(self, mapping: Mapping, reach: int) -> Array:
        """The camera's x and y for each pixel. Strip by strip, as a mapping's scratch arrays are many times larger."""
        sources, (height, width) = np.empty((2, *self.shape), np.float32), self.shape
        for top in range(0, height, STRIP):
            grid = np.mgrid[top : min(top + STRIP, height), :width][::-1].reshape(2, -1).T
            source = np.nan_to_num(mapping.from_reference((grid + self.origin) / self.scale), nan=-1.0)
            sources[:, top : top + STRIP] = source.clip(-reach, 2 * reach).T.reshape(2, -1, width)
        return sources


def _outline(shape: tuple[int, ...]) -> Array:
    right, bottom = shape[1] - 1, shape[0] - 1
    corners = np.array([(0, 0), (right, 0), (right, bottom), (0, bottom), (0, 0)], float)
    return np.concatenate([np.linspace(corners[k], corners[k + 1], 8, endpoint=False) for k in range(4)])


def _margins(x: Array, y: Array, height: int, width: int) -> tuple[int, int, int, int] | None:
    """Top, bottom, left and right, if the camera lies on the canvas pixel for pixel and needs no resampling."""
    left, top = -round(float(x[0, 0])), -round(float(y[0, 0]))
    rows, columns = (each.astype(np.float32) for each in np.ogrid[: x.shape[0], : x.shape[1]])
    margins = (top, x.shape[0] - top - height, left, x.shape[1] - left - width)
    exact = max(np.abs(x - (columns - left)).max(), np.abs(y - (rows - top)).max()) < 0.01
    return margins if exact and min(margins) >= 0 else None
