from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ir_perception.blobs import Blob
from ir_perception.classification import Belief, Evidence
from ir_perception.classification.motion import DOUBT, FLOORS, Trail, motion_logits, outline
from ir_perception.classification.spec import MOTION_TERMS, Calibration, ClassifierSpec, MotionSpec
from ir_perception.errors import InputError
from ir_perception.inference import NetworkSpec
from ir_perception.schema import parse

SPEC = ClassifierSpec(NetworkSpec("", "", 1, 32, 1), ("bird", "drone", "kite"))
SPEED = 6  # the term that is the speed alone
FAST_IS_BIRD = MotionSpec((0,) * 6, (1,) * 6, tuple(tuple(np.eye(MOTION_TERMS)[SPEED] * k) for k in (9, 0, 0)))


def evidence(*logits, clutter=-5, pixels=20):
    return Evidence(np.array([*logits, clutter], float), pixels, np.zeros(3))


def after(*looks, spec=SPEC, interval=0.2):
    belief = Belief(spec)
    for k, look in enumerate(looks):
        belief.add(look, k * interval)
    return belief.verdict()


def features(place, shift=(0, 0), rate=30, pixels=16):
    trail = Trail()
    for frame in range(2 * rate):
        trail.extend(frame / rate, *place(frame / rate), pixels, shift)
        found = trail.features(frame / rate, np.zeros(3))
    return None if found is None else np.exp(found) - FLOORS


def test_one_crop_gives_its_calibrated_softmax():
    spec = replace(SPEC, calibration=Calibration(single=0.5, pooled=3))
    assert after(evidence(0, 4, 0), spec=spec) == ("drone", pytest.approx(np.e**2 / (np.e**2 + 2)))


@pytest.mark.parametrize(
    "looks",
    [[], [evidence(9, 0, 0, pixels=1)], [evidence(0.02, 0, 0)], [evidence(9, 0, 0, clutter=5)]],
    ids=["unseen", "too small", "undecided", "unlike any class"],
)
def test_unknown(looks):
    assert after(*looks) == ("unknown", 0)


def test_one_bad_crop_does_not_turn_a_track():
    assert after(*[evidence(3, 0, 0)] * 5, evidence(0, 6, 0))[0] == "bird"


def test_old_evidence_gives_way():
    assert after(*[evidence(3, 0, 0)] * 100, *[evidence(0, 3, 0)] * 15, interval=1)[0] == "drone"


def test_a_track_is_cropped_at_once_and_then_five_times_a_second():
    belief, frames = Belief(SPEC), []
    for frame in range(90):
        if belief.due(frame / 30):
            belief.add(evidence(1, 0, 0), frame / 30)
            frames.append(frame)
    assert frames == [0, 2, 4, *range(6, 90, 6)]


@pytest.mark.parametrize("speed, pixels, label", [(0, 9, "drone"), (60, 9, "bird"), (0, 1, "unknown"), (60, 1, "bird")])
def test_motion_decides_what_looks_cannot(speed, pixels, label):
    belief = Belief(replace(SPEC, motion=FAST_IS_BIRD))
    for time in np.arange(120) / 30:
        belief.observe(Blob(speed * time, 9, 0, 0, np.ones((3, 3), bool), 1), time)
        if belief.due(time):
            belief.add(evidence(0, 0.4, -3, pixels=pixels), time)
    assert belief.verdict()[0] == label


@given(st.lists(st.floats(-20, 20), min_size=6, max_size=6))
def test_the_evidence_of_motion_is_bounded(values):
    assert np.ptp(motion_logits(np.array(values), FAST_IS_BIRD)) <= np.log(3 / DOUBT)


@pytest.mark.parametrize("rate, zoom", [(9, 1), (30, 1), (60, 3)])
def test_speed_is_in_target_lengths_at_any_rate(rate, zoom):
    found = features(lambda t: (24 * zoom * t, 32 * zoom * t), rate=rate, pixels=16 * zoom**2)
    assert found[:3] == pytest.approx([10, 0, 0], abs=1e-6)


def test_a_panning_camera_is_not_the_targets_motion():
    assert features(lambda t: (60 * t, -30 * t), shift=(2, -1))[0] == pytest.approx(0, abs=1e-6)


def test_positions_that_cannot_be_compared_say_nothing():
    assert features(lambda t: (60 * t, 0), shift=None) is None


def test_the_outline_follows_the_wings():
    level = np.zeros((32, 32), np.float32)
    level[15:17, 10:22] = 1
    assert outline(level, 16)[0] > 0.9 > -0.9 > outline(level.T, 16)[0]


@pytest.mark.parametrize("labels", [["a"], ["a", "a"], ["a", "unknown"]])
def test_a_manifest_with_bad_labels_is_refused(labels):
    with pytest.raises(InputError, match="labels must be"):
        parse(ClassifierSpec, {"network": vars(SPEC.network), "labels": labels}, "manifest.json")
