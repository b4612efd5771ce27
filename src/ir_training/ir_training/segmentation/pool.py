"""Normalised training pictures on the device, and random crops of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ir_perception.arrays import Array
from ir_perception.segmentation.normalise import normalise
from ir_perception.segmentation.spec import Contrast
from ir_training.data.items import TARGET, UNSURE, Labelled
from ir_training.segmentation.recipe import Augment
from ir_training.segmentation.stamps import cut_out

LIMIT = 2000.0  # of contrast; well inside float16
ANCHORS = 12  # target centres kept for each picture
NO_TARGET = 1000.0  # stands for the weakest target's contrast where there is none
SEARCHED = 600  # pictures in which false alarms are sought, each round
ALARM = -1.5  # the logit at which a cell is one
OVERHANG = 24  # pixels by which a crop may leave its picture, as the context of a window does


@dataclass(frozen=True)
class Prepared:
    contrast: Array  # float16
    labels: Array
    anchors: Array  # (ANCHORS, 2) of x, y
    weakest: float  # the least contrast of its targets
    stamps: list[Array]


def prepare(picture: Labelled, contrast: Contrast) -> Prepared:
    pixels, labels = picture
    z = np.sinh(normalise(pixels, contrast)).clip(-LIMIT, LIMIT)  # linear again, so that augmentation can add to it
    count, pieces, boxes, centres = cv2.connectedComponentsWithStats((labels == TARGET).astype(np.uint8))
    cuts = [cut_out(z, labels, pieces, k, boxes[k]) for k in range(1, count)]
    anchors = centres[1:] if cuts else np.array([pixels.shape[::-1]]) / 2
    spread = np.linspace(0, len(anchors), ANCHORS, endpoint=False).astype(int)
    weakest = min((peak for peak, _ in cuts), default=NO_TARGET)
    return Prepared(z.astype(np.float16), labels, anchors[spread], weakest, [s for _, s in cuts if s is not None])


@dataclass
class Crops:
    """Planes of (count, 1, side, side), all float32."""

    z: Tensor  # contrast
    target: Tensor  # 0 or 1
    unsure: Tensor  # 0 or 1
    inside: Tensor  # 0 in padding
    weakest: Tensor  # (count, 1, 1, 1)

    def uniform(self, low: float = 0, high: float = 1) -> Tensor:
        """A random number for each crop."""
        return torch.rand_like(self.weakest) * (high - low) + low

    def log_uniform(self, low: float, high: float) -> Tensor:
        return low * (high / low) ** self.uniform()

    def chance(self, share: float | Tensor) -> Tensor:
        return (self.uniform() < share).float()

    def change(self, on: Tensor, operation: Callable[["Crops", Tensor], None]) -> None:
        """Applies an operation that changes no crop where `on` is 0. A CPU skips those; a CUDA graph cannot."""
        if self.z.is_cuda:
            operation(self, on)
        elif len(chosen := on.flatten().nonzero()[:, 0]):
            some = Crops(**{name: plane[chosen] for name, plane in vars(self).items()})
            operation(some, on[chosen])
            for name, plane in vars(some).items():
                getattr(self, name)[chosen] = plane


class Pool:
    """The pictures lie end to end in one buffer, so that any mix of sizes is cropped in one operation."""

    def __init__(self, pictures: Sequence[Prepared], weights: Sequence[float], device: torch.device) -> None:
        def tensor(values: object, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.from_numpy(np.asarray(values)).to(device, dtype)

        self._z = tensor(np.concatenate([p.contrast.ravel() for p in pictures]), torch.float16)
        self._labels = tensor(np.concatenate([p.labels.ravel() for p in pictures]), torch.uint8)
        self._starts = tensor(np.cumsum([0] + [p.labels.size for p in pictures[:-1]]), torch.int64)
        self._sizes = tensor([p.labels.shape[::-1] for p in pictures])
        self._anchors, self._weakest = tensor([p.anchors for p in pictures]), tensor([p.weakest for p in pictures])
        self._weights = torch.tensor(weights)
        self._alarms: tuple[Tensor, float] | None = None  # rows of picture, x and y, and their share of crops
        with_targets = np.array(weights) * [1 if p.weakest < NO_TARGET else 1e-9 for p in pictures]
        self._any, self._with_targets = (tensor(np.cumsum(w) / np.sum(w)) for w in (weights, with_targets))

    @torch.no_grad()
    def seek_false_alarms(self, scout: Callable[[Tensor], Tensor], multiple: int, share: float) -> None:
        """Has this share of crops drawn where the scout's logits are high far from any label, in a sample."""
        found = []
        for pick in torch.multinomial(self._weights, min(SEARCHED, len(self._weights))).tolist():
            start, (width, height) = int(self._starts[pick]), self._sizes[pick].long().tolist()
            z, labels = (
                F.pad(
                    flat[start : start + width * height].view(1, 1, height, width).float(),
                    (0, -width % multiple, 0, -height % multiple),
                )
                for flat in (self._z, self._labels)
            )
            heat = scout(z.asinh()).float().amax(1, keepdim=True)
            cell = z.shape[-1] // heat.shape[-1]
            heat[F.max_pool2d(F.max_pool2d(labels, cell), 5, 1, 2) > 0] = ALARM
            peaks = ((heat > ALARM) & (heat == F.max_pool2d(heat, 7, 1, 3)))[0, 0].nonzero()
            found += [(pick, x * cell, y * cell) for y, x in peaks[torch.randperm(len(peaks))[:8]].tolist()]
        self._alarms = (torch.tensor(found, device=self._z.device), share) if found else None

    def crops(self, count: int, side: int, augment: Augment, centred: bool = False) -> Crops:
        """Random crops, most of them with a target somewhere; if `centred`, with one near the middle."""

        def random(*shape: int) -> Tensor:
            return torch.rand(count, *shape, device=self._z.device)

        pick = torch.searchsorted(self._with_targets if centred else self._any, random()).clamp(max=len(self._any) - 1)
        anchor = self._anchors[pick, torch.randint(ANCHORS, (count,), device=pick.device)]
        anchored = (random(1) < 0.7) & (self._weakest[pick, None] < NO_TARGET)
        if self._alarms and not centred:
            alarms, share = self._alarms
            alarm, hard = alarms[torch.randint(len(alarms), (count,), device=pick.device)], random(1) < share
            pick, anchor = torch.where(hard[:, 0], alarm[:, 0], pick), torch.where(hard, alarm[:, 1:], anchor)
            anchored = anchored | hard
        size, weakest = self._sizes[pick], self._weakest[pick]
        empty = weakest[:, None] >= NO_TARGET
        zoom = torch.where(empty, 2 ** (random(1) * 1.6 - 0.7), 2 ** (random(1) * 1.1 - 0.75))
        zoom = torch.where(random(1) < augment.zoom * (1 + 2 * empty), zoom, 1.0)  # picture pixels a crop pixel
        if centred:
            centre = anchor + (random(2) - 0.5) * torch.where(random(1) < 0.8, 7, 26)
        else:
            centre = torch.where(anchored, anchor + (random(2) - 0.5) * side, random(2) * size)
            reach = zoom * side / 2 - OVERHANG * augment.basic * (random(2) < 0.4) * random(2)
            centre = torch.maximum(torch.minimum(centre, size - reach), torch.minimum(reach, size / 2))
        axis = (torch.arange(side, device=pick.device) - side // 2) * zoom
        x, y = (
            torch.where(random(1) < 0.5 * augment.basic, axis.flip(1), axis) + centre[:, k, None].round()
            for k in (0, 1)
        )
        if self._z.is_cuda:
            planes = self._read(pick, x, y)
        else:
            planes, zoomed = self._nearest(pick, x.floor(), y.floor()), zoom[:, 0] != 1
            planes[zoomed] = self._read(pick[zoomed], x[zoomed], y[zoomed])
        planes = torch.where(random(1, 1, 1) < 0.5 * augment.basic, planes.transpose(2, 3), planes)
        target, unsure, inside = (planes[:, 1:] >= 0.5).float().split(1, 1)
        return Crops(planes[:, :1].contiguous(), target, unsure, inside, weakest.view(-1, 1, 1, 1))

    def _read(self, pick: Tensor, x: Tensor, y: Tensor) -> Tensor:
        """Bilinear samples at these columns and rows."""
        across, down = (x - x.floor())[:, None, None], (y - y.floor())[:, None, :, None]
        upper, lower = (
            torch.lerp(self._nearest(pick, x.floor(), row), self._nearest(pick, x.floor() + 1, row), across)
            for row in (y.floor(), y.floor() + 1)
        )
        return torch.lerp(upper, lower, down)

    def _nearest(self, pick: Tensor, x: Tensor, y: Tensor) -> Tensor:
        """Contrast, target, unsure and inside at these whole columns and rows."""
        width, height = self._sizes[pick].split(1, 1)
        columns, rows = torch.minimum(x.clamp(min=0), width - 1), torch.minimum(y.clamp(min=0), height - 1)
        inside = (rows == y)[:, :, None] & (columns == x)[:, None]
        index = (self._starts[pick, None] + rows.long() * width.long())[:, :, None] + columns.long()[:, None]
        labels = self._labels[index]
        return torch.stack([plane.float() for plane in (self._z[index], labels == TARGET, labels == UNSURE, inside)], 1)
