"""Fits the homography between two cameras to the detail that both show."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.geometry.mapping import Homography

TILE = 24  # px, at each level of the pyramid
SCHEDULE = [(8, 4)] * 3 + [(4, 2)] * 3 + [(4, 2, 1)] * 4  # the levels that each step reads
ALIKE = 0.5  # correlation from which a tile counts
MIN_TILES = 12
FLOOR = 0.1  # px: no tile is trusted further, so that one bright target cannot outweigh the scene
MAX_UNCERTAINTY = 1.0  # px, in the worst corner
MAX_RESIDUAL = 1.5  # px

Pair = tuple[Array, Array]  # float32 pictures of one moment from the reference and the other camera; NaN where ignored


@dataclass(frozen=True, eq=False)
class Alignment:
    matrix: Array  # the camera's pixels to the reference's
    residual: float  # px by which the tiles still differ
    uncertainty: float  # px, standard deviation in the worst corner


def align(pairs: Sequence[Pair]) -> Alignment:
    """Raises ValueError, with the cause, where the pictures do not fix a homography."""
    problem = "too little texture that both cameras see"
    for start in _guesses(*pairs[len(pairs) // 2]):
        if found := _refined(pairs, start):
            if found.uncertainty > MAX_UNCERTAINTY:
                problem = f"too little texture: the corners would be uncertain by {found.uncertainty:.1f} px"
            elif found.residual > MAX_RESIDUAL:
                problem = (
                    f"no homography fits ({found.residual:.1f} px remain): the scene is too near, or the lenses differ"
                )
            else:
                return found
    raise ValueError(problem)


def _guesses(reference: Array, picture: Array) -> Iterator[Array]:
    """A shift of the picture, scaled to the same width or not at all; and then whatever matched features say."""
    ours, theirs, size = _detail(reference, 2), _detail(picture, 2), reference.shape[::-1]
    for scale in dict.fromkeys([reference.shape[1] / picture.shape[1], 1.0]):
        matrix = np.diag([scale, scale, 1.0])
        matrix[:2, 2] = (np.array(size) - 1 - scale * (np.array(picture.shape[::-1]) - 1)) / 2
        moved = cv2.warpPerspective(theirs, matrix, size)
        spectra = [cv2.dft(np.tanh(each / (each.std() + 1e-30))) for each in (ours, moved)]
        overlap = cv2.idft(cv2.mulSpectrums(spectra[0], spectra[1], 0, conjB=True), flags=cv2.DFT_REAL_OUTPUT)
        half = np.array(size) // 2
        matrix[:2, 2] += (np.array(cv2.minMaxLoc(overlap)[3]) + half) % size - half
        yield matrix
    sift = cv2.SIFT_create(2000)
    (points, features), (others, other_features) = (
        sift.detectAndCompute(_bytes(each), None) for each in (reference, picture)
    )
    if min(len(points), len(others)) >= 8:
        nearest = cv2.BFMatcher().knnMatch(other_features, features, k=2)
        matches = [(others[a.queryIdx].pt, points[a.trainIdx].pt) for a, b in nearest if a.distance < 0.8 * b.distance]
        if len(matches) >= 8:
            source, target = np.array(matches, np.float32).transpose(1, 0, 2).copy()
            if (found := cv2.findHomography(source, target, cv2.RANSAC, 3.0)[0]) is not None:
                yield found


def _refined(pairs: Sequence[Pair], matrix: Array) -> Alignment | None:
    """Gauss-Newton steps, from coarse to fine. A tile on a straight edge counts only across that edge."""
    height, width = pairs[0][0].shape
    to_unit = np.array([[2 / width, 0, -1], [0, 2 / width, -height / width], [0, 0, 1]])
    for levels in SCHEDULE:
        usable = [level for level in levels if min(height, width) >= 2 * TILE * level]
        if not usable:
            continue
        if not np.isfinite(matrix).all() or np.linalg.cond(matrix) > 1e10:
            return None
        tiles = []
        for reference, picture in pairs:
            moved = cv2.warpPerspective(picture, matrix, (width, height), borderValue=(math.nan,))
            tiles += [_tiles(reference, moved, level) for level in usable]
        places, shifts, information = map(np.concatenate, zip(*tiles, strict=True))
        if 1 in levels and len(np.unique(places, axis=0)) < MIN_TILES:
            return None
        slopes, step = _slopes(Homography(to_unit).to_reference(places)), np.zeros(8)
        for round_ in range(6):
            left = shifts - slopes @ step
            misfit = np.einsum("ni,nij,nj->n", left, information, left)
            typical = max(float(np.median(misfit)), 1.4) if len(misfit) else 1.4
            weighted = information / (1 + misfit / (3 * typical) * (round_ > 0))[:, None, None]
            normal = np.einsum("nia,nij,njb->ab", slopes, weighted, slopes, optimize=True) + np.eye(8) / 100
            step = np.linalg.solve(normal, np.einsum("nia,nij,nj->a", slopes, weighted, shifts))
        matrix = np.linalg.inv(to_unit) @ (np.eye(3) + np.append(step, 0).reshape(3, 3) * 2 / width) @ to_unit @ matrix
    if min(height, width) < 2 * TILE:
        return None
    other_height, other_width = pairs[0][1].shape
    corners = Homography(matrix).to_reference(np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * (other_width, other_height))
    slopes = _slopes(Homography(to_unit).to_reference(np.nan_to_num(corners).clip(0, (width, height))))
    # The pairs show much the same scene, so their errors do not average out.
    variance = np.einsum("nia,ab,nib->n", slopes, np.linalg.inv(normal), slopes).max() * typical / 1.4 * len(pairs)
    shares = np.einsum("nii->n", weighted) / np.einsum("nii->n", information)
    residual = math.sqrt(2 * float(shares @ misfit) / float(np.einsum("nii->", weighted)))
    return Alignment(matrix / matrix[2, 2], residual, math.sqrt(variance))


def _tiles(reference: Array, moved: Array, level: int) -> tuple[Array, Array, Array]:
    """For the tiles that look alike: their centres, the shift that would match them, and its inverse covariance."""
    side = TILE * level
    columns, rows = reference.shape[1] // side, reference.shape[0] // side
    left, top = reference.shape[1] % side // 2, reference.shape[0] % side // 2
    small = [
        cv2.resize(
            each[top:, left:][: rows * side, : columns * side],
            (columns * TILE, rows * TILE),
            interpolation=cv2.INTER_AREA,
        )
        for each in (reference, moved)
    ]
    holes = small[0] + small[1]
    known = cv2.erode(np.isfinite(holes).astype(np.float32), np.ones((7, 7), np.uint8), borderValue=(0,))
    stacks = []
    for each in small:
        detail = _detail(each + 0 * holes, 1.2)
        planes = np.stack([detail, *np.gradient(detail)[::-1]], -1) * known[..., None]
        cut = planes.reshape(rows, TILE, columns, TILE, 3).swapaxes(1, 2).reshape(rows * columns, -1, 3).astype(float)
        stacks.append(cut / (np.linalg.norm(cut[..., 0], axis=1)[:, None, None] + 1e-30))
    a, b = stacks
    correlation, cover = (
        (a[..., 0] * b[..., 0]).sum(1),
        cv2.resize(known, (columns, rows), interpolation=cv2.INTER_AREA).ravel(),
    )
    good = (correlation > ALIKE) & (cover > 0.5)
    a, b = a[good], b[good]
    # The product of the two cameras' gradients leaves out their independent noise.
    tensor = a[..., 1:].swapaxes(1, 2) @ b[..., 1:]
    strengths, axes = np.linalg.eigh((tensor + tensor.swapaxes(1, 2)) / 2)
    strengths = np.maximum(strengths, 1e-6)
    pull = np.einsum("npi,np,nij->nj", a[..., 1:] + b[..., 1:], b[..., 0] - a[..., 0], axes, optimize=True) / 2
    shifts = level * np.einsum("nij,nj->ni", axes, (pull / strengths).clip(-3, 3))
    independent = cover[good] * TILE**2 / 30  # samples in a tile, after the blur
    variances = (2 * (1 - correlation[good]) / independent)[:, None] / strengths + FLOOR**2
    information = axes / (variances * level**2)[:, None] @ axes.swapaxes(1, 2)
    centres = (np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5) * side + (left - 0.5, top - 0.5)
    return centres[good], shifts, information


def _slopes(points: Array) -> Array:
    """How points move with each of a homography's 8 numbers, near the identity: (N, 2, 8)."""
    x, y = points.T
    one, zero = np.ones_like(x), np.zeros_like(x)
    return np.array(
        [[x, y, one, zero, zero, zero, -x * x, -x * y], [zero, zero, zero, x, y, one, -x * y, -y * y]]
    ).transpose(2, 0, 1)


def _detail(picture: Array, sigma: float) -> Array:
    """A band of spatial frequencies, 0 where the picture is NaN."""
    known = np.isfinite(picture).astype(np.float32)
    filled = np.nan_to_num(picture)
    fine, coarse = (
        cv2.GaussianBlur(filled, (0, 0), each) / (cv2.GaussianBlur(known, (0, 0), each) + 1e-9)
        for each in (sigma, 2.5 * sigma)
    )
    return (fine - coarse) * known


def _bytes(picture: Array) -> Array:
    detail = _detail(picture, 1.5) + _detail(picture, 3.75)
    return (128 + 127 * np.tanh(detail / (3 * np.abs(detail).mean() + 1e-30))).astype(np.uint8)
