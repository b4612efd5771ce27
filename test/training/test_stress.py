import pytest

from ir_perception.bundle import Bundle
from ir_perception.inference import open_backend
from ir_perception.segmentation import Picture, Segmenter
from ir_training.segmentation import stress


@pytest.mark.parametrize("case", ["Faint: 2 px at 8 sigma", "Sun in view: 2 px at 40 sigma"])
def test_the_shipped_model_finds_each_target_once(case):
    segmenter = Segmenter(Bundle.open("fast"), open_backend("cpu"))
    tally = stress.run(lambda pixels: segmenter.segment([Picture(pixels)])[0].blobs, stress.CASES[case], frames=4)
    assert tally.whole == tally.targets == 16
    assert tally.strays <= 4 * stress.CASES[case].sun  # the sun itself
