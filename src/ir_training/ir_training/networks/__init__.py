"""The segmentation networks: one family, whose members are rows of configuration."""
