"""Finds a rig's geometry from a recording: homographies from the scenery, or orientations from a flight."""
