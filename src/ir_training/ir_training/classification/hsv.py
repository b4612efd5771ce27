"""BYOL's HSV views: of colour crops, and of thermal ones through a false-colour palette."""

import cv2
import numpy as np
import torch
from torch import Tensor

from ir_training.classification.augment import level, log_uniform, uniform

PALETTES = (cv2.COLORMAP_INFERNO, cv2.COLORMAP_HOT, cv2.COLORMAP_PLASMA, cv2.COLORMAP_VIRIDIS)
COLDEST = -0.3  # the crop value at a palette's dark end
HUE = 0.12  # of the colour circle, either way


def to_hsv(colours: Tensor) -> Tensor:
    """(N, 3, H, W) of blue, green and red to hue, saturation and value, all from 0 to 1."""
    blue, green, red = colours.unbind(1)
    value = colours.amax(1)
    chroma = value - colours.amin(1)
    divisor = chroma.clamp_min(1e-6)
    other = torch.where(value == green, 2 + (blue - red) / divisor, 4 + (red - green) / divisor)
    hue = torch.where(value == red, (green - blue) / divisor, other) / 6 % 1
    return torch.stack([hue, chroma / value.clamp_min(1e-6), value], 1)


def from_hsv(hsv: Tensor) -> Tensor:
    hue, saturation, value = hsv.split(1, 1)
    sector = (torch.arange(1, 6, 2, device=hsv.device).view(1, 3, 1, 1) + 6 * hue) % 6
    return value * (1 - saturation * torch.minimum(sector, 4 - sector).clamp(0, 1))


def change_hsv(colours: Tensor) -> Tensor:
    """Each crop with its hue, saturation and value changed at random."""
    hue, saturation, value = to_hsv(colours).split(1, 1)
    hue = (hue + uniform(hue, -HUE, HUE)) % 1
    saturation = (saturation * log_uniform(hue, 0.5, 1.5)).clamp(0, 1)
    value = (value ** log_uniform(hue, 0.7, 1.4) * log_uniform(hue, 0.7, 1.3)).clamp(0, 1)
    return from_hsv(torch.cat([hue, saturation, value], 1))


def to_crops(colours: Tensor) -> Tensor:
    """Colour crops as the network reads them: by brightness, with the target brighter than its background."""
    blue, green, red = colours.split(1, 1)
    x = level(0.114 * blue + 0.587 * green + 0.299 * red)
    edge = x.shape[-1] * 5 // 16
    return torch.where(x[..., edge:-edge, edge:-edge].mean((2, 3), keepdim=True) < 0, -x, x)


def palettes() -> Tensor:
    """The colours of each palette, (palettes, 256, 3)."""
    ramp = np.arange(256, dtype=np.uint8)[None]
    return torch.from_numpy(np.concatenate([cv2.applyColorMap(ramp, palette) for palette in PALETTES])) / 255


def colourise(crops: Tensor, tables: Tensor) -> Tensor:
    """Thermal crops, each through a random one of `palettes()`."""
    grey = ((crops[:, 0] - COLDEST) / (1 - COLDEST) * 255).round().clamp(0, 255).long()
    chosen = torch.randint(len(tables), (len(crops), 1, 1), device=crops.device)
    return tables[chosen, grey].permute(0, 3, 1, 2)
