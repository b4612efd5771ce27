"""The classical detectors that the paper compares with."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ir_perception.arrays import Array
from ir_perception.blobs import Blob
from ir_perception.segmentation.extract import extract
from ir_training.segmentation.scoring import Finder

K = 10.0  # a target pixel is this many deviations above the response's mean
PATCH, STRIDE, TOLERANCE, MAX_ITERATIONS = 50, 10, 1e-7, 200


def top_hat(pixels: Array) -> Array:
    """What an opening with a 5x5 square removes."""
    return cv2.morphologyEx(pixels.astype(np.float32), cv2.MORPH_TOPHAT, np.ones((5, 5), np.uint8))


def ipi(pixels: Array) -> Array:
    """The infrared patch-image model (Gao et al., 2013): the sparse part of a matrix of overlapping patches."""
    side = min(PATCH, *pixels.shape)
    tops, lefts = (sorted({*range(0, n - side, STRIDE), n - side}) for n in pixels.shape)
    patches = sliding_window_view(pixels.astype(np.float64), (side, side))[np.ix_(tops, lefts)]
    matrix = patches.reshape(-1, side * side)
    sparse = robust_pca(matrix, 3 / np.sqrt(min(matrix.shape))).reshape(patches.shape)
    total, count = np.zeros((2, *pixels.shape))
    for i, top in enumerate(tops):
        for j, left in enumerate(lefts):
            total[top : top + side, left : left + side] += sparse[i, j]
            count[top : top + side, left : left + side] += 1
    return np.maximum(total / count, 0).astype(np.float32)


def robust_pca(matrix: Array, weight: float) -> Array:
    """The S that minimises |L|* + weight |S|1 with L + S = matrix, by the inexact augmented Lagrangian method."""
    if matrix.shape[0] > matrix.shape[1]:
        return robust_pca(matrix.T, weight).T
    sparse, norm = np.zeros_like(matrix), np.linalg.norm(matrix)
    if norm == 0:
        return sparse
    spectral = np.sqrt(np.linalg.eigvalsh(matrix @ matrix.T)[-1])
    dual, penalty = matrix / max(spectral, np.abs(matrix).max() / weight), 1.25 / spectral
    for _ in range(MAX_ITERATIONS):
        rest = matrix - sparse + dual / penalty
        squares, basis = np.linalg.eigh(rest @ rest.T)  # several times faster than an SVD
        shrink = np.maximum(1 - 1 / (penalty * np.sqrt(np.maximum(squares, 1e-30))), 0)
        low_rank = (basis * shrink) @ basis.T @ rest
        rest = matrix - low_rank + dual / penalty
        sparse = np.sign(rest) * np.maximum(np.abs(rest) - weight / penalty, 0)
        residual = matrix - low_rank - sparse
        dual, penalty = dual + penalty * residual, penalty * 1.5
        if np.linalg.norm(residual) < TOLERANCE * norm:
            break
    return sparse


def thresholded(respond: Callable[[Array], Array]) -> Finder:
    """Finds blobs in a response. One whose peak is K deviations above the mean scores 0.5."""

    def find(pixels: Array) -> list[Blob]:
        response = respond(pixels)
        excess = np.maximum(response - response.mean(), 0) / (K * response.std() + 1e-12)
        odds = excess**8  # steep, so that a mask ends close to the threshold
        return list(extract(odds / (1 + odds), 0, 0))

    return find


BASELINES = {"tophat": thresholded(top_hat), "ipi": thresholded(ipi)}
