"""Floors under the shipped model's accuracy on the test splits. Those for the mask sets are in test/cli."""

from collections import Counter

import cv2
import numpy as np
import pytest

from ir_perception.bundle import Bundle
from ir_perception.inference import open_backend
from ir_perception.segmentation import Picture, Segmenter
from ir_training.halmstad import clips

# Model-labelled: burnt-in text, and one small bright cloud. A target inside these counts as missed.
UNLABELLED = {"overlay_haze": [np.s_[15:37], np.s_[225:]], "cloudy_field": [np.s_[96:118, 188:270]]}


@pytest.fixture(scope="module")
def blobs_of():
    segmenter = Segmenter(Bundle.open("fast"), open_backend("cpu"))
    return lambda pixels, ignore=None: segmenter.segment([Picture(pixels, ignore=ignore)])[0].blobs


def pictures(folder, kind):
    for stem in (folder / "test.txt").read_text().split():
        yield cv2.imread(str(folder / kind / f"{stem}.png"), cv2.IMREAD_GRAYSCALE)


def test_halmstad(data, blobs_of):
    plain, masked = Counter(), Counter()
    for clip in clips(data / "halmstad", "test"):
        ignore = np.zeros((256, 320), bool)
        for place in UNLABELLED.get(clip.scene, ()):
            ignore[place] = True
        for _, image, boxes in clip.frames(every=15):
            blobs = blobs_of(image)
            tally(plain, blobs, boxes)
            tally(masked, blobs_of(image, ignore) if ignore.any() else blobs, boxes)
    for name, count, least, most in (("no masks", plain, 0.89, 0.55), ("ignore masks", masked, 0.88, 0.25)):
        found, strays = count["found"] / count["targets"], count["strays"] / count["frames"]
        print(f"Halmstad, {name}: {100 * found:.1f}% found, {strays:.3f} strays a frame")
        assert found >= least
        assert strays <= most


def tally(count, blobs, boxes):
    count.update(
        frames=1,
        targets=len(boxes),
        found=sum(any(box.holds(blob.x, blob.y) for blob in blobs) for box in boxes),
        strays=sum(not any(box.holds(blob.x, blob.y) for box in boxes) for blob in blobs),
    )


def test_scenes_with_no_target(data, blobs_of):
    counts = [len(blobs_of(image)) for image in pictures(data / "empty-scenes", "images")]
    print(f"Empty scenes: {sum(counts) / len(counts):.2f} a picture")
    assert sum(counts) / len(counts) <= 1.3
