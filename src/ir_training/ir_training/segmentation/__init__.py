"""Trains, scores and exports the segmenter."""
