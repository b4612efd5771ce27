import numpy as np
import pytest

from ir_perception.blobs import Blob
from ir_perception.classification.motion import motion_logits
from ir_perception.classification.spec import MOTION_FEATURES
from ir_training.classification.calibrate import fit_calibration, fit_motion
from ir_training.classification.compare import few
from ir_training.classification.examples import Examples, Look, named
from ir_training.classification.model import Description
from ir_training.classification.scores import score

SPEC = Description(("a", "b")).spec()
BLOB = Blob(0, 0, 0, 0, np.ones((3, 5), bool), 1)


def examples(clips, looks=5, motion=lambda label: None):
    rows = [
        Look(np.zeros((32, 32)), BLOB, f"{label}{clip:03}", label, 1, look / 5, motion(label), frames=6)
        for label, count in clips.items()
        for clip in range(count)
        for look in range(looks)
    ]
    return Examples.of(rows, 32)


def test_whole_runs_of_clips_are_held_out():
    kept, held = examples({"a": 16, "b": 2, "c": 1}).split()
    assert sorted(set(held.clip)) == ["a002", "a003", "a010", "a011", "b001"]
    assert len(set(kept.clip)) == 14


def test_patterns_name_the_held_out_clips():
    held = examples({"a": 16, "b": 2}).split(["a01[45]", "b*1"])[1]
    assert sorted(set(held.clip)) == ["a014", "a015", "b001"]


def test_few_labels_are_whole_clips():
    chosen = few(examples({"a": 9, "b": 9}), 4, seed=1)
    assert [len(clips) for clips in chosen.clips_by_class().values()] == [4, 4]
    assert len(chosen) == 40


def test_classes_weigh_the_same_and_unknown_is_wrong():
    logits = np.array([[4, 0, -9]] * 15 + [[0, 4, -9]] * 5 + [[0, 4, 9]] * 5, float)
    logits[4] = 0, 4, -9  # one slip, which its track outweighs
    figures = score(examples({"a": 3, "b": 2}), lambda crops: logits, SPEC)
    assert figures["crop"]["confusion"] == [[84, 6, 0], [0, 30, 30]]
    assert figures["frame"]["confusion"] == [[90, 0, 0], [0, 30, 30]]
    assert (figures["track"]["balanced"], figures["track"]["right"], figures["track"]["total"]) == (75, 4, 5)
    assert figures["by_size"]["4-5"]["frame"]["total"] == 150


def test_calibration_undoes_overconfidence():
    held, rng = examples({"a": 1000, "b": 1000}, looks=1), np.random.default_rng(0)
    true_log_odds = rng.normal(np.where(held.label == "a", 2, -2), 2)
    logits = np.stack([4 * true_log_odds, 0 * true_log_odds, 0 * true_log_odds], 1)
    assert fit_calibration(held, logits, SPEC).single == pytest.approx(0.25, abs=0.03)


def test_motion_is_learnt_only_from_enough_clips():
    def speed(label):
        return np.array([(3.0 if label == "a" else 0.5) * (name == "pace") for name in MOTION_FEATURES])

    assert fit_motion(examples({"a": 9, "b": 2}, motion=speed), SPEC.labels) is None
    fitted = fit_motion(examples({"a": 9, "b": 3}, motion=speed), SPEC.labels)
    assert [motion_logits(named(speed(label), fitted.features), fitted).argmax() for label in "ab"] == [0, 1]
