"""IDNA-UNet, and the networks that differ from it only in settings."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ir_perception.schema import setting
from ir_training.networks.blocks import Attention, BottomUpFusion, ResidualBlock, SlimBlock, conv_bn, upsample

Node = tuple[int, int]  # level, column
PRIOR = -5.0  # the logit that heads start at, since targets are rare


@dataclass(frozen=True)
class Shape:
    """A member of the family. The defaults are the published IDNA-UNet, but for `join`."""

    widths: tuple[int, ...] = (16, 32, 64, 128, 256)  # channels at each level
    stride: int = setting(1, "Pixels a side for each cell of the first level.", 1, 8)
    slim: tuple[int, ...] = ()  # 3x3 convolutions in a slim node of each level; empty for the paper's nodes
    nested: bool = setting(True, "The dense nested grid (DNIM); otherwise a plain U-Net.")
    attention: Attention = "se"
    fusion: Literal["bfpfm", "concat", "none"] = "bfpfm"
    multiscale: bool = setting(True, "A head at every level; otherwise only at the first.")
    # Joined logits are large, so a loss without cross-entropy can push the result into saturation, for good.
    join: Literal["logits", "probabilities"] = setting("logits", "What the heads give to the final prediction.")

    def __post_init__(self) -> None:
        if not 2 <= len(self.widths) <= 7 or not all(4 <= width <= 1024 for width in self.widths):
            raise ValueError("widths: expected 2 to 7 numbers from 4 to 1024")
        if self.slim and (len(self.slim) != len(self.widths) or not all(1 <= n <= 8 for n in self.slim)):
            raise ValueError("slim: expected a number from 1 to 8 for each of the widths")

    @property
    def multiple(self) -> int:
        """What the sides of an input must divide by."""
        return self.stride << (len(self.widths) - 1)


def sources(shape: Shape) -> dict[Node, list[Node]]:
    """Each node's inputs, in an order in which they exist when needed."""
    levels = len(shape.widths)
    nodes = [(i, j) for j in range(levels) for i in range(levels - j) if shape.nested or j in (0, levels - 1 - i)]
    return {
        (i, j): [(i, k) for k in range(j) if (i, k) in nodes]
        + ([(i + 1, j - 1)] if j else [])
        + ([(i - 1, j)] if i and (shape.nested or not j) else [])
        for i, j in nodes
    }


class IdnaUnet(nn.Module):
    """Gives logits for the first level's cells, followed by those of each coarser head."""

    def __init__(self, shape: Shape, channels: int = 1, outputs: int = 1) -> None:
        super().__init__()
        self.shape, self.sources, widths = shape, sources(shape), shape.widths
        self.mode = "nearest" if shape.slim else "bilinear"
        self.stem: nn.Module = nn.Identity()
        if shape.stride > 1:
            self.stem = nn.Sequential(conv_bn(channels, widths[0], 2 * shape.stride, shape.stride), nn.ReLU(True))
            channels = widths[0]
        self.nodes = nn.ModuleDict(
            {
                f"x{i}_{j}": self._node(i, sum(widths[level] for level, _ in inputs) or channels)
                for (i, j), inputs in self.sources.items()
            }
        )
        if shape.fusion == "bfpfm":
            self.fuse = nn.ModuleList(BottomUpFusion(fine, coarse, self.mode) for fine, coarse in pairwise(widths))
        elif shape.fusion == "concat":
            self.fuse = nn.ModuleList(conv_bn(width, widths[0], 1) for width in widths[1:])
            self.fused = self._node(0, widths[0] * len(widths))
        heads = [nn.Conv2d(width, outputs, 1) for width in (widths if shape.multiscale else widths[:1])]
        self.heads = nn.ModuleList(heads)
        self.merge = nn.Conv2d(len(heads), 1, 3, padding=1) if shape.stride == 1 and shape.multiscale else None
        for name, parameter in self.named_parameters():
            if name.startswith("merge."):
                nn.init.zeros_(parameter)
            elif name.startswith("heads.") and name.endswith("bias"):
                nn.init.constant_(parameter, PRIOR)

    def _node(self, level: int, inputs: int) -> nn.Module:
        shape, width = self.shape, self.shape.widths[level]
        if shape.slim:
            return SlimBlock(inputs, width, shape.slim[level])
        widths = (inputs, width) if level else (inputs,)
        return nn.Sequential(*(ResidualBlock(before, width, shape.attention) for before in widths))

    def forward(self, image: Tensor) -> list[Tensor]:
        x: dict[Node, Tensor] = {}
        for (i, j), inputs in self.sources.items():
            parts = [self._at_level(x[node], node[0], i) for node in inputs] or [self.stem(image)]
            x[i, j] = self.nodes[f"x{i}_{j}"](torch.cat(parts, 1) if len(parts) > 1 else parts[0])
        last = len(self.shape.widths) - 1
        features = self._fuse([x[i, last - i] for i in range(last + 1)])
        logits = [head(feature) for head, feature in zip(self.heads, features, strict=False)]
        if self.merge is not None:
            heads = logits if self.shape.join == "logits" else [each.sigmoid() for each in logits]
            fine = [upsample(each, 1 << i, "bilinear") if i else each for i, each in enumerate(heads)]
            logits[0] = logits[0] + self.merge(torch.cat(fine, 1))
        return logits

    def _at_level(self, x: Tensor, level: int, wanted: int) -> Tensor:
        if level == wanted:
            return x
        return F.max_pool2d(x, 2) if level < wanted else upsample(x, 1 << (level - wanted), self.mode)

    def _fuse(self, features: list[Tensor]) -> list[Tensor]:
        if self.shape.fusion == "bfpfm":
            for i in reversed(range(len(self.fuse))):
                features[i] = self.fuse[i](features[i], features[i + 1])
        elif self.shape.fusion == "concat":
            coarse = [self._at_level(project(features[i]), i, 0) for i, project in enumerate(self.fuse, 1)]
            features[0] = self.fused(torch.cat([features[0], *coarse], 1))
        return features
