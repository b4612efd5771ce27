"""MobileNetV3 between a multi-branch extractor and a cross-level fusion module."""

from dataclasses import dataclass

import timm
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ir_perception.schema import setting

BACKBONE = "mobilenetv3_small_100.lamb_in1k"
KERNELS = (3, 5, 7)
BRANCH_WIDTH, FUSED_WIDTH = 8, 64
LEVELS = {1: 24, 3: 48, 5: 576}  # the backbone's stages that are fused, with their channels


@dataclass(frozen=True)
class Architecture:
    branches: bool = setting(True, "Read the crop through parallel branches of 3, 5 and 7 cells too.")
    fusion: bool = setting(True, "Join deep features with shallow ones before the decision.")


def _unit(inputs: int, outputs: int, kernel: int = 1, groups: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.Hardswish())


class Trimmed(nn.Conv2d):
    """A convolution that skips the taps which, on a map smaller than its kernel, only ever meet padding."""

    def forward(self, maps: Tensor) -> Tensor:
        half = self.kernel_size[0] // 2
        reach = min(half, int(maps.shape[-1]) - 1)
        taps = slice(half - reach, half + reach + 1)
        return F.conv2d(maps, self.weight[..., taps, taps], self.bias, self.stride, reach, groups=self.groups)


class MultiBranch(nn.Module):
    """Parallel branches of different kernel sizes, each deepened by a residual unit, then concatenated."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.read = nn.ModuleList(_unit(1, BRANCH_WIDTH, kernel) for kernel in KERNELS)
        self.deepen = nn.ModuleList(_unit(BRANCH_WIDTH, BRANCH_WIDTH, 3) for _ in KERNELS)
        self.join = nn.Conv2d(BRANCH_WIDTH * len(KERNELS), outputs, 1, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        nn.init.constant_(self.norm.weight, 0.1)  # so that at first they barely disturb a pretrained backbone

    def forward(self, crops: Tensor) -> Tensor:
        first = [read(crops) for read in self.read]
        return self.norm(self.join(torch.cat([x + deepen(x) for x, deepen in zip(first, self.deepen, strict=True)], 1)))


class CrossLevelFusion(nn.Module):
    """Upsamples deep features and concatenates them with shallow ones, level by level."""

    def __init__(self, channels: list[int]) -> None:
        super().__init__()
        self.narrow = _unit(channels[-1], FUSED_WIDTH)
        self.mix = nn.ModuleList(
            nn.Sequential(_unit(FUSED_WIDTH + n, FUSED_WIDTH), _unit(FUSED_WIDTH, FUSED_WIDTH, 3, FUSED_WIDTH))
            for n in channels[-2::-1]
        )

    def forward(self, levels: list[Tensor]) -> Tensor:
        x = self.narrow(levels[-1])
        for mix, shallow in zip(self.mix, levels[-2::-1], strict=True):
            x = mix(torch.cat([F.interpolate(x, scale_factor=2.0), shallow], 1))
        return x


class Extractor(nn.Module):
    """Crops (N, 1, side, side) to feature vectors. This is the part that BYOL trains."""

    def __init__(self, architecture: Architecture, imagenet: bool = False) -> None:
        super().__init__()
        backbone = timm.create_model(BACKBONE, pretrained=imagenet, in_chans=1)
        self.stem = nn.Sequential(backbone.conv_stem, backbone.bn1)
        self.stages = backbone.blocks
        for block in self.stages[4][1:]:  # on 2x2 cells, these two took a fifth of a training step
            whole = block.conv_dw
            block.conv_dw = Trimmed(whole.in_channels, whole.out_channels, 5, groups=whole.groups, bias=False)
            block.conv_dw.weight = whole.weight
        self.branches = MultiBranch(backbone.conv_stem.out_channels) if architecture.branches else None
        self.fusion = CrossLevelFusion(list(LEVELS.values())) if architecture.fusion else None
        self.width = LEVELS[max(LEVELS)] + (FUSED_WIDTH if self.fusion else 0)

    def forward(self, crops: Tensor) -> Tensor:
        x = self.stem(F.interpolate(crops, scale_factor=2.0, mode="bilinear"))  # undoes the stem's stride
        if self.branches:
            x = x + self.branches(crops)
        levels = []
        for index, stage in enumerate(self.stages):
            x = stage(x)
            if index in LEVELS:
                levels.append(x)
        maps = [x, self.fusion(levels)] if self.fusion else [x]
        return torch.cat([features.mean((2, 3)) for features in maps], 1)
