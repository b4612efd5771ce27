"""How the targets and the platform move. Both are functions of time, so sets can be rendered in any order."""

import math

import numpy as np

from ir_perception.arrays import Array
from ir_perception.geometry.pose import rotation_matrix
from ir_perception.simulation.scenario import Scenario
from ir_perception.simulation.sprites import BEATS, Sprite, sprite

# Width in px, range in `distance`s, top speed across the view in px/s at a width of 640, and bobbing in px and Hz.
HABITS = {
    "drone": (13.0, 1.0, 45.0, 1.5, 0.4),
    "bird": (7.0, 0.9, 80.0, 3.0, 0.8),
    "airplane": (10.0, 3.0, 30.0, 0.0, 0.0),
    "point": (1.5, 1.0, 45.0, 1.5, 0.4),
}
FEW = 6  # up to this many targets keep to lanes of their own; more cross each other
WING_BEAT = 4.0  # Hz
NEAR_WIDTH, NEAR_PIXELS = 0.5, 100.0  # of the approaching target, in m, and in px at the end
PAN_PERIOD = 8.0


class Flights:
    """Positions are in the optical frame of a camera in the middle of the rig at rest."""

    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self._scenario, count = scenario, scenario.targets
        self.kinds = [scenario.kinds[number % len(scenario.kinds)] for number in range(count)]
        width, ranges, speed, self._bob, self._bob_rate = np.reshape([HABITS[kind] for kind in self.kinds], (-1, 5)).T
        self._range = scenario.distance * ranges * rng.uniform(0.9, 1.1, count)
        self._metres = (scenario.size or width) * self._range / scenario.focal_px
        scale = scenario.width / 640
        parallax = scenario.focal_px * scenario.spacing * (scenario.cameras - 1) / 2 / (0.9 * self._range)
        border = 20 * scale + scenario.misalignment + 3 * scenario.shake
        room = np.maximum(scenario.width / 2 - border - 1.15 * scenario.pan - parallax, 4)
        top, bottom = min(border - scenario.height / 2, 0), 0.22 * scenario.height
        lane = (bottom - top) / max(count, 1)
        rise = np.full(count, lane / 5) if count <= FEW else rng.uniform(0.02, 0.2, count) * (bottom - top)
        rows = top + lane * (rng.permutation(count) + 0.5)
        sweep = room * rng.uniform(0.7, 1, count)
        self._middle = np.stack([(room - sweep) * rng.uniform(-1, 1, count), rows.clip(top + rise, bottom - rise)], 1)
        self._swing = np.stack([sweep, rise, 0.08 * self._range], 1)
        across = scale * speed * rng.uniform(0.7, 1, count) / sweep
        self._rates = scenario.speed * np.stack([across, *rng.uniform(0.15, 0.45, (2, count))], 1)
        self._phases = rng.uniform(0, 2 * math.pi, (count, 3))
        if scenario.approach and count:
            self._metres[0] = NEAR_WIDTH

    def at(self, time: float) -> tuple[Array, list[Sprite]]:
        """The targets' positions, and their looks."""
        scenario = self._scenario
        angles = self._rates * time + self._phases
        moved = self._swing * np.sin(angles)
        pixels, ranges = self._middle + moved[:, :2], self._range + moved[:, 2]
        pixels[:, 1] += self._bob * np.sin(2 * math.pi * self._bob_rate * scenario.speed * time + self._phases[:, 0])
        if scenario.approach and len(ranges):
            done = min(max(time / scenario.approach, 0), 1)
            ranges[0] = self._range[0] ** (1 - done) * (NEAR_WIDTH * scenario.focal_px / NEAR_PIXELS) ** done
            pixels[0] *= 1 - 0.7 * done
        widths = (self._metres * scenario.focal_px / ranges).tolist()
        beats = (BEATS * (WING_BEAT * time + self._phases[:, 1])).astype(int) % BEATS
        looks = [
            sprite(kind, round(2 * width) / 2, beat * (kind == "bird"), leftward and kind != "drone")
            for kind, width, beat, leftward in zip(
                self.kinds, widths, beats.tolist(), (np.cos(angles[:, 0]) < 0).tolist(), strict=True
            )
        ]
        return np.column_stack([pixels * ranges[:, None] / scenario.focal_px, ranges]), looks


class Platform:
    """Turns the whole rig about its middle."""

    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self.moves = bool(scenario.pan or scenario.shake)
        self._pan, self._shake = scenario.pan / scenario.focal_px, scenario.shake / scenario.focal_px
        self._rates, self._phases = 2 * math.pi * rng.uniform(1, 7, (2, 4)), rng.uniform(0, 2 * math.pi, (2, 4))

    def rotation(self, time: float) -> Array:
        """From the rig's body frame to the world's."""
        if not self.moves:
            return np.eye(3)
        pitch, yaw = self._shake * np.sin(self._rates * time + self._phases).sum(1) / math.sqrt(2)
        return rotation_matrix([0, pitch, yaw + self._pan * math.sin(2 * math.pi * time / PAN_PERIOD)])
