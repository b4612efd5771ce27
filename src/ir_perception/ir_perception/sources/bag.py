"""ROS 2 (sqlite3 or MCAP) and ROS 1 bags, read without ROS."""

from collections.abc import Iterator, Sequence
from operator import methodcaller
from pathlib import Path

from ir_perception.config import Config
from ir_perception.errors import InputError
from ir_perception.sources.recording import Event, Recording, with_cameras
from ir_perception.sources.storage import Storage
from ir_perception.topics import COMPRESSED_SUFFIX, IMAGE_TYPES, INFO_TYPE, TF_TYPE, base_topic, info_topic, is_static


class BagRecording(Recording):
    def __init__(self, path: Path, config: Config) -> None:
        self._path = path.parent if path.name == "metadata.yaml" else path
        self.storage = Storage(self._path)
        counts = {
            name: count
            for name, (kind, count) in self.storage.topics.items()
            if kind in IMAGE_TYPES and count and not name.endswith("/compressedDepth")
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
        pairs, recorded = list(self.topics.items()), self.storage.topics
        images = {name: [camera for camera, topic in pairs if topic == name] for name in recorded}
        infos = {
            name: [camera for camera, topic in pairs if info_topic(topic) == name and kind == INFO_TYPE]
            for name, (kind, _) in recorded.items()
        }
        wanted = {name for name, (kind, _) in recorded.items() if images[name] or infos[name] or kind == TF_TYPE}
        for record in self.storage.records(wanted):
            try:
                message = record.message()
            except InputError as error:
                for camera in images[record.topic]:
                    self.gate.refuse(camera, str(error), record.time)
                continue
            for camera in images[record.topic]:
                self.gate.admit(camera, message, record.time)
                yield from self.gate.sync.sets(record.time)
            for camera in infos[record.topic]:
                yield methodcaller("set_camera_info", camera, message)
            if record.kind == TF_TYPE:
                yield methodcaller("add_transforms", message, is_static(record.topic))
        yield from self.gate.sync.sets(None)


def _without_image_names(topics: Sequence[str]) -> list[list[str]]:
    """`/left/image_raw` is the camera `left`, unless that leaves two topics alike."""
    parts = [base_topic(topic).strip("/").split("/") for topic in topics]
    short = [each[:-1] if len(each) > 1 and each[-1].startswith("image") else each for each in parts]
    return short if len(set(map(tuple, short))) == len(short) else parts
