"""Reads what a ROS 2 recorder had written when it lost power. The files are neither changed nor copied."""

import io
import sqlite3
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

MAGIC = b"\x89MCAP0\r\n"
RECORD = struct.Struct("<BQ")  # an MCAP record's kind and length
FOOTER, DATA_END = 0x02, 0x0F
ENDING = RECORD.pack(FOOTER, 20) + bytes(20) + MAGIC  # says that there is no index, so that a reader scans


class MendedMcap:
    """Stands in for the path of an MCAP file, and shows rosbags its whole records and then a footer."""

    suffix = ".mcap"

    def __init__(self, path: Path) -> None:
        self._path, self._end = path, _end_of_records(path)
        self.exists, self.is_dir = path.exists, path.is_dir

    def open(self, _: str) -> io.BufferedReader:
        return io.BufferedReader(_Ended(self._path, self._end))


class _Ended(io.RawIOBase):
    """The first `end` bytes of a file, and then ENDING."""

    def __init__(self, path: Path, end: int) -> None:
        self._file, self._end, self._at = path.open("rb"), end, 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._end + len(ENDING))[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._at)
        left = self._end - self._at
        data = self._file.read(min(len(buffer), left)) if left > 0 else ENDING[-left:][: len(buffer)]
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)

    def close(self) -> None:
        self._file.close()
        super().close()


def _end_of_records(path: Path) -> int:
    """A file system may leave zeros for what never reached the disk. The record in which they begin is left out."""
    size, last, at = path.stat().st_size, len(MAGIC), len(MAGIC)
    with path.open("rb") as file:
        while file.seek(at) and len(head := file.read(RECORD.size)) == RECORD.size:
            kind, length = RECORD.unpack(head)
            if not kind:
                return last
            if kind in (FOOTER, DATA_END) or at + RECORD.size + length > size:
                break
            last, at = at, at + RECORD.size + length
    return at


class TornSqlite:
    """The rows of a sqlite3 bag up to the first damaged one, with those that are still in its write-ahead log."""

    def __init__(self, path: Path) -> None:
        self._uri = path.absolute().as_uri() + ("?mode=ro" if _has_log(path) else "?immutable=1")
        with closing(self._connect()) as database:
            self._topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        counts: Counter[int] = Counter()
        self.start = 0
        for topic, time in self._rows("topic_id, timestamp"):
            self.start = self.start or time
            counts[topic] += 1
        self.topics = {name: (kind, counts[number]) for number, (name, kind) in self._topics.items()}

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        wanted = {number: name for number, (name, _) in self._topics.items() if name in topics}
        for number, time, data in self._rows("topic_id, timestamp, data"):
            if number in wanted:
                yield wanted[number], time, data

    def _rows(self, columns: str) -> Iterator[Any]:
        """One query a row: Python reads a row ahead, and would lose a sound one with the damaged one after it."""
        query, row = f"SELECT id, {columns} FROM messages WHERE id > ? ORDER BY id LIMIT 1", (0,)
        with closing(self._connect()) as database, suppress(sqlite3.DatabaseError):
            while row := database.execute(query, row[:1]).fetchone():
                yield row[1:]

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._uri, uri=True, check_same_thread=False)
        database.execute("PRAGMA writable_schema = ON")  # else it refuses a file that is shorter than its header says
        return database


def _has_log(path: Path) -> bool:
    """Whether the recorder left rows in a write-ahead log, which rosbags would not see."""
    log = Path(f"{path.resolve()}-wal")
    return log.exists() and log.stat().st_size > 0


def is_torn(path: Path) -> bool:
    """Whether a .db3 or .mcap file begins as one, but was never finished."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(32).ljust(32, b"\0")
        if head.startswith(MAGIC):
            file.seek(size - len(MAGIC))
            return file.read() != MAGIC
    page, pages = struct.unpack(">16xH10xI", head)
    return head.startswith(b"SQLite format 3") and (_has_log(path) or size < pages * (1 << 16 if page == 1 else page))
