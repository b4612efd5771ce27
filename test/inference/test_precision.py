"""What reduced precision costs the shipped segmenter, on the test splits."""

from contextlib import closing

import cv2
import pytest

from inference.stand_in import half
from ir_perception.bundle import Bundle
from ir_perception.evaluation.masks import MaskScore, paint, score_mask
from ir_perception.inference import Backend, open_backend
from ir_perception.segmentation import Picture, Segmenter

SETS = ("IRSTD-1k", "NUDT-SIRST", "NUAA-SIRST")


class Float16(Backend):
    name = "float16, emulated"

    def _load(self, path, spec):
        session = half.session(path.read_bytes())
        return lambda batch: session.run(None, {session.get_inputs()[0].name: batch})[0]


def score(data, backend):
    """Pooled over the first 200 test pictures of each set."""
    total = MaskScore()
    with closing(backend):
        segmenter = Segmenter(Bundle.open("fast"), backend)
        for folder in (data / name for name in SETS):
            for stem in (folder / "test.txt").read_text().split()[:200]:
                image, mask = (cv2.imread(str(folder / kind / f"{stem}.png"), 0) for kind in ("images", "masks"))
                total += score_mask(paint(segmenter.segment([Picture(image)])[0].blobs, image.shape), mask > 127)
    print(f"{backend.name}: IoU {total.iou:.2f}, Pd {total.pd:.2f}, Fa {total.fa:.1f}")
    return total


@pytest.fixture(scope="module")
def exact(data):
    return score(data, open_backend("onnxruntime"))


@pytest.mark.parametrize("reduced", [Float16, lambda: open_backend("cpu")], ids=["float16", "cpu"])
def test_costs_under_0_3_iou_and_0_5_pd(data, exact, reduced):
    result = score(data, reduced())
    assert exact.iou > 50
    assert result.iou > exact.iou - 0.3
    assert result.pd > exact.pd - 0.5
