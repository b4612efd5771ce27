"""Targets for pasting: cut from labelled pictures, or drawn. A stamp is planes of lift (peak 1), target and unsure."""

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_training.data.boxes import CORE, RIM
from ir_training.data.items import TARGET, UNSURE

SMALL, LARGE = 32, 128  # sides of the two kinds of stamp
CLEAN = 8.0  # a target is cut out only if it is this many times its surroundings' deviation


def cut_out(z: Array, labels: Array, pieces: Array, piece: int, box: Array) -> tuple[float, Array | None]:
    """A labelled target's contrast and, if it is small and stands clear, its stamp."""
    x, y, w, h, _ = box.tolist()
    side = max(SMALL, w + 12, h + 12)
    top, left = y + h // 2 - side // 2, x + w // 2 - side // 2
    place = np.s_[max(top, 0) : top + side, max(left, 0) : left + side]
    own = (pieces[place] == piece).astype(np.uint8)
    halo = cv2.dilate(own, np.ones((5, 5), np.uint8))
    ring = z[place][cv2.dilate(halo, np.ones((5, 5), np.uint8)) > halo]
    if not ring.size:
        return 0.0, None
    lift = (z[place] - np.median(ring)) * cv2.blur(halo.astype(np.float32), (3, 3))
    peak = float(np.abs(lift[own > 0]).max())
    alone = np.count_nonzero(labels[place] == TARGET) == own.sum()
    if own.shape != (SMALL, SMALL) or not alone or lift.max() <= max(CLEAN * ring.std(), 0.99 * peak):
        return peak, None
    return peak, np.stack([lift / peak, own, (labels[place] == UNSURE) * halo]).astype(np.float32)


def drawn_small(random: np.random.Generator) -> Array:
    """A point seen through a lens, a sharp little block, or a small craft."""
    kind, lift = random.random(), np.zeros((SMALL, SMALL), np.float32)
    if kind < 0.55:
        sigma = 0.55 * 5 ** (random.random() ** 1.5)
        y, x = np.mgrid[:SMALL, :SMALL] - (SMALL / 2 + random.random((2, 1, 1)))
        return _stamp(np.exp(-(x**2 + (y / random.uniform(1, 1.4)) ** 2) / (2 * sigma**2)))
    if kind < 0.7:
        w, h = random.integers(2, 7, 2)
        lift[13 : 13 + h, 13 : 13 + w] = 1
        return _stamp(cv2.GaussianBlur(lift, (0, 0), random.uniform(0.05, 0.8)))
    lift = cv2.resize(_craft(random, random.uniform(20, 92)), (SMALL, SMALL), interpolation=cv2.INTER_AREA)
    return _stamp(cv2.GaussianBlur(lift, (0, 0), random.uniform(0.3, 1.0)))


def drawn_large(random: np.random.Generator, real: list[Array]) -> Array:
    """A craft of 20 to 110 pixels, or one of the `real` stamps enlarged."""
    if real and random.random() < 0.3:
        lift = real[random.integers(len(real))][0]
        matrix = cv2.getRotationMatrix2D((SMALL / 2, SMALL / 2), random.uniform(0, 360), random.uniform(2, 4.5))
        matrix[:, 2] += (LARGE - SMALL) / 2
        return _stamp(cv2.warpAffine(lift, matrix, (LARGE, LARGE), flags=cv2.INTER_CUBIC))
    lift = _craft(random, random.uniform(20, 110))
    texture = cv2.resize(random.random((8, 8), np.float32), (LARGE, LARGE), interpolation=cv2.INTER_CUBIC)
    lift = cv2.GaussianBlur(lift, (0, 0), 0.2 * 12 ** random.random())
    return _stamp(lift * (1 - random.uniform(0, 0.6) * texture), outline=lift)


def _craft(random: np.random.Generator, length: float) -> Array:
    """A body, often with wings or arms and pods at their ends."""
    lift, heading = np.zeros((LARGE, LARGE), np.float32), random.uniform(0, 180)

    def part(centre: Array, size: tuple[float, float], angle: float, level: float) -> None:
        outline = (tuple(centre.tolist()), (max(size[0], 3), max(size[1], 3)), angle)
        if random.random() < 0.25:
            cv2.fillConvexPoly(lift, cv2.boxPoints(outline).round().astype(np.int32), level)
        else:
            cv2.ellipse(lift, outline, level, -1)

    def along(angle: float) -> Array:
        return np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])

    middle, limbs = np.full(2, LARGE / 2), random.integers(4)
    for _ in range(limbs):
        angle, span = heading + random.uniform(30, 150), length * random.uniform(0.4, 0.95)
        centre = middle + along(heading) * (length - span) * random.uniform(-0.4, 0.4)
        part(centre, (span, length * random.uniform(0.04, 0.16)), angle, random.uniform(0.6, 1))
        for end in (-0.4, 0.4) if random.random() < 0.35 else ():
            part(centre + along(angle) * span * end, (length * 0.16, length * 0.16), angle, 1)
    body = length * (random.uniform(0.4, 1) if limbs > 1 else 1)
    part(middle, (body, body * (random.uniform(0.12, 0.45) if limbs else random.uniform(0.25, 1))), heading, 1)
    return lift


def _stamp(lift: Array, outline: Array | None = None) -> Array:
    outline = lift if outline is None else outline
    share = outline / outline.max()
    return np.stack([lift / lift.max(), share > CORE, (share > RIM) & (share <= CORE)]).astype(np.float32)
