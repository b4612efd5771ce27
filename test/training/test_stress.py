import pytest

from ir_training.segmentation import stress
from ir_training.segmentation.evaluate import contender

FLOORS = {  # of 16 targets
    "Faint: 2 px at 8 sigma": 16,
    "Sun in view: 2 px at 40 sigma": 16,
    "Cold on warm ground: 6 px at -40 sigma": 16,
    "Large: 25 px at 40 sigma": 15,
    "Large: 50 px at 40 sigma": 12,
}


@pytest.fixture(scope="module")
def detect():
    model = contender("fast")
    return lambda pixels: [blob for blob in model.find(pixels) if blob.score >= model.threshold]


@pytest.mark.parametrize("case", FLOORS)
def test_the_shipped_model_finds_the_targets_and_not_the_sun(detect, case):
    tally = stress.run(detect, stress.CASES[case], frames=4)
    assert tally.found >= FLOORS[case]
    assert tally.strays <= 1
