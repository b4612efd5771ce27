"""One set's sightings as rays in the rig's frame, all at one instant."""

import math

import numpy as np

from ir_perception.arrays import Array
from ir_perception.config import Config
from ir_perception.fusion.wide.eyes import Eye
from ir_perception.fusion.wide.memory import Recalled
from ir_perception.fusion.wide.sightings import Sightings, of_groups
from ir_perception.geometry.triangulation import Meetings, triangulate

GATE = 12.0  # the chi-square that two rays of one target stay under
AHEAD = 0.05  # seconds by which `later` follows `rays`


class Survey:
    def __init__(
        self, eyes: list[Eye], seen: Sightings, recalled: Recalled, lags: Array, config: Config, parallax_px: float
    ) -> None:
        """`lags` are the seconds from each camera's stamp to the set's."""
        self.eyes, self.seen, self.recalled = eyes, seen, recalled
        self.origins = np.array([eye.pose.translation for eye in eyes])
        self.focal = np.array([eye.lens.focal for eye in eyes])[seen.camera]
        self.slack = parallax_px if eyes[0].mapping else 0.0  # px by which a target may be off its predicted place

        lag, known = lags[seen.camera], recalled.looks > 1
        velocity = recalled.velocity * known[:, None]
        moved = seen.xy + velocity * np.stack([lag, lag + AHEAD])[..., None]
        both = [eye.rays(moved[:, span]) for eye, span in zip(eyes, seen.spans, strict=True) if span.stop > span.start]
        self.rays, self.later = np.concatenate(both, 1)  # NaN where the lens gives none

        motion = lag * np.where(known, 20 + 0.1 * np.hypot(*velocity.T), config.tracking.max_speed / 3)
        shared = np.hypot(motion, math.radians(config.geometry.orientation_error_deg) * self.focal)
        # Pairing allows for cameras that outline a target differently; a position's error has only the usual case.
        self.sigmas = np.hypot(shared, 0.5 + 0.08 * seen.size) / self.focal
        self._exact_sigmas = np.hypot(shared, 0.1 + 0.02 * seen.size) / self.focal
        if eyes[0].mapping:
            self.sigmas = np.hypot(self.slack + seen.size, 3 * motion) / math.sqrt(2 * GATE) / self.focal
        # Between close cameras, a position error near their distance would let any two rays meet.
        self._exact_position_error = config.geometry.position_error
        self.position_error = min(self._exact_position_error, float(np.ptp(self.origins, axis=0).max()) / 20)

    def meet(self, groups: Array) -> Meetings:
        """Where each group's rays meet, with a misfit to judge the group by."""
        return self._triangulate(groups, self.sigmas, self.position_error)

    def locate(self, groups: Array) -> Meetings:
        """The same, with the errors of a position."""
        return self._triangulate(groups, self._exact_sigmas, self._exact_position_error)

    def _triangulate(self, groups: Array, sigmas: Array, position_error: float) -> Meetings:
        rays = of_groups(np.where(np.isnan(self.rays), 0, self.rays), groups, 0)
        return triangulate(self.origins, rays, of_groups(sigmas, groups, np.inf), position_error)
