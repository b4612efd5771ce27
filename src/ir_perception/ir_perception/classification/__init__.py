"""Says what a target is."""

from ir_perception.classification.belief import Belief, Evidence
from ir_perception.classification.classifier import Classifier
from ir_perception.classification.spec import UNKNOWN

__all__ = ["UNKNOWN", "Belief", "Classifier", "Evidence"]
