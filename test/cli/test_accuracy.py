"""Accuracy floors, through the command line with default settings, on the test splits."""

import subprocess
import sys

import cv2
import pytest

from ir_perception.evaluation.masks import score_mask

FLOORS = {"IRSTD-1k": (67.5, 91, 22), "NUDT-SIRST": (82.2, 95.3, 15), "NUAA-SIRST": (72.5, 93.5, 10)}


@pytest.mark.parametrize("name", FLOORS)
def test_stills_reach_the_floors(data, tmp_path, name):
    stems = (data / name / "test.txt").read_text().split()
    (tmp_path / "images").mkdir()
    for stem in stems:
        (tmp_path / "images" / f"{stem}.png").symlink_to(data / name / "images" / f"{stem}.png")
    command = ["detect", tmp_path / "images", "--stills", "--masks", "--out", tmp_path]
    subprocess.run([sys.executable, "-m", "ir_perception.cli", *command], check=True)
    folders = (tmp_path / "masks/images", data / name / "masks")
    first, *rest = (score_mask(*(cv2.imread(str(each / f"{stem}.png"), 0) > 0 for each in folders)) for stem in stems)
    total = sum(rest, first)
    print(f"{name}: IoU {total.iou:.1f}, Pd {total.pd:.1f}, Fa {total.fa:.1f}")
    iou, pd, fa = FLOORS[name]
    assert (total.iou >= iou, total.pd >= pd, total.fa <= fa) == (True,) * 3, (total.iou, total.pd, total.fa)
