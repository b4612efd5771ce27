"""Finds the pixels of targets in pictures."""
