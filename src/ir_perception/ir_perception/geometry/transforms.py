"""The TF tree, kept without ROS so that a bag gives offline what it gave live."""

import math
from bisect import bisect_left
from typing import Any

from ir_perception.frames import SECOND, stamp_of
from ir_perception.geometry.pose import Pose

MAX_FRAMES = 512
MAX_SAMPLES = 2048  # for each moving frame
HISTORY = 10 * SECOND
AHEAD = SECOND // 10  # how far a motion is carried on past its newest sample
HELD = 2 * SECOND  # how long a frame that stood still is taken to stay

Sample = tuple[float, ...]  # x y z, then x y z w


class Transforms:
    def __init__(self) -> None:
        self._static: dict[str, tuple[str, Sample]] = {}
        self._moving: dict[str, tuple[str, list[int], list[Sample]]] = {}

    def add(self, message: Any, static: bool) -> bool:
        """Takes a TFMessage, and says whether a static transform changed. Like tf2, it skips invalid ones."""
        changed = False
        for each in message.transforms:
            parent, child = each.header.frame_id.lstrip("/"), each.child_frame_id.lstrip("/")
            t, q = each.transform.translation, each.transform.rotation
            sample = (t.x, t.y, t.z, q.x, q.y, q.z, q.w)
            known = self._static if static else self._moving
            valid = math.isfinite(sum(sample)) and abs(math.hypot(*sample[3:]) - 1) < 0.02
            if not (valid and parent and child) or parent == child or (len(known) >= MAX_FRAMES and child not in known):
                continue
            if static:
                changed |= self._static.get(child) != (parent, sample)
                self._static[child] = (parent, sample)
            else:
                self._record(parent, child, stamp_of(each), sample)
        return changed

    def root(self, frame: str) -> str:
        """The top of the static tree that holds `frame`, or "" if there is none."""
        if frame in self._static or any(parent == frame for parent, _ in self._static.values()):
            return self._ancestry(frame, False)[-1]
        return ""

    def lookup(self, target: str, source: str, stamp_ns: int | None = None) -> Pose | None:
        """What takes points from `source` to `target`. With no stamp, through static transforms only."""
        up, down = (self._ancestry(frame, stamp_ns is not None) for frame in (source, target))
        common = next((frame for frame in up if frame in down), None)
        if common is None:
            return None
        ends = []
        for path in (up, down):
            pose = Pose()
            for frame in path[: path.index(common)]:
                if (step := self._step(frame, stamp_ns or 0)) is None:
                    return None
                pose = step @ pose
            ends.append(pose)
        return ends[1].inverse() @ ends[0]

    def _record(self, parent: str, child: str, stamp: int, sample: Sample) -> None:
        old = self._moving.get(child)
        if old is None or old[0] != parent or stamp < old[1][-1] - SECOND:  # a bag has looped
            old = self._moving[child] = (parent, [], [])
        _, stamps, samples = old
        at = bisect_left(stamps, stamp)
        end = at + (at < len(stamps) and stamps[at] == stamp)
        stamps[at:end], samples[at:end] = [stamp], [sample]
        stale = max(bisect_left(stamps, stamps[-1] - HISTORY) - 1, len(stamps) - MAX_SAMPLES, 0)
        del stamps[:stale], samples[:stale]

    def _ancestry(self, frame: str, moving: bool) -> list[str]:
        path = [frame]
        while (link := self._static.get(path[-1]) or (moving and self._moving.get(path[-1]))) and link[0] not in path:
            path.append(link[0])
        return path

    def _step(self, frame: str, stamp: int) -> Pose | None:
        if frame in self._static:
            return _pose(self._static[frame][1])
        _, stamps, samples = self._moving[frame]
        after = min(max(bisect_left(stamps, stamp), 1), len(stamps) - 1)
        before = max(after - 1, 0)
        still = samples[before] == samples[after]
        if max(stamps[0] - stamp, stamp - stamps[-1]) > (HELD if still and before != after else AHEAD):
            return None
        if still:
            return _pose(samples[after])
        share = (stamp - stamps[before]) / (stamps[after] - stamps[before])
        return _pose(samples[before]).towards(_pose(samples[after]), min(max(share, -10), 11))


def _pose(sample: Sample) -> Pose:
    return Pose.from_quaternion(sample[:3], sample[3:])
