"""What earlier sets showed: how each blob moves, and which blobs belonged together.

Two targets in one plane with two cameras can be paired either way, and only their past tells which is right.
"""

from dataclasses import dataclass

import numpy as np

from ir_perception.arrays import Array
from ir_perception.fusion.wide.sightings import Sightings, of_groups

KEEP = 1.0  # seconds that a sure group is remembered unseen
GLIMPSE = 0.08  # and any other
MAX_REACH = 60.0  # px
SMOOTHING = 0.25  # the share of a new measurement in a velocity


@dataclass(frozen=True, eq=False)
class Recalled:
    """For each sighting, but `claims`."""

    owner: Array  # the remembered thing that it continues, or -1
    velocity: Array  # px/s
    looks: Array  # how often this camera has seen it before
    sure: Array  # whether its owner was a group beyond doubt
    standing: Array  # in how many sets its owner had three views or all; or, below 0, outvoted
    claims: Array  # (things, cameras): the sighting nearest to each prediction, or -1
    merged: Array  # whether several sure things claim it


class Memory:
    def __init__(self, cameras: int, max_speed: float) -> None:
        self._max_speed = max_speed
        view = [("xy", float, 2), ("velocity", float, 2), ("time", float), ("looks", int)]
        self._things = np.zeros(0, [("views", view, (cameras,)), ("sure", bool), ("standing", int)])

    def recall(self, seen: Sightings, times: Array) -> Recalled:
        """`times` has each camera's stamp in seconds."""
        views = self._things["views"]
        views["looks"][times - views["time"] > np.where(self._things["sure"], KEEP, 0.3)[:, None]] = 0
        things = self._things = self._things[views["looks"].any(1)]
        views, count = things["views"], len(seen.blobs)
        age = np.maximum(times - views["time"], 1e-3)
        expected = (views["xy"] + views["velocity"] * age[..., None]) @ (1, 1j)
        drift = np.where(views["looks"] > 1, 40 + 0.3 * np.linalg.norm(views["velocity"], axis=2), self._max_speed)
        reach = np.where(views["looks"] > 0, np.minimum(4 + drift * age, MAX_REACH), -np.inf)
        claims, owner, places = np.full(age.shape, -1), np.full(count, -1), seen.xy @ (1, 1j)
        for k, span in enumerate(seen.spans):
            if len(things) and span.stop > span.start:
                apart = np.abs(expected[:, k, None] - places[span])
                apart[apart > reach[:, k, None] + 0.4 * seen.size[span]] = np.inf
                nearest = apart.argmin(1)
                distance = apart[np.arange(len(things)), nearest]
                claims[:, k] = np.where(np.isfinite(distance), nearest + span.start, -1)
                order = np.argsort(3 * things["sure"] - distance)  # the best claim is written last
                order = order[claims[order, k] >= 0]
                owner[claims[order, k]] = order
        own = np.concatenate([things, np.zeros(1, things.dtype)])[owner]
        last = own["views"][np.arange(count), seen.camera]
        measured = (seen.xy - last["xy"]) / np.maximum(times[seen.camera] - last["time"], 1e-3)[:, None]
        share = np.where(owner >= 0, np.maximum(1 / np.maximum(last["looks"], 1), SMOOTHING), 0)
        velocity = last["velocity"] + share[:, None] * (measured - last["velocity"])
        merged = np.bincount(claims[things["sure"]].ravel() + 1, minlength=count + 1)[1:] > 1
        return Recalled(owner, velocity, last["looks"], own["sure"], own["standing"], claims, merged)

    def heirs(self, recalled: Recalled, groups: Array) -> Array:
        """For each group, best first, the remembered thing that it carries on, or -1."""
        owners = of_groups(recalled.owner, groups, -1)
        support = ((owners[:, :, None] == owners[:, None]).sum(2) + of_groups(recalled.sure, groups, 0) / 2) * (
            owners >= 0
        )
        support -= 0.75 * of_groups(recalled.merged, groups, 0)
        wanted = owners[np.arange(len(groups)), support.argmax(1)]
        heirs, first = np.full(len(groups), -1), np.unique(wanted, return_index=True)[1]
        heirs[first] = wanted[first]
        return heirs

    def keep(
        self, seen: Sightings, recalled: Recalled, times: Array, groups: Array, heirs: Array, sure: Array, kept: Array
    ) -> None:
        """Remembers this set's groups. A blob in which two targets have merged tells nothing of either."""
        noted = of_groups(seen.clear, groups, False).any(1) | ((groups >= 0).sum(1) > 1) | (heirs >= 0)
        groups, heirs, sure, kept = groups[noted], heirs[noted], sure[noted], kept[noted]
        old, views = self._things, (groups >= 0).sum(1)
        new = np.concatenate([old, np.zeros(1, old.dtype)])[heirs]
        fresh = ~of_groups(recalled.merged, groups, True)
        rows = groups[fresh]
        new["views"]["xy"][fresh], new["views"]["velocity"][fresh] = seen.xy[rows], recalled.velocity[rows]
        new["views"]["time"][fresh], new["views"]["looks"][fresh] = times[seen.camera[rows]], recalled.looks[rows] + 1
        new["sure"] = np.where((views > 1) & fresh.any(1), sure | (new["sure"] & (fresh.sum(1) < 2)), new["sure"])
        full = views >= min(3, sum(each is not None for each in seen.inputs))  # two insects can pair by chance
        new["standing"] = np.where(views > 1, np.maximum(new["standing"], 0) + full, new["standing"] - ~kept)
        unseen = np.ones(len(old) + 1, bool)
        unseen[heirs] = False
        missed = np.where(old["views"]["looks"] > 0, times - old["views"]["time"], np.inf).min(1)
        # A thing whose blobs all went on as other things was a wrong pairing.
        replaced = ((recalled.claims >= 0) & ~of_groups(recalled.merged, recalled.claims, True)).sum(1) > 1
        self._things = np.concatenate([new, old[unseen[:-1] & ~replaced & (old["sure"] | (missed < GLIMPSE))]])
