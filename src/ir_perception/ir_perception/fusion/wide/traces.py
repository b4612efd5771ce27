"""Reads another camera's pixels along a blob's epipolar line: a vote asks less than a detection."""

import cv2
import numpy as np

from ir_perception.arrays import Array

HALF_STRIP = 10  # px to each side of the epipolar line that are read
LINE = 2  # and that may hold the target
TRACE = np.array([3.8, 2.5])  # deviations that noise seldom reaches along a line
SHARES = np.array([0.5, 0.3])  # of the expected response that a trace must reach, as a sharp spot or a blurred one
PLAIN = 8.0  # deviations at which the segmenter can be counted on


class Spot:
    """How strongly a blob stands out in its own picture."""

    def __init__(self, pixels: Array, xy: Array, size: float) -> None:
        response, self._noise, _ = _strip(pixels, xy + np.array([[-20.0, 0], [20, 0]]), size)
        middle = response.shape[2] // 2
        near = response[:, :, middle - 1 : middle + 2].reshape(2, -1)
        self._sign = np.sign(near[0].sum())
        self._signal, self._size, self._depth = (self._sign * near).max(1), size, pixels.dtype

    def is_missing(self, pixels: Array, line: Array, taken: Array) -> bool:
        """Whether another camera's picture is clean enough to show it along `line`, and yet has no trace of it.

        `taken` holds the x, y and size of that camera's blobs which are known to be other targets.
        """
        response, noise, places = _strip(pixels, line, self._size)
        free = (np.abs(places[:, None] - (taken[:, 0] + 1j * taken[:, 1])) > taken[:, 2] + self._size + 3).all(1)
        trace = (self._sign * response[:, :, free]).max((1, 2), initial=0) / noise
        # Cameras of one bit depth are taken to have about one gain; of others, only that they are as sensitive.
        worse = noise / self._noise if pixels.dtype == self._depth else np.ones(2)
        expected = self._signal / self._noise / worse
        return bool((worse[0] < 2 or expected[0] > PLAIN) and (trace < np.maximum(TRACE, SHARES * expected)).all())


def _strip(pixels: Array, line: Array, size: float) -> tuple[Array, Array, Array]:
    """The responses to a sharp and a blurred spot along the line, their deviations, and the places as x + iy."""
    step, corners = max(size / 4, 1), line[:, 0] + 1j * line[:, 1]
    lengths = np.concatenate([[0], np.cumsum(np.abs(np.diff(corners)))])
    heading = (corners[-1] - corners[0]) / lengths[-1] if lengths[-1] > 1 else 1
    along = np.arange(-HALF_STRIP * step, lengths[-1] + (HALF_STRIP + 0.5) * step, step)
    places = np.interp(along, lengths, corners) + heading * (along - along.clip(0, lengths[-1]))
    grid = places + 1j * heading * step * np.arange(-HALF_STRIP, HALF_STRIP + 1)[:, None]
    rows, columns = np.rint(grid.imag).clip(0, pixels.shape[0] - 1), np.rint(grid.real).clip(0, pixels.shape[1] - 1)
    strip = pixels[rows.astype(int), columns.astype(int)].astype(np.float32)
    response = -np.diff([cv2.GaussianBlur(strip, (0, 0), sigma) for sigma in (1.0, 2.5, 6.0)], axis=0)
    sizes = np.sort(np.abs(response[:, 2:-2:2, ::2]).reshape(2, -1))
    inner = slice(HALF_STRIP - LINE, LINE - HALF_STRIP)
    return response[:, inner, inner], 1.48 * sizes[:, sizes.shape[1] // 2] + 1e-9, places[inner]
