"""Trains the classifier: self-supervised pretraining, fine-tuning, calibration and scoring."""
