"""Finds, classifies and tracks tiny targets in synchronized thermal cameras."""
