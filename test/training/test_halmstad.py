import pytest

from ir_perception.errors import InputError
from ir_training.halmstad import Box, clips


def test_a_clip_gives_numbered_grey_frames_with_their_boxes(data):
    clip = clips(data / "halmstad", "train")[0]
    frames = list(clip.frames(every=100))
    assert [number for number, _, _ in frames] == [0, 100, 200, 300]
    assert frames[1][1].shape == (256, 320)
    assert [box.label for box in frames[1][2]] == [clip.label] == ["airplane"]


def test_tables_from_a_spreadsheet_are_read_and_a_missing_video_is_named(tmp_path):
    (tmp_path / "scenes.csv").write_text("clip;class;scene;split\r\na;bird;hill;test\r\n", "utf-8-sig")
    (tmp_path / "labels.csv").write_text("clip;frame;class;x;y;w;h\r\na;3;bird;1,5;2;3;4\r\n", "utf-8-sig")
    (clip,) = clips(tmp_path, "test")
    assert clip.boxes == {3: [Box(1.5, 2, 3, 4, "bird")]}
    with pytest.raises(InputError, match=r"a\.mp4"):
        next(clip.frames())
