"""The motion that the classifier learns from: drawn flights, and real ones at other paces."""

import numpy as np
import pytest

from ir_perception.blobs import Blob
from ir_perception.classification.glints import Glint
from ir_perception.classification.motion import motion_logits
from ir_perception.classification.spec import GLINT_FEATURES, MOTION_FEATURES
from ir_training.classification.calibrate import fit_motion
from ir_training.classification.collector import SLOW_CAMERA_S, Step, fly
from ir_training.classification.drawn import SHAPES
from ir_training.classification.examples import Examples, Look, named
from ir_training.classification.flights import flight


@pytest.fixture(scope="module")
def flights():
    rng = np.random.default_rng(5)
    return {label: np.concatenate([flight(label, rng) for _ in range(12)]) for label in SHAPES}


def test_drawn_birds_flap_and_drawn_airplanes_hold_their_course(flights):
    def median(label, name):
        return np.median(flights[label][:, GLINT_FEATURES.index(name)])

    assert all(np.isfinite(rows).all() for rows in flights.values())
    assert max(SHAPES, key=lambda label: median(label, "jolting")) == "bird"
    assert min(SHAPES, key=lambda label: median(label, "turning")) == "airplane"


def test_drawn_flights_teach_what_the_footage_does_not_show(flights):
    labels, blob = ("airplane", "bird"), Blob(0, 0, 0, 0, np.ones((3, 3), bool), 1)
    alike = np.zeros(len(MOTION_FEATURES))
    filmed = [Look(np.zeros((2, 2)), blob, f"{label}{k}", label, 1, 0, alike) for label in labels for k in range(3)]
    fitted = fit_motion(Examples.of(filmed, 2), labels, {label: flights[label] for label in labels})
    for place, label in enumerate(labels):
        assert np.mean([motion_logits(row, fitted).argmax() == place for row in flights[label]]) > 0.9


@pytest.mark.parametrize("interval", [0, SLOW_CAMERA_S])
def test_another_pace_changes_the_path_but_not_the_flapping(interval):
    steps = []
    for frame in range(61):
        blob = Blob(2.0 * frame, 9, 0, 0, np.ones((3, 3), bool), 1)
        glint = Glint(frame / 30, complex(blob.x, blob.y), 0, np.sin(frame / 2))
        look = Look(np.zeros((2, 2)), blob, "") if frame % 60 == 0 else None
        steps.append(Step(frame / 30, blob, (1, 0), glint, look))
    real, slowed = (np.exp(named(fly(steps, pace, interval), ["pace", "glow_beat"])) for pace in (1, 0.25))
    assert np.isnan(real[0]).all()
    assert (real[1, 0], slowed[1, 0]) == pytest.approx((10.2, 2.7), abs=0.01)
    assert slowed[1, 1] == real[1, 1] > 0.5
