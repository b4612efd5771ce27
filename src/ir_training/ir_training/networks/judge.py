"""A small network that tells a target from clutter, given the views of `ir_perception.segmentation.judge`."""

import torch
from torch import Tensor, nn

from ir_perception.segmentation.judge import CHANNELS, SIDE
from ir_training.networks.blocks import conv_bn


class Judge(nn.Module):
    """A tower for the near view and one for the wide view. The blob is in the middle of both, so places are kept."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.near = _tower([(width, 1), (2 * width, 2), (2 * width, 1), (3 * width, 2), (3 * width, 2)])
        self.wide = _tower([(width, 2), (2 * width, 2), (2 * width, 1), (3 * width, 2)])
        self.verdict = nn.Sequential(
            conv_bn(6 * width, 2 * width, 1),
            nn.ReLU(True),
            nn.Dropout(0.1),
            nn.Conv2d(2 * width, 4 * width, SIDE // 8),
            nn.ReLU(True),
            nn.Conv2d(4 * width, 1, 1),
        )

    def forward(self, views: Tensor) -> Tensor:
        return self.verdict(torch.cat([self.near(views[:, : CHANNELS // 2]), self.wide(views[:, CHANNELS // 2 :])], 1))


def _tower(layers: list[tuple[int, int]]) -> nn.Sequential:
    """Convolutions of these widths and strides. A strided one has an even kernel, which keeps it centred."""
    tower, inputs = nn.Sequential(), CHANNELS // 2
    for width, stride in layers:
        tower.extend([conv_bn(inputs, width, 2 + stride, stride), nn.ReLU(True)])
        inputs = width
    return tower
