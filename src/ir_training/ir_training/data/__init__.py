"""Reads training data in the layouts that users have."""
