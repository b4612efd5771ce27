"""The judge's examples: what the scout and refiner propose in training crops, and whether each is a target."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ir_perception.arrays import Array
from ir_perception.blobs import Blob
from ir_perception.bundle import FORMAT, Bundle, Manifest
from ir_perception.inference import open_backend
from ir_perception.large.outlines import MIN_SIZE, enlarged, outlined, shrunken
from ir_perception.large.plateaus import plateaus
from ir_perception.segmentation import Picture, Segmenter, judge
from ir_training.segmentation.in_torch import TorchBackend
from ir_training.segmentation.model import Model, onnx_into
from ir_training.segmentation.polarity import by_polarity

SIDE, AT_ONCE = 256, 12  # of the crops
MAX_EACH = 4  # true and false ones of a crop, so that a flock or one bad texture does not outweigh the rest
CANDIDATE = 0.02  # below the product's, for more mistakes to learn from
FILLED = 0.3  # the share of a large blob that a target must fill: a bird does not make its cloud a target
DOUBT = 0.02  # the labels miss some targets, and mark some that cannot be seen

Batch = tuple[Tensor, Tensor, Tensor]  # the networks' input, the target mask, and 1 where it counts


class Cases:
    def __init__(self, model: Model, draw: Callable[[int, int], Batch], crops: int) -> None:
        """`draw` gives a number of crops of a side."""
        about, device = model.description, next(model.parameters()).device
        segmenter = _proposer(model, device)
        views, truths = [np.zeros((judge.CHANNELS, judge.SIDE, judge.SIDE), np.float16)], [False]  # never none
        planes = np.empty(views[0].shape, np.float32)
        for _ in range(0, crops, AT_ONCE):
            image, true, known = draw(AT_ONCE, SIDE)
            labels = torch.cat([by_polarity(image, true) if about.design.cold else true, 1 - known], 1).bool().cpu()
            pictures = [Picture(z, 1.0) for z in image[:, 0].sinh().cpu().numpy()]
            for (frame, blobs), own in zip(_proposals(segmenter, pictures), labels.numpy(), strict=True):
                room = [MAX_EACH, MAX_EACH]
                for blob in (blobs[k] for k in torch.randperm(len(blobs)).tolist()):
                    under = own[:, blob.top : blob.top + blob.h, blob.left : blob.left + blob.w][:, blob.mask].mean(1)
                    least = FILLED if max(blob.w, blob.h) >= MIN_SIZE else 0
                    truth = bool(under[int(blob.cold)] > least)
                    if (truth or under[-1] <= least) and room[truth]:
                        room[truth] -= 1
                        judge.views(frame, blob, planes)
                        views.append(planes.astype(np.float16))
                        truths.append(truth)
        self._views = torch.from_numpy(np.stack(views)).to(device)
        self._truths = torch.tensor(truths, device=device).float()

    def loss(self, network: Callable[[Tensor], Tensor], count: int) -> Tensor:
        """The cross-entropy of a random batch, flipped and turned at random."""
        pick = torch.randint(len(self._views), (count,), device=self._views.device)
        views = self._views[pick]
        for change in (lambda x: x.flip(2), lambda x: x.flip(3), lambda x: x.transpose(2, 3)):
            views = torch.where(torch.rand(count, 1, 1, 1, device=pick.device) < 0.5, change(views), views)
        logits = network(views.float()).float().flatten()
        return F.binary_cross_entropy_with_logits(logits, self._truths[pick] * (1 - DOUBT) + DOUBT / 2)


def _proposals(segmenter: Segmenter, pictures: list[Picture]) -> Iterator[tuple[Array, list[Blob]]]:
    """Each picture normalised, with the networks' blobs and all its large outlines, even those in clutter."""
    for picture, result in zip(pictures, segmenter.propose(pictures), strict=True):
        roughs = [enlarged(blob) for blob in plateaus(shrunken(picture))]
        outlines = [blob for rough in roughs if (blob := outlined(picture, rough)) is not rough]
        yield result.frame, result.blobs + [blob for blob in outlines if max(blob.w, blob.h) >= MIN_SIZE]


def _proposer(model: Model, device: torch.device) -> Segmenter:
    """The scout and the refiner, for crops that keep their picture's unit. On a CPU, exported ones run much faster."""
    with TemporaryDirectory() as name:
        on_gpu = TorchBackend() if device.type == "cuda" else None
        spec = model.spec(on_gpu.publish if on_gpu else onnx_into(Path(name)))
        contrast = replace(spec.contrast, quiet=0, busy=0, levels=1)
        spec = replace(spec, judge=None, contrast=contrast, decision=replace(spec.decision, candidate=CANDIDATE))
        backend = on_gpu or open_backend("cpu", torch.get_num_threads())
        return Segmenter(Bundle(Path(name), Manifest(FORMAT, spec)), backend)
