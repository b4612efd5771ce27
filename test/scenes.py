"""Plain made-up frames, messages and bags for tests."""

import cv2
import numpy as np
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from ir_perception import Frame
from ir_perception.frames import DEFAULT_PERIOD, SECOND

STORE = get_typestore(Stores.ROS2_HUMBLE)
START = 1000 * SECOND
IDENTITY = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
ALIGNED = {"cameras": ["a", "b", "c"], "b": {"homography": IDENTITY}, "c": {"homography": IDENTITY}}


def sky(spots=(), seed=0, size=(160, 128), contrast=200.0, noise=5.0, level=8000, spread=1.2):
    """A mono16 frame with a Gaussian spot at each (x, y)."""
    rows, columns = np.indices(size[::-1])
    pixels = level + noise * np.random.default_rng(seed).standard_normal(size[::-1])
    for x, y in spots:
        pixels += contrast * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * spread**2))
    return pixels.round().astype(np.uint16)


def stamp(index):
    return START + index * DEFAULT_PERIOD


def frame_set(index, spots, cameras="abc", **options):
    """`spots` is a list for all cameras, or a dict of lists by camera."""
    own = spots if isinstance(spots, dict) else dict.fromkeys(cameras, spots)
    return [Frame(name, stamp(index), sky(own[name], (index, k), **options)) for k, name in enumerate(own)]


def place(target, camera=None):
    view = next(view for view in target.views if camera in (None, view.camera))
    return view.x, view.y


def header(stamp_ns):
    time = STORE.types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, SECOND))
    return STORE.types["std_msgs/msg/Header"](time, "")


def image_message(pixels, encoding="mono16", stamp_ns=START, pad=0, big_endian=False):
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<")).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, pad)), constant_values=255)
    values = (*pixels.shape[:2], encoding, int(big_endian), rows.shape[1], rows.ravel())
    return STORE.types["sensor_msgs/msg/Image"](header(stamp_ns), *values)


def compressed_message(pixels, kind="png", stamp_ns=START):
    data = cv2.imencode(f".{kind}", pixels)[1].ravel()
    return STORE.types["sensor_msgs/msg/CompressedImage"](header(stamp_ns), kind, data)


def write_bag(path, messages, storage="SQLITE3", compression=None):
    """`messages` are (topic, bag time, message)."""
    writer = Writer(path, version=8, storage_plugin=StoragePlugin[storage])
    if compression:
        writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    with writer:
        connections = {}
        for topic, time, message in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=STORE)
            writer.write(connections[topic], time, STORE.serialize_cdr(message, message.__msgtype__))
    return path
