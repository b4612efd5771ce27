"""Writes a ROS 2 bag without ROS."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

from rosbags.interfaces import Connection
from rosbags.rosbag2 import Writer
from rosbags.typesys.store import Typestore

from ir_perception.errors import InputError
from ir_perception.parameters import NODE

VERSION: Final = 8  # Humble cannot read the QoS of later ones


@contextmanager
def new_bag(path: Path, name: str, store: Typestore, mark: str) -> Iterator[Callable[[str, int, Any], None]]:
    """Gives a function of topic, bag time and message. The file in the folder `path` is called after `name`."""

    def put(topic: str, time: int, message: Any) -> None:
        kind = message.__msgtype__
        if topic not in connections:
            connections[topic] = writer.add_connection(topic, kind, typestore=store)
        writer.write(connections[topic], time, store.serialize_cdr(message, kind))

    connections: dict[str, Connection] = {}
    with TemporaryDirectory(prefix=f"{path.name}.", dir=path.parent) as folder, plainly_named(Path(folder)) as holder:
        try:
            with Writer(holder / name, version=VERSION) as writer:
                writer.set_custom_data(mark, NODE)
                yield put
        except sqlite3.OperationalError as error:
            raise InputError(f"{path.with_name(name)}: cannot be written ({error}); is the disk full?") from error
        Path(folder, name).rename(path)


@contextmanager
def plainly_named(path: Path) -> Iterator[Path]:
    """rosbags puts paths into sqlite URIs as they are, where one with `#`, `?` or `%` names another file."""
    if not set(str(path)) & set("#?%"):
        yield path
        return
    with TemporaryDirectory() as folder:
        (link := Path(folder, f"bag{path.suffix}")).symlink_to(path.absolute())
        yield link


def is_marked(path: Path, mark: str) -> bool:
    """Whether `new_bag` wrote it with this mark, so that it is ours to replace."""
    metadata = path / "metadata.yaml"
    return metadata.is_file() and mark.encode() in metadata.read_bytes()
