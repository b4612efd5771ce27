import json
import shutil
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from ir_perception import Config, InputError
from ir_perception.sources import open_recording
from ir_perception.sources.storage import Storage
from scenes import compressed_message, image_message, sky, stamp, write_bag

OLD_OPENCV = cv2.__version__.startswith("4.5")  # it cannot silence FFmpeg, nor write 16-bit video
SPOTS = [(30 + 2 * index, 40) for index in range(11)]


def detect(*arguments):
    command = [sys.executable, "-m", "ir_perception.cli", "detect", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def lines(out):
    return [json.loads(line) for line in (out / "detections.jsonl").read_text().splitlines()]


def places(out):
    return [(view["x"], view["y"]) for line in lines(out) for target in line["targets"] for view in target["views"]]


@pytest.fixture
def folder(tmp_path):
    (path := tmp_path / "día uno" / "left").mkdir(parents=True)
    for index, spot in enumerate(SPOTS):
        cv2.imencode(".png", sky([spot], index))[1].tofile(path / f"{index}.png")
    (path / "._0.png").write_bytes(b"left by a Mac")
    (path / "notes.txt").write_text("not a frame")
    return path


def test_a_folder_is_frames_in_natural_order_with_masks(folder, tmp_path):
    (kept := tmp_path / "out/masks/truth.png").parent.mkdir(parents=True)
    kept.write_bytes(b"the user's own")
    assert detect(folder, "--out", tmp_path / "out", "--masks").returncode == 0
    np.testing.assert_allclose(places(tmp_path / "out"), SPOTS, atol=0.6)
    last = lines(tmp_path / "out")[-1]
    assert (last["index"], last["stamp_ns"], last["cameras"]) == (10, 333333330, ["left"])
    assert last["targets"][0]["track"] == 1
    mask = cv2.imread(str(tmp_path / "out/masks/left/10.png"), cv2.IMREAD_UNCHANGED)
    assert (mask.shape, set(mask.flat), mask[40, 50]) == ((128, 160), {0, 255}, 255)
    assert kept.exists()


def test_results_go_into_a_folder_of_any_name_and_nowhere_else(folder, tmp_path):
    out = tmp_path / "vol d'été #3, 100%25?"
    assert detect(folder, "--out", out, "--bag", "--video").returncode == 0
    assert set(tmp_path.iterdir()) == {folder.parent, out}
    assert Storage(out / "detections_bag").topics["/ir_perception/targets"].messages == len(SPOTS)


def test_stills_carry_nothing_over_and_a_broken_one_is_named(folder, tmp_path):
    (folder / "4.png").write_bytes((folder / "4.png").read_bytes()[:900])
    done = detect(folder, "--out", tmp_path, "--stills")
    assert (done.returncode, "4.png" in done.stderr) == (0, True)
    assert [target["track"] for line in lines(tmp_path) for target in line["targets"]] == [None] * 10


def test_a_bag_goes_on_past_a_malformed_frame(tmp_path):
    messages = [image_message(sky([spot], k), stamp_ns=stamp(k)) for k, spot in enumerate(SPOTS)]
    messages[3] = replace(messages[3], data=messages[3].data[:-100])
    bag = write_bag(tmp_path / "bag", [("/left/image_raw", stamp(k), each) for k, each in enumerate(messages)])
    done = detect(bag, "--out", tmp_path)
    assert "left: dropped a malformed frame (1 so far)" in done.stderr
    assert "expected 40960 bytes" in done.stderr
    np.testing.assert_allclose(places(tmp_path), SPOTS[:3] + SPOTS[4:], atol=0.6)


@pytest.mark.parametrize("name", ["missing.mp4", "junk.mp4", "junk.png", "junk.bag", "junk.mcap", "junk.db3", "empty"])
def test_bad_input_is_one_line_and_destroys_nothing(tmp_path, name):
    if name == "empty":
        (tmp_path / name).mkdir()
    elif name.startswith("junk"):
        (tmp_path / name).write_bytes(b"junk" * 500)
    (earlier := tmp_path / "out/detections.jsonl").parent.mkdir()
    earlier.write_text("earlier")
    done = detect(tmp_path / name, "--out", tmp_path / "out")
    said = [line for line in done.stderr.splitlines() if not (OLD_OPENCV and line.startswith("[mov"))]
    assert (done.returncode, len(said), name in done.stderr) == (2, 1, True), done.stderr
    assert [(each.name, each.read_text()) for each in earlier.parent.iterdir()] == [(earlier.name, "earlier")]


def read(inputs, **config):
    return list(open_recording(inputs, Config.from_dict(config)).sets())


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
def test_each_image_topic_of_a_bag_is_a_camera(tmp_path, storage):
    messages = []
    for k in range(4):
        messages += [
            ("/rig/left/image_raw", stamp(k), image_message(sky(seed=k), stamp_ns=stamp(k))),
            ("/rig/left/image_raw/compressed", stamp(k), compressed_message(np.uint8(sky()), "jpg", stamp(k))),
            ("/rig/right/image_raw/compressed", stamp(k) + 9, compressed_message(sky(seed=k), "png", stamp(k))),
        ]
    bag = write_bag(tmp_path / "bag", messages, storage)
    file = next(each for each in bag.iterdir() if each.suffix != ".yaml")
    for sets in (read([bag]), read([file]), read([bag], cameras=["left", "right"])):
        assert [[frame.camera for frame in frames] for frames in sets] == [["left", "right"]] * 4
        np.testing.assert_array_equal([frame.pixels for frame in sets[3]], [sky(seed=3)] * 2)
    with pytest.raises(InputError, match="no single topic top/image_raw for camera top; it has /rig/left"):
        read([bag], cameras=["top"])


def test_a_compressed_topic_keeps_its_depth_warns_of_jpeg_and_skips_a_broken_frame(tmp_path, caplog):
    kinds = (sky(), "png"), (np.uint8(sky()), "jpg"), (sky(), "png"), (sky(seed=1), "png")
    messages = [replace(compressed_message(*each, stamp(k)), format="mono16") for k, each in enumerate(kinds)]
    messages[2] = replace(messages[2], data=messages[2].data[:900])
    bag = write_bag(tmp_path / "bag", [("/a/image_raw/compressed", stamp(k), m) for k, m in enumerate(messages)])
    pixels = [frame.pixels for (frame,) in read([bag])]
    assert [each.dtype for each in pixels] == [np.uint16, np.uint8, np.uint16]
    np.testing.assert_array_equal(pixels[2], sky(seed=1))
    assert (caplog.text.count("JPEG images lose depth"), "1 malformed frames" in caplog.text) == (1, True)


def test_videos_of_different_rates_are_synchronised_by_time(tmp_path):
    for name, rate in (("fast", 30), ("slow", 10)):
        writer = cv2.VideoWriter(str(tmp_path / f"{name}.avi"), cv2.VideoWriter_fourcc(*"MJPG"), rate, (64, 48))
        for _ in range(rate):
            writer.write(np.zeros((48, 64, 3), np.uint8))
        writer.release()
    sets = read([tmp_path / "fast.avi", tmp_path / "slow.avi"])
    assert [len(frames) for frames in sets] == [2, 1, 1] * 10


@pytest.mark.skipif(OLD_OPENCV, reason="this OpenCV cannot write 16-bit video")
def test_a_16_bit_video_keeps_its_depth(tmp_path):
    options = [cv2.VIDEOWRITER_PROP_DEPTH, cv2.CV_16U, cv2.VIDEOWRITER_PROP_IS_COLOR, 0]
    path, codec = tmp_path / "raw.mkv", cv2.VideoWriter_fourcc(*"FFV1")
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, codec, 30, (160, 128), options)
    writer.write(sky())
    writer.release()
    np.testing.assert_array_equal(read([path])[0][0].pixels, sky())


def test_inputs_of_one_name_are_told_apart_and_must_match_the_config(folder, tmp_path):
    other = shutil.copytree(folder, tmp_path / "b" / "left")
    assert [frame.camera for frame in read([folder, other])[0]] == ["d_a_uno_left", "b_left"]
    with pytest.raises(InputError, match="lists 3 cameras"):
        read([folder, other], cameras=["a", "b", "c"])


def test_real_frames_and_bags_as_their_owners_saved_them(data):
    files = data / "user-files"
    sets = read([files / "frames/fieldscale_video"])
    assert [(frames[0].pixels.shape, frames[0].pixels.dtype) for frames in sets] == [((512, 640), np.uint16)] * 3
    for name, low, high in (("flirpy_radiometric.tiff", 6743, 7077), ("lepton_maxval270.pgm", 0, 270)):
        pixels = read([files / "frames" / name])[0][0].pixels
        assert (pixels.min(), pixels.max()) == (low, high)
    for name, count in (
        ("spot_raw_ros1.bag", 4),
        ("spot_compressed_ros1.bag", 4),
        ("raspicam_ros1.bag", 1),
        ("tiny_ros2", 3),
    ):
        assert sum(map(len, read([files / "bags" / name]))) == count, name
