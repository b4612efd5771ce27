"""The blocks that the segmentation networks are built from."""

from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Attention = Literal["none", "se", "cbam"]


def conv_bn(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    padding = (kernel - stride + 1) // 2
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False), nn.BatchNorm2d(outputs))


def upsample(x: Tensor, factor: int, mode: str) -> Tensor:
    with torch.autocast(x.device.type, enabled=False):  # autocast would go through float32
        return F.interpolate(x, scale_factor=factor, mode=mode)


class SqueezeExcite(nn.Module):
    """Weights the channels by their means over the picture."""

    def __init__(self, width: int) -> None:
        super().__init__()
        narrow = max(width // 16, 4)
        self.down, self.up = nn.Conv2d(width, narrow, 1), nn.Conv2d(narrow, width, 1)

    def excite(self, pooled: Tensor) -> Tensor:
        return self.up(self.down(pooled).relu())

    def forward(self, x: Tensor) -> Tensor:
        return x * self.excite(x.mean((2, 3), keepdim=True)).sigmoid()


class Cbam(SqueezeExcite):
    """Channel attention from means and maxima, then spatial attention, as in DNANet and MSHNet."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.spatial = nn.Conv2d(2, 1, 7, padding=3, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        x = x * (self.excite(x.mean((2, 3), keepdim=True)) + self.excite(x.amax((2, 3), keepdim=True))).sigmoid()
        return x * self.spatial(torch.cat([x.mean(1, keepdim=True), x.amax(1, keepdim=True)], 1)).sigmoid()


ATTENTION: dict[str, type[nn.Module]] = {"none": nn.Identity, "se": SqueezeExcite, "cbam": Cbam}


class ResidualBlock(nn.Module):
    """A ResNet-18 unit with attention. With squeeze-and-excitation it is the paper's RSB."""

    def __init__(self, inputs: int, width: int, attention: Attention) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv_bn(inputs, width, 3), nn.ReLU(True), conv_bn(width, width, 3), ATTENTION[attention](width)
        )
        self.skip = nn.Identity() if inputs == width else conv_bn(inputs, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        return (self.body(x) + self.skip(x)).relu_()


class SlimBlock(nn.Module):
    """A cheaper residual unit, which first narrows its inputs with a 1x1 convolution."""

    def __init__(self, inputs: int, width: int, convolutions: int) -> None:
        super().__init__()
        self.narrow = nn.Identity() if inputs == width else nn.Sequential(conv_bn(inputs, width, 1), nn.ReLU(True))
        layers = [layer for _ in range(convolutions) for layer in (nn.ReLU(True), conv_bn(width, width, 3))]
        self.body = nn.Sequential(*layers[1:])

    def forward(self, x: Tensor) -> Tensor:
        x = self.narrow(x)
        return (self.body(x) + x).relu_()


class BottomUpFusion(nn.Module):
    """The paper's BFPFM, Z = X + L(X) * Y: fine features gate coarse ones, point by point."""

    def __init__(self, width: int, coarse: int, mode: str) -> None:
        super().__init__()
        self.project, self.mode = conv_bn(coarse, width, 1), mode
        self.gate = nn.Sequential(
            conv_bn(width, width // 4, 1), nn.ReLU(True), conv_bn(width // 4, width, 1), nn.Sigmoid()
        )

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        return fine + self.gate(fine) * upsample(self.project(coarse), 2, self.mode)
