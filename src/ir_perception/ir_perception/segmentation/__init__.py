"""Finds the pixels of targets in pictures."""

from ir_perception.segmentation.picture import Picture
from ir_perception.segmentation.segmenter import Segmenter

__all__ = ["Picture", "Segmenter"]
