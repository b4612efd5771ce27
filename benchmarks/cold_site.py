"""Writes the simulated site on which docs/training.md measures fine-tuning: dim cold targets over warm ground.

usage: cold_site.py FOLDER
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from ir_training.segmentation import stress

TRAIN, TEST = 200, 40  # frames, each with a background of its own

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for kind in ("images", "masks"):
        (folder / kind).mkdir(parents=True)
    for number in range(TRAIN + TEST):
        pixels, masks = stress.scene(stress.Case(stress.CRAFT, 6, -10, "ground"), 1000 + number)
        cv2.imwrite(str(folder / f"images/{number}.png"), pixels)
        cv2.imwrite(str(folder / f"masks/{number}.png"), np.any(masks, 0) * np.uint8(255))
    (folder / "test.txt").write_text("".join(f"{number}\n" for number in range(TRAIN, TRAIN + TEST)))
