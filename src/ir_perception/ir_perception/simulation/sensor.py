"""One simulated camera: its optics, its own artefacts and its noise."""

import math
from functools import cached_property

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.geometry import Lens, Pose
from ir_perception.simulation.scenario import Scenario
from ir_perception.simulation.scenes import SKY, Scene
from ir_perception.simulation.sprites import draw, sprite

STUCK = 16383
GLINT_TIME = 0.2  # seconds, of every three times as many
DRIFT = 1e-4  # the most that a free-running camera's rate is off


class Sensor:
    def __init__(self, scenario: Scenario, number: int, lens: Lens, pose: Pose, rng: np.random.Generator) -> None:
        def own(values: float | tuple[float, ...] | None, drawn: float) -> float:
            return drawn if values is None else values[number] if isinstance(values, tuple) else values

        self.name, self.lens, self.pose, self._scenario = scenario.names[number], lens, pose, scenario
        self.gain, self.offset = (
            own(scenario.gain, rng.uniform(0.85, 1.15)),
            own(scenario.offset, rng.uniform(-400, 400)),
        )
        self.noise = own(scenario.noise, 0)
        free = scenario.free_running and number > 0
        self._phase, self._drift = free * rng.uniform(-0.5, 0.5) / scenario.rate, free * rng.uniform(-DRIFT, DRIFT)
        self._size = size = np.array([lens.width, lens.height])
        self._insects = rng.random((scenario.insects, 2)) * size, rng.normal(0, 120, (scenario.insects, 2))
        self._glints = rng.random((scenario.glints, 2)) * size, rng.random(scenario.glints)
        self._stuck = tuple(rng.integers(side, size=scenario.stuck_pixels) for side in size[::-1])
        self._pattern = None
        if scenario.fixed_pattern:
            pattern = rng.standard_normal((lens.height, lens.width)) + rng.standard_normal(lens.width)
            self._pattern = (scenario.fixed_pattern * pattern).astype(np.float32)
        self._backdrop: tuple[bytes, Array] = (b"", np.empty(0))
        self._canvas = np.empty((lens.height, lens.width), np.float32)

    def time(self, index: int) -> float:
        """When it exposes that frame, in seconds from the start."""
        return index / self._scenario.rate * (1 + self._drift) + self._phase

    def background(self, scene: Scene, index: int, to_scene: Array) -> Array:
        """The scene's counts, to be drawn on until the next call. `to_scene` takes rays to the scene's pixels."""
        if not scene.still or self._backdrop[0] != to_scene.tobytes():
            lens, picture, edge = self.lens, scene.picture(index), cv2.BORDER_REPLICATE
            if any(lens.distortion):
                x, y = cv2.split(cv2.perspectiveTransform(self._straight, to_scene))
                view = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=edge)
            else:
                matrix, flags = to_scene @ np.linalg.inv(lens.matrix), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
                view = cv2.warpPerspective(picture, matrix, (lens.width, lens.height), flags=flags, borderMode=edge)
            self._backdrop = to_scene.tobytes(), view
        np.copyto(self._canvas, self._backdrop[1])
        return self._canvas

    def read_out(self, picture: Array, faults: dict[str, float], noise: tuple[Array, Array]) -> Array:
        """The mono16 frame for this light. `noise` is two pictures of unit deviation."""
        if "occluded" in faults:
            picture[:, : round(faults["occluded"] * self.lens.width)] = SKY + 500
        if "blurred" in faults:
            picture = cv2.GaussianBlur(picture, (0, 0), faults["blurred"])
        if self._pattern is not None:
            picture += self._pattern
        share = self.noise * faults.get("noisy", 1) / math.sqrt(2)
        cv2.scaleAdd(noise[0], share, picture, picture)
        cv2.addWeighted(picture, self.gain, noise[1], self.gain * share, self.offset + 0.5, picture)
        pixels = np.clip(picture, 0, 65535, out=picture).astype(np.uint16)
        pixels[self._stuck] = STUCK
        return pixels

    def add_artefacts(self, picture: Array, time: float, contrast: float) -> None:
        for x, y in (self._insects[0] + time * self._insects[1]) % self._size:
            draw(picture, sprite("point", 4.0), x, y, contrast)
        for x, y in self._glints[0][(time / (3 * GLINT_TIME) + self._glints[1]) % 1 < 1 / 3]:
            draw(picture, sprite("point", 2.0), x, y, 2 * contrast)

    @cached_property
    def _straight(self) -> Array:
        """Each pixel's ray, as x and y at z = 1."""
        grid = np.indices((self.lens.height, self.lens.width))[::-1].reshape(2, -1).T
        rays = self.lens.rays(grid)
        return np.nan_to_num(rays[:, :2] / rays[:, 2:]).astype(np.float32).reshape(self.lens.height, -1, 2)
