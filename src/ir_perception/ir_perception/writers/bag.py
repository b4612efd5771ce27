"""Results as a ROS 2 bag, on the topics that the node would publish."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags import rosbag2
from rosbags.interfaces import Connection

from ir_perception.errors import InputError
from ir_perception.files import replacing
from ir_perception.frames import DEFAULT_PERIOD
from ir_perception.parameters import NODE
from ir_perception.ros.conversion import Converter
from ir_perception.ros.definitions import typestore
from ir_perception.simulation.recording import BAG_VERSION
from ir_perception.targets import Result
from ir_perception.writers import Writer

MARK = "detected_by"  # in the bag's custom data


@contextmanager
def bag_writer(path: Path) -> Iterator[Writer]:
    """Each message is filed under its set's stamp, so the bag plays in step with the recording."""
    time = shift = 0

    def put(topic: str, message: Any) -> None:
        kind = message.__msgtype__
        if topic not in connections:
            connections[topic] = bag.add_connection(f"/{NODE}/{topic}", kind, typestore=store)
        bag.write(connections[topic], time, store.serialize_cdr(message, kind))

    def write(result: Result) -> None:
        nonlocal time, shift
        if result.stamp_ns + shift < max(time, 0):  # a bag is read in the order of its times, which cannot step back
            shift = time + DEFAULT_PERIOD - result.stamp_ns
        time = result.stamp_ns + shift
        put("targets", convert.target_array(result))
        put("detections_3d", convert.detections_3d(result))
        for frame in result.frames:
            put(f"{frame.camera}/detections", convert.detections_2d(result, frame))

    metadata = path / "metadata.yaml"
    if path.exists() and not (metadata.is_file() and MARK.encode() in metadata.read_bytes()):
        raise InputError(f"{path}: exists, and is not from an earlier `detect`; choose another --out")
    store, connections = typestore(), dict[str, Connection]()
    convert = Converter(store.types.__getitem__)
    with replacing(path) as scratch, TemporaryDirectory(prefix=".", dir=path.parent) as holder:
        with rosbag2.Writer(named := Path(holder, path.name), version=BAG_VERSION) as bag:  # its file takes this name
            bag.set_custom_data(MARK, NODE)
            yield write
        named.rename(scratch)
