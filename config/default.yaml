# Three cameras with no geometry given here. Copy this file to describe your rig: docs/parameters.md has every key.
ir_perception:
  ros__parameters:
    cameras: [left, center, right]
