"""Floors under the shipped model's accuracy on the test splits. Those for the mask sets are in test/cli."""

import cv2
import pytest

from ir_perception.bundle import Bundle
from ir_perception.inference import open_backend
from ir_perception.segmentation import Picture, Segmenter
from ir_training.halmstad import clips


@pytest.fixture(scope="module")
def blobs_of():
    segmenter = Segmenter(Bundle.open("fast"), open_backend("cpu"))
    return lambda pixels: segmenter.segment([Picture(pixels)])[0].blobs


def pictures(folder, kind):
    for stem in (folder / "test.txt").read_text().split():
        yield cv2.imread(str(folder / kind / f"{stem}.png"), cv2.IMREAD_GRAYSCALE)


def test_halmstad(data, blobs_of):
    frames = targets = found = strays = 0
    for clip in clips(data / "halmstad", "test"):
        for _, image, boxes in clip.frames(every=15):
            blobs = blobs_of(image)
            frames += 1
            targets += len(boxes)
            found += sum(any(box.holds(blob.x, blob.y) for blob in blobs) for box in boxes)
            strays += sum(not any(box.holds(blob.x, blob.y) for box in boxes) for blob in blobs)
    print(f"Halmstad: {100 * found / targets:.1f}% found, {strays / frames:.2f} strays a frame")
    assert found / targets >= 0.92
    assert strays / frames <= 0.55


def test_scenes_with_no_target(data, blobs_of):
    counts = [len(blobs_of(image)) for image in pictures(data / "empty-scenes", "images")]
    print(f"Empty scenes: {sum(counts) / len(counts):.2f} a picture")
    assert sum(counts) / len(counts) <= 3.5
