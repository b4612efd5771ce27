"""Writes a simulation as a ROS 2 bag, with its config and its truth."""

import csv
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

import numpy as np
import yaml
from rosbags.interfaces import Connection
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from ir_perception.errors import InputError
from ir_perception.files import replacing
from ir_perception.frames import SECOND, Frame
from ir_perception.geometry import Lens, Pose
from ir_perception.parameters import NODE
from ir_perception.simulation.simulator import RIG_FRAME, START_NS, WORLD_FRAME, Simulator, Truth

STORE = get_typestore(Stores.ROS2_HUMBLE)
BAG_VERSION: Final = 8  # Humble cannot read the QoS of later ones
MARK = "simulated_by"  # in the bag's custom data
TF_STEPS = 4  # samples of the platform's pose for each set


def record(simulator: Simulator, folder: Path, indices: Iterable[int]) -> None:
    """Writes `bag`, `config.yaml` and `truth.csv`. Earlier ones are replaced only once all three are whole."""
    _check_replaceable(folder)
    with ExitStack() as stack:
        bag, config, table = (
            stack.enter_context(replacing(folder / name)) for name in ("bag", "config.yaml", "truth.csv")
        )
        document = {NODE: {"ros__parameters": simulator.parameters()}}
        config.write_text(yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=120))
        holder = Path(stack.enter_context(TemporaryDirectory(prefix=".", dir=folder))) / "bag"  # names the bag's file
        with Writer(holder, version=BAG_VERSION) as writer, table.open("w", newline="") as file:
            writer.set_custom_data(MARK, NODE)
            rows, connections = csv.DictWriter(file, list(Truth.__annotations__)), dict[str, Connection]()
            rows.writeheader()
            for index in indices:
                frames, truth = simulator.render(index)
                rows.writerows(truth)
                for topic, stamp, message in messages(simulator, index, frames):
                    kind = message.__msgtype__
                    if topic not in connections:
                        connections[topic] = writer.add_connection(topic, kind, typestore=STORE)
                    writer.write(connections[topic], stamp, STORE.serialize_cdr(message, kind))
        holder.rename(bag)


def camera_info(lens: Lens, frame: Frame) -> Any:
    """The CameraInfo that goes with a simulated frame."""
    return _make(
        "sensor_msgs/msg/CameraInfo",
        _header(frame.stamp_ns, frame.frame_id),
        lens.height,
        lens.width,
        "plumb_bob",
        np.array(lens.distortion, float),
        lens.matrix.ravel(),
        np.eye(3).ravel(),
        (lens.matrix @ np.eye(3, 4)).ravel(),
        0,
        0,
        _make("sensor_msgs/msg/RegionOfInterest", 0, 0, 0, 0, False),
    )


def transform(parent: str, child: str, pose: Pose, stamp_ns: int = 0) -> Any:
    """A TFMessage that holds one transform."""
    moved = _make(
        "geometry_msgs/msg/Transform",
        _make("geometry_msgs/msg/Vector3", *pose.translation.tolist()),
        _make("geometry_msgs/msg/Quaternion", *pose.quaternion),
    )
    stamped = _make("geometry_msgs/msg/TransformStamped", _header(stamp_ns, parent), child, moved)
    return _make("tf2_msgs/msg/TFMessage", [stamped])


def messages(simulator: Simulator, index: int, frames: list[Frame]) -> Iterable[tuple[str, int, Any]]:
    for step in range(TF_STEPS if simulator.platform.moves else 0):
        time = (index + step / TF_STEPS - 0.5) / simulator.scenario.rate
        stamp = START_NS + round(time * SECOND)
        yield "/tf", stamp, transform(WORLD_FRAME, RIG_FRAME, Pose(simulator.platform.rotation(time)), stamp)
    for frame in frames:
        (height, width), data = frame.pixels.shape, frame.pixels.astype("<u2").view(np.uint8).ravel()
        header = _header(frame.stamp_ns, frame.frame_id)
        image = _make("sensor_msgs/msg/Image", header, height, width, "mono16", 0, 2 * width, data)
        yield (
            f"/{frame.camera}/camera_info",
            frame.stamp_ns - 1,
            camera_info(simulator.sensors[frame.camera].lens, frame),
        )
        yield f"/{frame.camera}/image_raw", frame.stamp_ns, image


def _check_replaceable(folder: Path) -> None:
    """A real recording or a user's own config may have the same names."""
    present = [path for name in ("bag", "config.yaml", "truth.csv") if (path := folder / name).exists()]
    metadata = folder / "bag" / "metadata.yaml"
    if present and not (metadata.is_file() and MARK.encode() in metadata.read_bytes()):
        raise InputError(f"{present[0]}: exists, and is not from an earlier simulation; choose another folder")


def _header(stamp_ns: int, frame_id: str) -> Any:
    return _make("std_msgs/msg/Header", _make("builtin_interfaces/msg/Time", *divmod(stamp_ns, SECOND)), frame_id)


def _make(kind: str, *values: Any) -> Any:
    return STORE.types[kind](*values)
