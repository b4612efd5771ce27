"""Bags as the field leaves them: split, compressed, and cut short."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rosbags import rosbag1
from rosbags.typesys import Stores, get_typestore

from ir_perception import InputError
from ir_perception.sources import open_recording
from scenes import STORE, image_message, sky, stamp, write_bag

STORAGES = ["SQLITE3", "MCAP"]
PIXELS = sky(size=(640, 512))


def messages(indices):
    return [("/a/image_raw", stamp(k), image_message(PIXELS + k, stamp_ns=stamp(k))) for k in indices]


def data_file(bag):
    return next(each for each in bag.iterdir() if each.suffix != ".yaml")


def read(bag):
    """The frames' indices, having checked every pixel."""
    indices = []
    for (frame,) in open_recording([bag]).sets():
        indices.append(int(frame.pixels[0, 0]) - int(PIXELS[0, 0]))
        assert frame.stamp_ns == stamp(indices[-1])
        assert np.array_equal(frame.pixels, PIXELS + indices[-1])
    return indices


def split(folder, storage, parts, compressed=0):
    """Two frames a file, and no metadata.yaml. The first `compressed` files are."""
    (bag := folder / "bag").mkdir()
    for k in range(parts):
        part = write_bag(folder / str(k), messages([2 * k, 2 * k + 1]), storage, "FILE" if k < compressed else None)
        data_file(part).rename(bag / f"bag_{data_file(part).name}")
    return bag


@pytest.mark.parametrize(
    ("storage", "compression"),
    [*((storage, mode) for storage in STORAGES for mode in (None, "FILE", "MESSAGE")), ("MCAP", "STORAGE")],
)
def test_a_whole_bag_is_read_in_silence_under_any_name_and_without_its_metadata(tmp_path, caplog, storage, compression):
    bag = write_bag(tmp_path / "bag", messages(range(3)), storage, compression)
    bag = bag.rename(tmp_path / "vol d'été #3, 100%25?")
    assert (read(bag), read(bag / "metadata.yaml"), read(data_file(bag)), caplog.text) == (*[[0, 1, 2]] * 3, "")
    (bag / "metadata.yaml").write_text("")
    assert read(bag) == [0, 1, 2]
    assert "may be cut short" in caplog.text


@pytest.fixture(scope="module", params=[("SQLITE3", None), ("MCAP", None), ("MCAP", "STORAGE")])
def whole(request, tmp_path_factory):
    return data_file(write_bag(tmp_path_factory.mktemp("whole") / "bag", messages(range(32)), *request.param))


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(share=st.floats(0.4, 0.99), zeros=st.booleans())
def test_a_file_cut_anywhere_gives_its_whole_frames_and_says_so(whole, tmp_path, caplog, share, zeros):
    data = whole.read_bytes()
    left = data[: int(share * len(data))].ljust(zeros * len(data), b"\0")
    (file := tmp_path / whole.name).write_bytes(left)
    caplog.clear()
    indices = read(file)
    assert indices == list(range(len(indices)))
    assert len(indices) >= 32 * share - (3 if whole.suffix == ".mcap" else 9)  # what a chunk, or a page, holds
    assert "cut short" in caplog.text
    assert (list(tmp_path.iterdir()), file.read_bytes()) == ([file], left)


@pytest.mark.parametrize("storage", STORAGES)
def test_a_split_and_compressed_bag_whose_recorder_lost_power(tmp_path, caplog, storage):
    bag = split(tmp_path, storage, 11, compressed=10)
    assert read(bag) == list(range(22))
    last = next(bag.glob("bag_10*"))
    last.write_bytes(last.read_bytes()[:-300_000])
    (bag / f"bag_11{last.suffix}").touch()
    assert read(bag) in (list(range(20)), list(range(21)))
    assert f"{last}: cut short" in caplog.text
    assert f"bag_11{last.suffix}: the bag cannot be read" in caplog.text


def test_rows_in_a_write_ahead_log_are_not_lost(tmp_path, caplog):
    live = data_file(write_bag(tmp_path / "live", messages([0])))
    with closing(sqlite3.connect(live, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        for _, time, message in messages([1, 2]):
            row = (time, bytes(STORE.serialize_cdr(message, message.__msgtype__)))
            database.execute("INSERT INTO messages (topic_id, timestamp, data) VALUES (1, ?, ?)", row)
        bag = shutil.copytree(live.parent, tmp_path / "bag")
    assert read(bag) == [0, 1, 2]
    assert "cut short" in caplog.text


def test_a_file_that_the_metadata_lists_is_missed_and_one_that_it_does_not_is_left_alone(tmp_path, caplog):
    bag = split(tmp_path, "MCAP", 3)
    names = ["bag_0.mcap", "bag_1.mcap", "gone.mcap"]
    (bag / "metadata.yaml").write_text(f"rosbag2_bagfile_information: {{relative_file_paths: {names}}}")
    assert read(bag) == [0, 1, 2, 3]
    assert "gone.mcap: the bag cannot be read: No such file" in caplog.text


def test_a_split_ros_1_bag_is_its_folder_and_an_unindexed_one_gets_its_fix(tmp_path):
    store = get_typestore(Stores.ROS1_NOETIC)
    for k in range(2):
        with rosbag1.Writer(tmp_path / f"flight_{k}.bag") as writer:
            for topic, time, message in messages([k]):
                kind = message.__msgtype__
                data = STORE.cdr_to_ros1(STORE.serialize_cdr(message, kind), kind)
                writer.write(writer.add_connection(topic, kind, typestore=store), time, data)
    assert read(tmp_path) == [0, 1]
    (active := tmp_path / "flight_2.bag.active").write_bytes((tmp_path / "flight_1.bag").read_bytes()[:-9000])
    with pytest.raises(InputError, match="rosbag reindex"):
        read(active)
