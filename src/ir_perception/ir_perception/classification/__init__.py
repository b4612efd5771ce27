"""Says what a target is."""

from ir_perception.classification.belief import UNKNOWN, Belief, Evidence
from ir_perception.classification.classifier import Classifier

__all__ = ["UNKNOWN", "Belief", "Classifier", "Evidence"]
