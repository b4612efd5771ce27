"""Finds targets too large for the networks, which know little above 32 pixels, in shrunken pictures."""

from ir_perception.large.sizes import AllSizes

__all__ = ["AllSizes"]
