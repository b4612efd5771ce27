"""Constant-velocity Kalman filters, stepped by real time: one for pictures and one for space."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ir_perception.arrays import Array

PIXEL_AGILITY = 4000.0  # px^2/s^3: the spectral density of acceleration in a picture
SPACE_AGILITY = 8.0  # m^2/s^3
SPACE_SPEED = 50.0  # m/s: the spread of a new target's velocity


@dataclass
class PixelFilter:
    """Both axes share one covariance. Plain floats are several times faster than arrays at this size."""

    x: float
    y: float
    pp: float  # variance of position,
    vv: float  # of velocity,
    pv: float = 0.0  # and their covariance
    vx: float = 0.0
    vy: float = 0.0
    carried: tuple[float, float] = (0.0, 0.0)  # by the platform, since the last update

    def predict(self, dt: float) -> None:
        self.x += self.vx * dt
        self.y += self.vy * dt
        self.pp += dt * (2 * self.pv + dt * (self.vv + dt * PIXEL_AGILITY / 3))
        self.pv += dt * (self.vv + dt * PIXEL_AGILITY / 2)
        self.vv += dt * PIXEL_AGILITY

    def carry(self, affine: list[list[float]]) -> None:
        """Moves with the scenery, as the platform turns."""
        (a, b, c), (d, e, f) = affine
        x, y = a * self.x + b * self.y + c, d * self.x + e * self.y + f
        self.x, self.y, self.carried = x, y, (self.carried[0] + x - self.x, self.carried[1] + y - self.y)
        self.vx, self.vy = a * self.vx + b * self.vy, d * self.vx + e * self.vy

    def update(self, x: float, y: float, variance: float) -> None:
        self.carried = (0.0, 0.0)
        dx, dy, total = x - self.x, y - self.y, self.pp + variance
        # A jump that the filter cannot explain is a manoeuvre or a jolt: believe the sighting, and doubt the velocity.
        if (surprise := (dx * dx + dy * dy) / total / 12) > 1:
            self.pp, self.pv, self.vv = total * surprise, self.pv * surprise**0.5, self.vv * min(surprise, 25)
            total = self.pp + variance
        position, velocity = self.pp / total, self.pv / total
        self.x, self.y = self.x + position * dx, self.y + position * dy
        self.vx, self.vy = self.vx + velocity * dx, self.vy + velocity * dy
        self.pp, self.pv, self.vv = self.pp * (1 - position), self.pv * (1 - position), self.vv - velocity * self.pv


class SpaceFilter:
    def __init__(self, position: Array, covariance: Array, time: float) -> None:
        self._state, self._time, self._updates = np.concatenate([position, np.zeros(3)]), time, 0
        self._covariance = np.diag([SPACE_SPEED**2] * 6)
        self._covariance[:3, :3] = covariance

    def update(self, position: Array, covariance: Array, time: float) -> None:
        state, prior = self.at(time)
        gain = np.linalg.solve(prior[:3, :3] + covariance, prior[:3]).T
        self._state, posterior = state + gain @ (position - state[:3]), prior - gain @ prior[:3]
        self._covariance, self._time, self._updates = (posterior + posterior.T) / 2, time, self._updates + 1

    def at(self, time: float) -> tuple[Array, Array]:
        """Position and velocity, and their covariance."""
        step, noise = _transition(time - self._time)
        return step @ self._state, step @ self._covariance @ step.T + noise

    @property
    def velocity(self) -> Array | None:
        return self._state[3:] if self._updates else None


@lru_cache(16)  # the tracks of a set share their time step
def _transition(dt: float) -> tuple[Array, Array]:
    drift = np.eye(6, k=3)
    noise = dt**3 / 3 * drift @ drift.T + dt**2 / 2 * (drift + drift.T) + dt * drift.T @ drift
    return np.eye(6) + dt * drift, SPACE_AGILITY * noise
