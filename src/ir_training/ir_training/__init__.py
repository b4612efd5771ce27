"""Trains the networks of ir_perception and exports them as model bundles."""
