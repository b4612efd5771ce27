"""ROS 2 (sqlite3 or MCAP) and ROS 1 bags, read without ROS."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from operator import methodcaller
from pathlib import Path

from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from ir_perception.config import Config
from ir_perception.errors import InputError
from ir_perception.sources.recording import Event, Recording, with_cameras
from ir_perception.topics import COMPRESSED_SUFFIX, IMAGE_TYPES, INFO_TYPE, base_topic, info_topic

REPAIR = "If it was cut short, try `mcap recover`, sqlite3's `.recover`, or `rosbag reindex` for ROS 1."


class BagRecording(Recording):
    def __init__(self, path: Path, config: Config) -> None:
        self._path = path.parent if path.name == "metadata.yaml" else path
        with self.opened() as reader:
            counts = {
                name: topic.msgcount
                for name, topic in reader.topics.items()
                if topic.msgtype in IMAGE_TYPES and topic.msgcount and not name.endswith("/compressedDepth")
            }
        if not counts:
            raise InputError(f"{path}: the bag holds no Image or CompressedImage messages")
        if config.cameras:
            topics = [self._find(config, camera, list(counts)) for camera in config.cameras]
        else:
            topics = sorted(name for name in counts if name == base_topic(name) or base_topic(name) not in counts)
            config = with_cameras(config, _without_image_names(topics))
        sources = [f"{path} ({topic})" for topic in topics]
        super().__init__(config, sources, max(counts[topic] for topic in topics))
        self.topics = dict(zip(config.cameras, topics, strict=True))

    def _find(self, config: Config, camera: str, recorded: Sequence[str]) -> str:
        """A relative topic may be in any one namespace, and a compressed copy serves where the raw one is absent."""
        topic = config.topic(camera)
        for wanted in (topic, topic + COMPRESSED_SUFFIX):
            found = [name for name in recorded if name.lstrip("/") == wanted.lstrip("/")]
            if not found and not wanted.startswith("/"):
                found = [name for name in recorded if name.endswith("/" + wanted)]
            if len(found) == 1:
                return found[0]
        raise InputError(f"{self._path}: no single topic {topic} for camera {camera}; it has {', '.join(recorded)}")

    def _events(self) -> Iterator[Event]:
        pairs = list(self.topics.items())
        with self.opened() as reader:
            images = {c.id: [name for name, topic in pairs if topic == c.topic] for c in reader.connections}
            infos = {
                c.id: [name for name, topic in pairs if info_topic(topic) == c.topic and c.msgtype == INFO_TYPE]
                for c in reader.connections
            }
            wanted = [c for c in reader.connections if images[c.id] or infos[c.id] or c.msgtype.endswith("/TFMessage")]
            for connection, arrival, raw in reader.messages(wanted):
                try:
                    message = reader.deserialize(raw, connection.msgtype)
                except (SerdeError, AnyReaderError, ValueError) as error:
                    for camera in images[connection.id]:
                        self.gate.refuse(camera, f"message at bag time {arrival}: {error}", arrival)
                    continue
                for camera in images[connection.id]:
                    self.gate.admit(camera, message, arrival)
                    yield from self.gate.sync.sets(arrival)
                for camera in infos[connection.id]:
                    yield methodcaller("set_camera_info", camera, message)
                if connection.msgtype.endswith("/TFMessage"):
                    yield methodcaller("add_transforms", message, connection.topic.endswith("tf_static"))
        yield from self.gate.sync.sets(None)

    @contextmanager
    def opened(self) -> Iterator[AnyReader]:
        try:
            # Bags from Humble and earlier carry no message definitions.
            reader = AnyReader(_parts(self._path), default_typestore=get_typestore(Stores.ROS2_HUMBLE))
            reader.open()
            with closing(reader):
                yield reader
        except InputError:
            raise
        except Exception as error:  # each storage format and compressor has errors of its own
            raise InputError(f"{self._path}: the bag cannot be read: {str(error).rstrip('.')}. {REPAIR}") from error


def _parts(path: Path) -> list[Path]:
    """A recorder that lost power has left its files, but no metadata.yaml."""
    if not path.is_dir() or (path / "metadata.yaml").exists():
        return [path]
    return sorted(each for each in path.iterdir() if each.suffix in (".db3", ".mcap")) or [path]


def _without_image_names(topics: Sequence[str]) -> list[list[str]]:
    """`/left/image_raw` is the camera `left`, unless that leaves two topics alike."""
    parts = [base_topic(topic).strip("/").split("/") for topic in topics]
    short = [each[:-1] if len(each) > 1 and each[-1].startswith("image") else each for each in parts]
    return short if len(set(map(tuple, short))) == len(short) else parts
