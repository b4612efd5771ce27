"""The shipped classifier."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from ir_perception.bundle import Bundle
from ir_perception.classification import Classifier
from ir_perception.classification.motion import motion_logits
from ir_perception.errors import InferenceError
from ir_perception.inference import open_backend
from ir_training.classification.drawn import draw
from ir_training.classification.flights import flight

LABELS = ("airplane", "bird", "drone", "helicopter")


@pytest.fixture(scope="module")
def classifier():
    return Classifier(Bundle.open("fast"), open_backend("cpu", 1))


@pytest.fixture(scope="module")
def sightings():
    rng = np.random.default_rng(1234)
    drawn = [draw(label, rng) for label in LABELS for _ in range(25)]
    return [((40 + 150 * pixels + rng.normal(0, 3, pixels.shape)).astype(np.uint8), blob) for pixels, blob in drawn]


def verdicts(classifier, sightings):
    beliefs = [classifier.belief() for _ in sightings]
    for belief, evidence in zip(beliefs, classifier.classify(sightings), strict=True):
        belief.add(evidence, 0)
    return np.array([belief.verdict()[0] for belief in beliefs])


def with_classifier(spec):
    bundle = Bundle.open("fast")
    return Classifier(
        replace(bundle, manifest=replace(bundle.manifest, classifier=spec)), open_backend("onnxruntime", 1)
    )


def test_it_names_drawn_shapes(classifier, sightings):
    assert classifier.labels == LABELS
    assert np.mean(verdicts(classifier, sightings) == np.repeat(LABELS, 25)) > 0.8
    assert classifier.network_seconds > 0


@pytest.mark.parametrize("label, floor", [("airplane", 0.75), ("bird", 0.75), ("drone", 0.6), ("helicopter", 0.5)])
def test_it_knows_drawn_flights_by_their_motion_alone(label, floor):
    motion, rng = Bundle.open("fast").manifest.classifier.motion, np.random.default_rng(1234)
    said = [LABELS[motion_logits(flight(label, rng)[-1], motion).argmax()] for _ in range(25)]
    assert said.count(label) / len(said) >= floor


def test_raw_counts_are_classified_as_video_is(classifier, sightings):
    counts = [(pixels.astype(np.uint16) * 5 + 7000, blob) for pixels, blob in sightings]
    assert np.mean(verdicts(classifier, counts) == verdicts(classifier, sightings)) > 0.97


def test_the_size_of_the_mask_matters_little(classifier, sightings):
    grown = [(pixels, replace(blob, mask=np.pad(blob.mask, 1, constant_values=True))) for pixels, blob in sightings]
    assert np.mean(verdicts(classifier, grown) == verdicts(classifier, sightings)) > 0.85


def test_reduced_precision_agrees_with_float32(classifier, sightings):
    exact = with_classifier(Bundle.open("fast").manifest.classifier)
    ours, theirs = (np.array([each.logits for each in one.classify(sightings)]) for one in (classifier, exact))
    assert np.abs(ours - theirs).mean() < 0.08


def test_texture_is_unknown(classifier, sightings):
    rng = np.random.default_rng(0)
    textures = [(cv2.GaussianBlur(rng.random(pixels.shape, np.float32), (0, 0), 1), blob) for pixels, blob in sightings]
    assert np.mean(verdicts(classifier, textures) == "unknown") > 0.8


def test_no_targets_cost_nothing(classifier):
    assert classifier.classify([]) == []
    assert classifier.network_seconds == 0


def test_a_bundle_without_a_classifier_says_unknown(sightings):
    absent = with_classifier(None)
    assert verdicts(absent, sightings[:2]).tolist() == ["unknown"] * 2
    assert not absent.belief().due(0)


def test_a_manifest_with_too_few_labels_gives_no_wrong_names(sightings):
    edited = with_classifier(replace(Bundle.open("fast").manifest.classifier, labels=("bird", "drone"), motion=None))
    with pytest.raises(InferenceError, match="has 4 classes, but the manifest has 2"):
        edited.classify(sightings[:1])
