from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ir_perception.blobs import Blob
from ir_perception.classification import Belief, Evidence
from ir_perception.classification.motion import DOUBT, motion_logits
from ir_perception.classification.spec import Calibration, ClassifierSpec, MotionSpec
from ir_perception.errors import InputError
from ir_perception.inference import NetworkSpec
from ir_perception.schema import parse

SPEC = ClassifierSpec(NetworkSpec("", "", 1, 32, 1), ("bird", "drone", "kite"))
SPEED = 6  # the term that is the speed alone
FAST_IS_BIRD = MotionSpec((0,) * 6, (1,) * 6, tuple(tuple(np.eye(28)[SPEED] * k) for k in (9, 0, 0)))


def evidence(*logits, clutter=-5, pixels=20):
    return Evidence(np.array([*logits, clutter], float), pixels, np.zeros((32, 32)), 16)


def after(*looks, spec=SPEC, interval=0.2):
    belief = Belief(spec)
    for k, look in enumerate(looks):
        belief.add(look, k * interval)
    return belief.verdict()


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


def flown(motion, speed, pixels):
    belief = Belief(replace(SPEC, motion=motion))
    for time in np.arange(120) / 30:
        belief.observe(Blob(speed * time, 9, 0, 0, np.ones((3, 3), bool), 1), time)
        if belief.due(time):
            belief.add(evidence(0, 0.4, -3, pixels=pixels), time)
    return belief.verdict()[0]


@pytest.mark.parametrize("speed, pixels, label", [(0, 9, "drone"), (60, 9, "bird"), (0, 1, "unknown"), (60, 1, "bird")])
def test_motion_decides_what_looks_cannot(speed, pixels, label):
    assert flown(FAST_IS_BIRD, speed, pixels) == label


@pytest.mark.parametrize("at_rest, pixels, label", [(0, 9, "drone"), (1, 9, "bird"), (1, 1, "unknown")])
def test_rest_is_evidence_only_where_the_manifest_says_so_and_never_names_a_speck(at_rest, pixels, label):
    slow_is_bird = replace(FAST_IS_BIRD, weights=tuple(map(tuple, -np.array(FAST_IS_BIRD.weights))), at_rest=at_rest)
    assert flown(slow_is_bird, 0, pixels) == label


@given(st.lists(st.floats(-20, 20), min_size=6, max_size=6))
def test_the_evidence_of_motion_is_bounded(values):
    assert np.ptp(motion_logits(np.array(values), FAST_IS_BIRD)) <= np.log(3 / DOUBT)


@pytest.mark.parametrize(
    "features, cause",
    [
        (["pace", "song"], "cannot measure the feature 'song'"),
        (["slant", "pace"], "the first feature must be"),
        ([], "the first feature must be"),
        (["pace"], "expected 1 means"),
    ],
)
def test_a_motion_model_that_does_not_fit_its_features_is_refused(features, cause):
    with pytest.raises(InputError, match=cause):
        parse(MotionSpec, asdict(FAST_IS_BIRD) | {"features": features}, "manifest.json")


@pytest.mark.parametrize("labels", [["a"], ["a", "a"], ["a", "unknown"]])
def test_a_manifest_with_bad_labels_is_refused(labels):
    with pytest.raises(InputError, match="labels must be"):
        parse(ClassifierSpec, {"network": vars(SPEC.network), "labels": labels}, "manifest.json")
