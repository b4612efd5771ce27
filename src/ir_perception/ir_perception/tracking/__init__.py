"""Follows targets from set to set."""
