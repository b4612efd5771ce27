"""The blobs of all wide cameras in one set, as arrays."""

from dataclasses import dataclass

import numpy as np

from ir_perception.arrays import Array
from ir_perception.blobs import Blob, Segmentation

Input = tuple[Array, Segmentation, Array | None]  # a camera's picture, its blobs and its ignore mask
MAX_REFINED = 24  # px; a larger blob's mask gives its centre well enough


@dataclass(eq=False)
class Sightings:
    """A row for each blob, camera by camera. A group is an array of rows, one a camera, with -1 for none."""

    inputs: list[Input | None]  # by camera
    blobs: list[Blob]
    spans: list[slice]  # each camera's rows
    camera: Array
    clear: Array  # whether it reached the threshold
    size: Array  # px
    xy: Array

    @classmethod
    def gather(cls, inputs: list[Input | None], limit: int) -> "Sightings":
        """The best `limit` blobs of each camera."""
        blobs: list[Blob] = []
        spans, clear, places = [], [], [np.zeros((0, 2))]
        for each in inputs:
            own = [*each[1].blobs, *each[1].faint][:limit] if each else []
            spans.append(slice(len(blobs), len(blobs) + len(own)))
            if each and own:
                blobs += own
                clear += [row < len(each[1].blobs) for row in range(len(own))]
                places.append(centres(each[0], own))
        camera = np.repeat(np.arange(len(spans)), [span.stop - span.start for span in spans])
        size = np.array([max(blob.mask.shape) for blob in blobs], float)
        return cls(inputs, blobs, spans, camera, np.array(clear, bool), size, np.concatenate(places))


def of_groups(values: Array, groups: Array, absent: float) -> Array:
    """Each member's value, and `absent` where a group has no member."""
    return np.concatenate([values, np.full((1, *values.shape[1:]), absent, values.dtype)])[groups]


def centres(pixels: Array, blobs: list[Blob]) -> Array:
    """The blobs' centres of heat. A mask's centroid moves in steps of half a pixel, which is metres of range."""
    table = np.array([(blob.x, blob.y, blob.w, blob.h) for blob in blobs], float)
    places, small = table[:, :2], table[:, 2:].max(1) <= MAX_REFINED
    if not small.any():
        return places
    start, sizes = places[small], table[small, 2:]
    reach = int(sizes.max()) // 2 + 4
    axes = np.rint(start).astype(int)[..., None] + np.arange(-reach, reach + 1)  # (N, x and y, steps)
    columns, rows = axes[:, 0].clip(0, pixels.shape[1] - 1), axes[:, 1].clip(0, pixels.shape[0] - 1)
    patches = pixels.take(rows[:, :, None] * pixels.shape[1] + columns[:, None]).astype(np.float32)
    # The background is taken just outside each blob's own box.
    each, edge = np.arange(len(start)), (sizes // 2 + 3).astype(int)
    sides = [patches[each, reach - 1 : reach + 2, reach + sign * edge[:, 0]].mean(1) for sign in (-1, 1)]
    sides += [patches[each, reach + sign * edge[:, 1], reach - 1 : reach + 2].mean(1) for sign in (-1, 1)]
    patches -= np.sort(sides, axis=0)[1:3].mean(0)[:, None, None]
    peak = patches[:, reach - 1 : reach + 2, reach - 1 : reach + 2].mean((1, 2))
    patches *= np.sign(peak)[:, None, None]
    np.maximum(patches - 0.2 * np.abs(peak)[:, None, None], 0, out=patches)
    _fence_off(patches, axes - start[..., None], start, places)
    found, width = start, (0.5 * sizes + 0.8)[..., None]
    for _ in range(3):
        window = np.exp(-0.5 * ((axes - found[..., None]) / width) ** 2).astype(np.float32)
        profiles = np.stack([(window[:, 1:] @ patches)[:, 0], (patches @ window[:, 0, :, None])[..., 0]], 1) * window
        found = (profiles * axes).sum(2) / (profiles.sum(2, dtype=float) + 1e-30)
    trusted = (np.abs(found - start) < 1 + sizes / 4).all(1)
    places[small] = np.where(trusted[:, None], found, start)
    return places


def _fence_off(patches: Array, offsets: Array, own: Array, everyone: Array) -> None:
    """Blanks the pixels that are nearer to the next blob, and those opposite, so that neither side pulls."""
    steps = (everyone @ (1, 1j)) - (own @ (1, 1j))[:, None]
    steps[steps == 0] = 1e9
    step = steps[np.arange(len(own)), np.abs(steps).argmin(1)]
    for row in np.flatnonzero(np.abs(step) < patches.shape[1]):
        along = ((offsets[row, 0] + 1j * offsets[row, 1, :, None]) / step[row]).real
        patches[row] *= np.clip((0.5 - np.abs(along)) * abs(step[row]) + 0.5, 0, 1)
