"""Fits the small models around the network: the evidence of motion, and the factors that calibrate scores."""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from ir_perception.arrays import Array
from ir_perception.classification.motion import terms
from ir_perception.classification.spec import GLINT_FEATURES, Calibration, ClassifierSpec, MotionSpec
from ir_training.classification.examples import Examples, named
from ir_training.classification.scores import replay

MIN_CLIPS = 3  # of each class; fewer say more about those flights than about the class
JITTER = 0.25  # of each feature's spread: other days bring other winds, ranges and cameras
SAMPLES, DECAY = 20_000, 0.002
PRODUCTS = 0.3  # how freely the weight of a product of two features may grow, beside that of one feature
AT_REST = 1.0  # drawn flights and slowed ones show which classes stay in place
DRAWN_SHARE = 0.4  # of a class that has drawn flights


def fit_motion(
    examples: Examples, labels: tuple[str, ...], drawn: Mapping[str, Array] | None = None
) -> MotionSpec | None:
    """None unless every class has tracks from several clips. `drawn` holds the features of drawn flights, by label."""
    flights = named(np.concatenate([examples.motion[:, None], examples.variants], 1), GLINT_FEATURES).astype(float)
    known = np.isin(examples.label, labels) & np.isfinite(flights[:, 0]).all(1)
    examples, flights = examples[known], flights[known]
    if any(len(set(examples.clip[examples.label == label])) < MIN_CLIPS for label in labels):
        return None
    rng = np.random.default_rng(0)
    rows, variants = np.nonzero(np.isfinite(flights).all(2))
    shares, classes = examples.size_weights()[rows], examples.classes(labels)[rows]
    shares /= np.bincount(classes, shares)[classes] * len(labels)
    chosen = rng.choice(len(rows), SAMPLES, p=shares)
    features, classes = flights[rows[chosen], variants[chosen]], classes[chosen]
    for label, own in (drawn or {}).items():
        swapped = (classes == labels.index(label)) & (rng.random(SAMPLES) < DRAWN_SHARE)
        features[swapped] = rng.choice(own, swapped.sum())
    mean, spread = features.mean(0), features.std(0) + 0.01
    inputs = terms(features + rng.normal(0, JITTER, features.shape) * spread, mean, spread)
    first, second = np.triu_indices(len(mean) + 1)
    reach = np.where(second == len(mean), 1, PRODUCTS)
    inputs *= reach

    def cost(flat: Array) -> tuple[float, Array]:
        loss, slope = _cross_entropy(inputs @ flat.reshape(len(labels), -1).T, classes, np.ones(SAMPLES))
        return loss + DECAY * float(flat @ flat), (slope.T @ inputs).ravel() + 2 * DECAY * flat

    start = np.zeros(len(labels) * len(first))
    weights = minimize(cost, start, jac=True, method="L-BFGS-B", tol=1e-6).x.reshape(len(labels), -1) * reach
    return MotionSpec(_plain(mean), _plain(spread), tuple(map(_plain, weights)), GLINT_FEATURES, AT_REST)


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
