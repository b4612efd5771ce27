"""From messages to synchronised sets of frames, alike for the node and for recordings."""
