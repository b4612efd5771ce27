"""The paths that targets took through each camera's view."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ir_perception.arrays import Array
from ir_perception.fusion.wide.sightings import centres
from ir_perception.geometry import Lens
from ir_perception.targets import Result

MIN_SIGHTINGS = 15
MIN_TRAVEL = 10.0  # px; a stuck pixel or a warm chimney stays
GAP = 2.5  # frame periods across which a trail is not interpolated


@dataclass(frozen=True, eq=False)
class Trail:
    times: Array  # seconds, rising
    pixels: Array

    def at(self, times: Array) -> Array:
        """The pixels at other times; those of the nearest end beyond it."""
        return np.column_stack([np.interp(times, self.times, axis) for axis in self.pixels.T])

    def covers(self, times: Array) -> Array:
        after = np.searchsorted(self.times, times).clip(1, len(self.times) - 1)
        gaps = np.diff(self.times)
        return (times >= self.times[0]) & (times <= self.times[-1]) & (gaps[after - 1] < GAP * np.median(gaps))


@dataclass(frozen=True, eq=False)
class Station:
    """What is known of a camera."""

    position: Array
    lens: Lens
    trails: list[Trail]
    rotation: Array | None = None  # roughly; used only for what a flight cannot tell


def rays_at(lens: Lens, trail: Trail, times: Array) -> Array:
    """A ray that the lens cannot give is one straight ahead, which the fits then treat as any other outlier."""
    rays = lens.rays(trail.at(times))
    return np.where(np.isnan(rays[:, :1]), (0, 0, 1), rays)


def sample_times(trails: list[Trail], count: int) -> Array:
    times = np.unique(np.concatenate([trail.times for trail in trails]))
    return times[:: -(-len(times) // count)]


def follow(results: Iterable[Result]) -> dict[str, list[Trail]]:
    """Each camera's moving tracks, from results in which the cameras are independent."""
    rows: dict[tuple[str, int], list[tuple[float, ...]]] = defaultdict(list)
    start = None
    for result in results:
        start = result.stamp_ns if start is None else start
        for frame in result.frames:
            own = [
                (target.track, view.blob)
                for target in result.targets
                for view in target.views
                if target.track is not None and view.camera == frame.camera and view.blob
            ]
            if own:
                grey = frame.pixels if frame.pixels.ndim == 2 else frame.pixels.mean(2)
                for (track, _), place in zip(own, centres(grey, [blob for _, blob in own]).tolist(), strict=True):
                    rows[frame.camera, track].append(((frame.stamp_ns - start) / 1e9, *place))
    found = defaultdict(list)
    for (camera, _), sightings in rows.items():
        table = np.array(sightings)
        if len(table) >= MIN_SIGHTINGS and np.ptp(table[:, 1:], axis=0).max() >= MIN_TRAVEL:
            found[camera].append(Trail(table[:, 0], table[:, 1:]))
    return found
