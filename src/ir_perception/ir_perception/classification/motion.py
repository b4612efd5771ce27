"""Turns how a target moves and flaps into evidence of its class, which a few pixels alone cannot give."""

import math
from functools import cache

import numpy as np

from ir_perception.arrays import Array
from ir_perception.classification.spec import MotionSpec
from ir_perception.classification.trail import FLOORS

REACH = 2.5  # standard deviations; nothing is extrapolated past what training saw
DOUBT = 0.15  # the share of targets taken to move unlike their class, which bounds this evidence
STILL, MOVING = 0.2, 0.8  # target lengths a second

_pairs = cache(np.triu_indices)


def terms(features: Array, mean: Array, spread: Array) -> Array:
    """The standardised features (..., n) and a constant, multiplied in pairs."""
    extended = np.ones((*features.shape[:-1], features.shape[-1] + 1))
    extended[..., :-1] = np.minimum(np.maximum((features - mean) / spread, -REACH), REACH)
    first, second = _pairs(extended.shape[-1])
    return extended.take(first, -1) * extended.take(second, -1)


def movement(features: Array) -> float:
    """From 0 for a target that hovers, comes head on or is followed, to 1 for one that plainly moves."""
    return min(max(float(math.exp(features[0]) - FLOORS[0] - STILL) / (MOVING - STILL), 0), 1)


def motion_logits(features: Array, spec: MotionSpec) -> Array:
    """Bounded evidence for each label."""
    mean, spread, weights = spec.arrays
    logits = weights @ terms(features, mean, spread)
    odds = np.exp(logits - logits.max())
    trust = spec.at_rest + (1 - spec.at_rest) * movement(features)
    return trust * np.log((1 - DOUBT) * len(odds) / odds.sum() * odds + DOUBT)
