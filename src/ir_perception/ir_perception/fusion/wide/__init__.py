"""The parts of `views.ViewFusion`."""
