"""A refiner that sees beyond its window."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ir_training.networks.blocks import conv_bn
from ir_training.networks.idna import IdnaUnet, Shape

CONTEXT_WIDTHS = (16, 32, 48)


class ContextRefiner(nn.Module):
    """Segments the middle `window` pixels of its input. A cheap strided branch reads the `context` around them."""

    def __init__(self, shape: Shape, window: int, context: int) -> None:
        super().__init__()
        self.window, self.margin, width = window, (context - window) // 2, shape.widths[0]
        self.stem = conv_bn(2, width, 3)
        self.unet = IdnaUnet(shape, width)
        a, b, c = CONTEXT_WIDTHS
        layers = (conv_bn(1, a, 8, 4), conv_bn(a, b, 3, 2), conv_bn(b, c, 3, 2), conv_bn(c, c, 3))
        self.context = nn.Sequential(*(part for layer in layers for part in (layer, nn.ReLU(True))))
        self.summary = nn.Sequential(nn.Conv2d(2 * c, c, 1), nn.ReLU(True))
        self.steer, self.doubt = nn.Conv2d(c, width, 1), nn.Conv2d(c, 1, 1)

    def forward(self, patch: Tensor) -> list[Tensor]:
        window = _middle(patch, self.margin)
        # A second view, scaled by the candidate's own peak, shows its outline alike at any brightness.
        level = F.avg_pool2d(window, self.window)
        peak = F.max_pool2d(_middle(window - level, self.window // 4).abs(), self.window // 2)
        gain = 2 / (peak + 0.25)
        around = self.context(patch)
        near = _middle(around, (self.window + 2 * self.margin) // 48)
        summary = self.summary(torch.cat([part.mean((2, 3), keepdim=True) for part in (around, near)], 1))
        views = torch.cat([window, (window - level) * gain], 1)
        logits = self.unet((self.stem(views) + self.steer(summary)).relu())
        return [logits[0] + self.doubt(summary), *logits[1:]]


def _middle(x: Tensor, margin: int) -> Tensor:
    return x[:, :, margin:-margin, margin:-margin] if margin else x
