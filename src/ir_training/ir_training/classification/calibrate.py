"""Fits the small models around the network: the evidence of motion, and the factors that calibrate scores."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from ir_perception.arrays import Array
from ir_perception.classification.motion import terms
from ir_perception.classification.spec import Calibration, ClassifierSpec, MotionSpec
from ir_training.classification.examples import Examples
from ir_training.classification.scores import replay

MIN_CLIPS = 3  # of each class; fewer say more about those flights than about the class
JITTER = 0.35  # of the log features: other days bring other winds, ranges and cameras
COPIES = 4


def fit_motion(examples: Examples, labels: tuple[str, ...]) -> MotionSpec | None:
    """None unless every class has tracks from several clips."""
    examples = examples[np.isin(examples.label, labels) & np.isfinite(examples.motion).all(1)]
    if any(len(set(examples.clip[examples.label == label])) < MIN_CLIPS for label in labels):
        return None
    features = np.tile(examples.motion.astype(float), (COPIES, 1))
    features += np.random.default_rng(0).normal(0, JITTER, features.shape)
    mean, spread, classes = features.mean(0), features.std(0), np.tile(examples.classes(labels), COPIES)
    inputs, shares = terms(features, mean, spread), np.tile(examples.size_weights(), COPIES)

    def cost(flat: Array) -> tuple[float, Array]:
        loss, slope = _cross_entropy(inputs @ flat.reshape(len(labels), -1).T, classes, shares)
        return loss + 0.005 * float(flat @ flat), (slope.T @ inputs).ravel() + 0.01 * flat

    weights = minimize(cost, np.zeros(len(labels) * inputs.shape[1]), jac=True, method="L-BFGS-B").x
    return MotionSpec(_plain(mean), _plain(spread), tuple(map(_plain, weights.reshape(len(labels), -1))))


def fit_calibration(held_out: Examples, logits: Array, spec: ClassifierSpec) -> Calibration:
    """The factors under which the held-out labels are likeliest, for lone crops and along tracks alike."""
    classes = held_out.classes(spec.labels)
    if len(set(classes[classes >= 0])) < len(spec.labels):
        return Calibration()
    pooled = replay(held_out, logits, spec).parts[classes >= 0]
    lone = np.zeros_like(pooled)
    lone[:, 0] = logits[classes >= 0, :-1]
    shares = np.tile(held_out.size_weights()[classes >= 0], 2)
    parts, classes = np.concatenate([lone, pooled]), np.tile(classes[classes >= 0], 2)
    usual = np.array(list(vars(Calibration()).values()))
    pull = 0.5 / len(set(held_out.clip))  # a few clips, all called right, must not make every score 1

    def cost(factors: Array) -> tuple[float, Array]:
        loss, slope = _cross_entropy(factors @ parts, classes, shares)
        off = factors - usual
        return loss + pull * off @ off, np.einsum("npc,nc->p", parts, slope) + 2 * pull * off

    bounds = [(0.05, 3), (0.05, 3), (0, 1.5)]  # beyond that, odd flying could overrule a plain view
    return Calibration(*_plain(minimize(cost, usual, jac=True, method="L-BFGS-B", bounds=bounds).x))


def _cross_entropy(logits: Array, classes: Array, shares: Array) -> tuple[float, Array]:
    """With every class weighing the same, and its slope."""
    weights = (shares / np.bincount(classes, shares)[classes] / logits.shape[1])[:, None]
    log_chances, truth = log_softmax(logits, 1), np.eye(logits.shape[1])[classes]
    return -float((weights * truth * log_chances).sum()), weights * (np.exp(log_chances) - truth)


def _plain(values: Array) -> tuple[float, ...]:
    return tuple(round(float(value), 4) for value in values)
