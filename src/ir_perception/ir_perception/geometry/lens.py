"""A camera's intrinsics: pixels to rays and back."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ir_perception.arrays import Array
from ir_perception.geometry.pose import unit

TABLE = 8192  # samples of the radial curve
MAX_STEPS = 40  # to undo tangential distortion; three or four do, but where the curve is nearly flat


@dataclass(frozen=True)
class Lens:
    """Rays are in the optical frame: x right, y down, z forward.

    OpenCV's functions give plausible but wrong answers where a fitted polynomial folds back, so the curve is
    tabulated up to that place, and the answer beyond it is NaN.
    """

    width: int  # 0 where the calibration does not say
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()  # k1 k2 p1 p2 k3 k4 k5 k6, or a fisheye's k1 to k4; the rest are 0
    fisheye: bool = False
    xi: float = 0.0  # of Kalibr's `omni` model

    @classmethod
    def from_hfov(cls, width: int, height: int, degrees: float) -> Lens:
        focal = width / 2 / math.tan(math.radians(degrees) / 2)
        return cls(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)

    @property
    def focal(self) -> float:
        """Pixels a radian, at the centre."""
        return math.sqrt(self.fx * self.fy) / (1 + self.xi)

    @property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    def window(self, left: float, top: float, width: int, height: int) -> Lens:
        """The lens of a part of the picture."""
        return replace(self, width=width, height=height, cx=self.cx - left, cy=self.cy - top)

    def zoomed(self, factor: float) -> Lens:
        return replace(self, fx=self.fx * factor, fy=self.fy * factor)

    def scaled(self, x: float, y: float) -> Lens:
        """The lens of the picture resized by these factors."""
        return replace(
            self,
            width=int(self.width * x + 1e-6),
            height=int(self.height * y + 1e-6),
            fx=self.fx * x,
            fy=self.fy * y,
            cx=(self.cx + 0.5) * x - 0.5,
            cy=(self.cy + 0.5) * y - 0.5,
        )

    def project(self, rays: Array) -> Array:
        """Nx3 rays of any length as Nx2 pixels, which may lie outside the picture. NaN for a ray it cannot take in."""
        x, y, z = rays.T
        if self.fisheye:
            across = np.maximum(np.hypot(x, y), 1e-12)
            depth = across / np.maximum(np.arctan2(across, z), 1e-300)
        elif self.xi:
            length = np.sqrt(x * x + y * y + z * z)
            depth = np.where(z > -length / max(self.xi, 1), z + self.xi * length, 0)
        else:
            depth = z
        points = (x + 1j * y) * (1 / np.where(depth > 1e-12, depth, np.nan))
        if any(self.distortion):
            square = points.real**2 + points.imag**2
            gain = np.where(square <= self._curve[0][-1] ** 2, self._gain(square), np.nan)
            points = points * gain + self._tangential(points)
        return np.stack([points.real * self.fx + self.cx, points.imag * self.fy + self.cy], 1)

    def rays(self, pixels: Array) -> Array:
        """Nx2 pixels as Nx3 unit rays. NaN where the calibration does not reach."""
        seen = points = (pixels[:, 0] - self.cx) / self.fx + 1j * ((pixels[:, 1] - self.cy) / self.fy)
        if any(self.distortion):
            points = self._straightened(seen)
            for _ in range(0 if self.fisheye or not any(self.distortion[2:4]) else MAX_STEPS):
                before, points = points, self._straightened(seen - self._tangential(points))
                if not (np.abs(points - before) > 1e-6).any():
                    break
        radius = np.abs(points)
        if self.fisheye:
            points, z = points * np.sinc(radius / math.pi), np.cos(radius)
        elif self.xi:
            root = 1 + (1 - self.xi**2) * radius**2
            z = 1 - self.xi * (1 + radius**2) / (self.xi + np.sqrt(np.where(root >= 0, root, np.nan)))
        else:
            z = np.ones_like(radius)
        return unit(np.stack([points.real, points.imag, z], 1))

    def contains(self, pixels: Array, margin: float = 0.0) -> Array:
        """Which of the Nx2 pixels lie at least `margin` inside the picture."""
        x, y = pixels.T + 0.5
        return (x >= margin) & (y >= margin) & (x <= self.width - margin) & (y <= self.height - margin)

    def _gain(self, square: Array) -> Array:
        k = (*self.distortion, *[0.0] * 8)
        if self.fisheye:
            return 1 + square * (k[0] + square * (k[1] + square * (k[2] + square * k[3])))
        gain = 1 + square * (k[0] + square * (k[1] + square * k[4]))
        return gain / (1 + square * (k[5] + square * (k[6] + square * k[7]))) if any(k[5:]) else gain

    def _tangential(self, points: Array) -> Array | float:
        if self.fisheye or not any(self.distortion[2:4]):
            return 0.0
        p = complex(*(*self.distortion, 0.0)[3:1:-1])
        return 2 * p * (points * points.conj()) + p.conjugate() * points * points

    def _straightened(self, points: Array) -> Array:
        ideal, bent = self._curve
        radius = np.maximum(np.abs(points), 1e-12)
        return points * (np.interp(radius, bent, ideal, right=np.nan) / radius)

    @cached_property
    def _curve(self) -> tuple[Array, Array]:
        """Radii before and after distortion, for as long as both rise."""
        ideal = np.linspace(0, math.pi, TABLE) if self.fisheye else np.tan(np.linspace(0, 1.5, TABLE))
        with np.errstate(all="ignore"):
            bent = ideal * self._gain(ideal * ideal)
        slopes = np.diff(bent) / np.diff(ideal)
        # A rational model may shoot up towards a pole instead of folding back.
        sound = (slopes > 0) & ((slopes < 4 * np.minimum.accumulate(slopes)) | (not any(self.distortion[5:])))
        end = int(np.argmin(np.append(sound, False))) + 1
        return ideal[:end], bent[:end]
