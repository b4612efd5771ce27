"""Combines the cameras: as one picture where they are aligned, else detection by detection."""
