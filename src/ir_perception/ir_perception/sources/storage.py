"""The files of a bag (ROS 2 sqlite3 or MCAP, or ROS 1) as one stream of messages, be it split, compressed or torn."""

import heapq
import logging
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from natsort import natsorted
from rosbags import rosbag1, rosbag2

from ir_perception.errors import InputError
from ir_perception.files import read_yaml
from ir_perception.frames import SECOND
from ir_perception.ros.bag_file import plainly_named
from ir_perception.ros.stock import STORE
from ir_perception.sources import BAG_FILES
from ir_perception.sources.salvage import MendedMcap, TornSqlite, is_torn

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

log = logging.getLogger(__name__)

ZSTD = b"\x28\xb5\x2f\xfd"  # how a compressed message begins, and no plain one does
REPAIR = {".mcap": "`mcap recover`", ".db3": "sqlite3's `.recover`", ".bag": "`rosbag reindex`"}


class DamagedError(InputError):
    """One file is missing or damaged, which need not cost the others."""


class Topic(NamedTuple):
    kind: str
    messages: int


class Record(NamedTuple):
    time: int  # in the bag
    topic: str
    kind: str
    data: bytes
    ros1: bool

    def cdr(self) -> bytes:
        """As ROS 2 sends it. A damaged message is an InputError."""
        with self._named():
            if self.ros1:
                return bytes(STORE.ros1_to_cdr(self.data, self.kind))
            return zstd.decompress(self.data) if self.data[:4] == ZSTD else bytes(self.data)

    def message(self) -> Any:
        data = self.cdr()
        with self._named():
            return STORE.deserialize_cdr(data, self.kind)

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the generated parsers pass on whatever the bytes cause
            raise InputError(f"message at bag time {self.time}: {error}") from error


class Storage:
    """Only standard messages are read, so the bag's own definitions, which Humble does not store, are not needed."""

    def __init__(self, path: Path) -> None:
        self.topics: dict[str, Topic] = {}
        self._parts: list[_Part] = []
        files, unread = _files(path), []
        for file in files:
            try:
                self._parts.append(_Part(file))
            except DamagedError as error:
                unread.append(error)
        if not self._parts:
            raise unread[0] if unread else InputError(f"{path}: holds none of the bag's files")
        for each in unread:
            log.warning("%s Going on without this file.", each)
        for part in self._parts:
            for name, (kind, count) in part.topics.items():
                self.topics[name] = Topic(kind, count + self.topics.get(name, (kind, 0))[1])

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """In the order of the bag's time. A file is opened only when its turn comes."""
        merged = heapq.merge(*(part.records(topics) for part in self._parts), key=lambda record: record.time)
        return (record for record in merged if record.topic)


class _Part:
    """One file."""

    def __init__(self, path: Path) -> None:
        self._path, self._suffix = path, Path(path.name.removesuffix(".zstd").removesuffix(".active")).suffix
        self._torn = False
        try:
            self._survey()
        except DamagedError as error:
            if self._torn or self._suffix != ".db3":
                raise
            self._torn = True  # zeros in place of its last pages show only when they are read
            try:
                self._survey()
            except DamagedError:
                raise error from None
        if self._torn:
            count = sum(count for _, count in self.topics.values())
            if not count:
                raise DamagedError(f"{path}: cut short, and no message can be found; try {REPAIR[self._suffix]}.")
            log.warning("%s: cut short, as by a power loss; reading the %d messages that it still holds.", path, count)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        if not any(self.topics.get(name, ("", 0))[1] for name in topics):
            return
        yield Record(self._start, "", "", b"", False)
        time = self._start
        try:
            with self._opened() as reader:
                for topic, time, data in reader.messages(topics):
                    yield Record(time, topic, self.topics[topic][0], data, self._suffix == ".bag")
        except DamagedError as error:
            log.warning("%s It is cut short %.1f s after its start.", error, (time - self._start) / SECOND)

    def _survey(self) -> None:
        with self._opened() as reader:
            self.topics, self._start = reader.topics, reader.start

    @contextmanager
    def _opened(self) -> Iterator["_Whole | TornSqlite"]:
        try:
            with ExitStack() as stack:
                path = self._plain(stack)
                self._torn = self._torn or is_torn(path)
                if self._suffix == ".bag":
                    yield _Whole(stack.enter_context(rosbag1.Reader(path)))
                elif self._suffix == ".db3" and self._torn:
                    yield TornSqlite(path.resolve())
                else:
                    source: Any = MendedMcap(path) if self._torn else path
                    yield _Whole(stack.enter_context(rosbag2.Reader(source)))
        except OSError as error:
            kind = DamagedError if isinstance(error, FileNotFoundError) else InputError
            raise kind(f"{self._path}: the bag cannot be read: {error.strerror or error}.") from error
        except Exception as error:  # each storage format and compressor has errors of its own
            repair = f"If it is damaged, try {REPAIR[self._suffix]}."
            raise DamagedError(f"{self._path}: the bag cannot be read: {str(error).rstrip('.')}. {repair}") from error

    def _plain(self, stack: ExitStack) -> Path:
        """Not compressed, and under a name that rosbags can take."""
        if (path := self._path).suffix != ".zstd":
            return stack.enter_context(plainly_named(path))
        plain = Path(stack.enter_context(TemporaryDirectory()), f"bag{self._suffix}")
        with zstd.open(path) as source, plain.open("wb") as file, suppress(EOFError):
            shutil.copyfileobj(source, file)
        return plain


class _Whole:
    def __init__(self, reader: rosbag1.Reader | rosbag2.Reader) -> None:
        self._reader, self.start = reader, reader.start_time
        self.topics = {name: (topic.msgtype or "", topic.msgcount) for name, topic in reader.topics.items()}

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        for connection, time, data in self._reader.messages([c for c in self._reader.connections if c.topic in topics]):
            yield connection.topic, time, data


def _files(path: Path) -> list[Path]:
    """Those that metadata.yaml lists. A recorder that lost power has left none, and then all in the folder count."""
    if not path.is_dir():
        return [path]
    with suppress(InputError, LookupError, TypeError):
        names = read_yaml(path / "metadata.yaml")["rosbag2_bagfile_information"]["relative_file_paths"]
        listed = [path / Path(name).name for name in names]
        if any(file.exists() for file in listed) and all(file.name.endswith(BAG_FILES) for file in listed):
            return listed
    found = {each for each in path.iterdir() if each.name.endswith(BAG_FILES) and not each.name.startswith(".")}
    if any(not each.name.endswith((".bag", ".active")) for each in found):
        log.warning("%s: has no metadata.yaml to go by, so the recording may be cut short; reading its files.", path)
    return natsorted((each for each in found if each.with_suffix("") not in found), key=str)
