"""Shows a target at another range, through another camera, against another sky. Works on whole batches."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from ir_perception.classification.crops import LIMIT
from ir_perception.classification.spec import CropSpec
from ir_perception.schema import setting
from ir_training.classification.copies import SHARPNESS

SMALLEST = 4.0  # pixels; targets are not shrunk below this
MARGIN = 2.5  # pixels around a mask that still hold the target's glow


@dataclass(frozen=True)
class Augmentation:
    swap: float = setting(0.9, "The share of targets that are moved onto another background.", 0, 1)
    shrink: float = setting(0.35, "The smallest change of a target's size.", 0.05, 1)
    grow: float = setting(2.2, "The largest change of a target's size.", 1, 8)
    tilt: float = setting(20.0, "The largest rotation, in degrees.", 0, 180)
    tone: bool = setting(True, "Saturate targets and bend the grey scale.")
    noise: float = setting(0.15, "The most sensor noise, as a share of the target's contrast.", 0.001, 1)


def uniform(like: Tensor, low: float | Tensor, high: float | Tensor) -> Tensor:
    """One random number for each crop, shaped to broadcast over it."""
    return low + (high - low) * torch.rand(len(like), 1, 1, 1, device=like.device)


def log_uniform(like: Tensor, low: float, high: float) -> Tensor:
    return uniform(like, math.log(low), math.log(high)).exp()


def blur(crops: Tensor, sigma: Tensor) -> Tensor:
    """A Gaussian blur with its own width, in cells, for each crop."""
    cells = torch.arange(crops.shape[-1], device=crops.device)
    kernel = (-0.5 * ((cells[:, None] - cells) / sigma.clamp_min(0.05)) ** 2).softmax(-1)
    return kernel @ crops @ kernel.mT


def separate(crops: Tensor, sizes: Tensor, spec: CropSpec) -> tuple[Tensor, Tensor]:
    """The targets alone, and the crops with them painted out. `sizes` holds each mask's width and height."""
    sizes = sizes[:, :, None, None]
    scale = spec.side / _window(sizes.amax(1, keepdim=True), spec)
    reach = (0.55 * sizes + MARGIN) * scale + 1
    cells = torch.arange(spec.side, device=crops.device) - (spec.side - 1) / 2
    radius = ((cells / reach[:, :1]) ** 4 + (cells[:, None] / reach[:, 1:]) ** 4) ** 0.25
    inside = ((1.15 - radius) / 0.25).clamp(0, 1)
    width = reach.amin(1, keepdim=True) / 2.5
    behind = blur(crops * (1 - inside), width) / blur(1 - inside, width).clamp_min(1e-6)
    targets = (crops - behind) * inside
    return targets, crops - targets


def augment(
    crops: Tensor, sizes: Tensor, movable: Tensor, backdrops: Tensor, settings: Augmentation, spec: CropSpec
) -> Tensor:
    """New views of crops (N, 1, side, side). Those marked `movable` may be moved onto their row of `backdrops`."""
    swapped = (uniform(crops, 0, 1) < settings.swap) & movable.view(-1, 1, 1, 1)
    x = torch.where(swapped, separate(crops, sizes, spec)[0], crops)

    length = sizes.amax(1).view(-1, 1, 1, 1)
    smallest = (SMALLEST / length).clamp(settings.shrink, 0.9).log()
    zoom = (uniform(x, smallest, math.log(settings.grow)) * uniform(x, 0, 2).clamp_max(1)).exp()
    window = _window(length * zoom * log_uniform(x, 0.7, 1.4), spec)  # masks differ between segmenters
    cells_per_pixel = spec.side / window
    x = _move(x, zoom * _window(length, spec) / window, settings.tilt)
    lost = SHARPNESS**2 * (1 - zoom**2).clamp_min(0)  # a shrunken target is sharper than any camera shows it
    x = blur(x, (lost + uniform(x, -0.4, 0.7).clamp_min(0) ** 2).sqrt() * cells_per_pixel)

    x = (x / _peak(x)).clamp(-LIMIT, 1)
    if settings.tone:
        x = change_value(x)
    x = x + swapped * _move(backdrops, log_uniform(x, 1, 1.5), 10) * log_uniform(x, 0.02, 0.55)
    noise = blur(torch.randn_like(x), uniform(x, 0.35, 0.8) * cells_per_pixel)
    x = x + noise / noise.std((2, 3), keepdim=True) * log_uniform(x, settings.noise / 30, settings.noise)
    return (level(x) * log_uniform(x, 0.85, 1.1)).clamp(-LIMIT, LIMIT)


def change_value(crops: Tensor) -> Tensor:
    """Another gain control: hot targets saturate, and the grey scale bends."""
    x = (crops * uniform(crops, 0.4, 1.5).clamp_min(1)).clamp(-LIMIT, 1)
    return x.sign() * x.abs() ** log_uniform(x, 0.75, 1.35)


def level(crops: Tensor) -> Tensor:
    """Changed crops with their background back at 0 and their peak at 1."""
    rim = torch.cat([crops[..., 0], crops[..., -1], crops[..., 0, :], crops[..., -1, :]], 2)
    x = crops - rim.sort(2).values[..., rim.shape[2] // 2, None, None]
    return x / _peak(x)


def _window(length: Tensor, spec: CropSpec) -> Tensor:
    return (spec.context * length).clamp_min(spec.min_window)


def _peak(crops: Tensor) -> Tensor:
    edge = crops.shape[-1] * 5 // 16
    return crops[..., edge:-edge, edge:-edge].abs().amax((2, 3), keepdim=True).clamp_min(0.05)


def _move(crops: Tensor, zoom: Tensor, tilt: float) -> Tensor:
    """Scales by `zoom`, and mirrors, stretches, turns and shifts at random."""
    angle = uniform(crops, -1, 1) * uniform(crops, 0, math.radians(tilt))
    stretch = log_uniform(crops, 0.92, 1.08)
    across, down = uniform(crops, -1, 1).sign() * stretch / zoom, 1 / (stretch * zoom)
    cos, sin = angle.cos(), angle.sin()
    shifts = [uniform(crops, -0.07, 0.07) for _ in range(2)]
    matrix = torch.cat([cos * across, -sin * across, shifts[0], sin * down, cos * down, shifts[1]], 1).view(-1, 2, 3)
    grid = F.affine_grid(matrix, list(crops.shape), align_corners=False)
    return F.grid_sample(crops, grid, padding_mode="border", align_corners=False)
