"""Says what a target is."""
