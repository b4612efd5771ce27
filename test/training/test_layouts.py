import json
import shutil

import cv2
import numpy as np
import pytest

from ir_perception.errors import InputError
from ir_training.data.boxes import labels_from_boxes
from ir_training.data.items import TARGET, UNSURE
from ir_training.data.layouts import find_items
from ir_training.halmstad import Box


def targets(folder, split="train", **options):
    """The target pixels of each picture."""
    items = find_items(folder, split, **options)
    return [np.argwhere(labels == TARGET).tolist() for item in items for _, labels in item.load()]


def loose_boxes(folder):
    """Takes the masks away, and gives each picture's number and a 9x9 box around its target."""
    centres = [np.argwhere(cv2.imread(str(folder / f"masks/{k}.png"), 0))[4] for k in range(8)]
    shutil.rmtree(folder / "masks")
    return [(k, int(x) - 4, int(y) - 4) for k, (y, x) in enumerate(centres)]


def test_splits_and_depth(little_set):
    assert [item.name for item in find_items(little_set, "train")] == list("012345")
    assert [item.name for item in find_items(little_set, "test")] == ["6", "7"]
    assert find_items(little_set, "test")[0].load()[0][0].dtype == np.uint16
    assert [len(own) for own in targets(little_set)] == [9] * 6


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda mask: mask // 255,
        lambda mask: mask.astype(np.uint16) * 257,
        lambda mask: np.dstack([0 * mask, 0 * mask, mask // 2]),
        lambda mask: np.dstack([mask, mask, mask, np.full_like(mask, 255)]),
    ],
    ids=["0-1", "16-bit", "red", "rgba"],
)
def test_masks_in_any_form(little_set, rewrite):
    wanted = targets(little_set)
    for path in list((little_set / "masks").iterdir()):
        cv2.imwrite(str(path.with_stem(f"{path.stem}_pixels0")), rewrite(cv2.imread(str(path), 0)))
        path.unlink()
    (little_set / "masks").rename(little_set / "IRSTD1k_Label")
    assert targets(little_set) == wanted


def test_a_list_as_windows_saves_it(little_set):
    (little_set / "train.txt").write_bytes(b"\xef\xbb\xbfimages\\1.png\r\n\r\n 0 \r\n")
    assert [item.name for item in find_items(little_set, "train")] == ["0", "1"]


@pytest.mark.parametrize("form", ["csv", "points", "coco", "yolo"])
def test_boxes_become_the_masks(little_set, form):
    wanted, boxes = targets(little_set), loose_boxes(little_set)
    if form == "csv":
        (little_set / "labels.csv").write_text(
            "file,x,y,w,h\n" + "".join(f"{k}.png,{x},{y},9,9\n" for k, x, y in boxes)
        )
    elif form == "points":
        (little_set / "labels.csv").write_text("file,x,y\n" + "".join(f"{k},{x + 4},{y + 4}\n" for k, x, y in boxes))
    elif form == "coco":
        images = [{"id": k, "file_name": f"{k}.png"} for k, _, _ in boxes]
        annotations = [{"image_id": k, "bbox": [x, y, 9, 9]} for k, x, y in boxes]
        (little_set / "annotations.json").write_text(json.dumps({"images": images, "annotations": annotations}))
    else:
        (little_set / "labels").mkdir()
        for k, x, y in boxes:
            (little_set / f"labels/{k}.txt").write_text(f"0 {(x + 4.5) / 80} {(y + 4.5) / 64} {9 / 80} {9 / 64}\n")
    assert targets(little_set) == wanted


def test_frames_of_a_recording(little_set):
    wanted, boxes = targets(little_set), loose_boxes(little_set)
    (little_set / "clips").mkdir()
    (little_set / "images").rename(little_set / "clips/flight")
    rows = "".join(f"flight,{k},drone,{x},{y},9,9\n" for k, x, y in boxes[:6])
    (little_set / "labels.csv").write_text("clip,frame,class,x,y,w,h\n" + rows)
    assert targets(little_set, every=2) == wanted[::2]


def test_a_video_with_nothing_in_it(tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "site.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 30, (64, 48))
    for level in range(6):
        video.write(np.full((48, 64, 3), 20 * level, np.uint8))
    video.release()
    assert targets(tmp_path, every=2, empty=True) == [[], [], []]


def test_a_cold_target_is_outlined_and_an_empty_box_is_unsure():
    pixels = np.full((40, 40), 100, np.uint8)
    pixels[10:13, 10:13] = 40
    labels = labels_from_boxes(pixels, [Box(7, 7, 9, 9), Box(25, 25, 9, 9)])
    assert ((labels == TARGET) == (pixels == 40)).all()
    assert (labels[25:34, 25:34] == UNSURE).all()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: (f / "masks/3.png").unlink(), "3.png: has no mask"),
        (lambda f: cv2.imwrite(str(f / "masks/3.png"), np.zeros((8, 9), np.uint8)), "3.png: the mask is 9x8, but"),
        (lambda f: (f / "images/3.png").write_text("?"), "3.png: not an image"),
        (lambda f: shutil.rmtree(f / "masks"), "mark it `empty: true`"),
        (lambda f: (f / "train.txt").write_text("0\n99\n"), "there is no picture '99'"),
        (lambda f: (f / "train.txt").write_text("0\n7\n"), "both for training and for testing"),
    ],
)
def test_faults_are_named_before_any_picture_is_loaded(little_set, spoil, message):
    spoil(little_set)
    with pytest.raises(InputError, match=message):
        find_items(little_set, "train")
