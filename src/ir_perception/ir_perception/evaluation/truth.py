"""Truth from a CSV file. It is kept in a temporary database, so that a long recording's takes no memory."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from ir_perception.errors import InputError
from ir_perception.evaluation.table import Row, Table
from ir_perception.frames import DEFAULT_PERIOD, MAX_SIDE, Frame
from ir_perception.sources.media import IMAGES

POSITION = ("position_x", "position_y", "position_z")
COLUMNS = {
    **dict.fromkeys(("stamp_ns", "x", "y", *POSITION), ()),
    "frame": ("frame_index", "frame_number"),
    "camera": ("cam", "camera_name"),
    "w": ("width",),
    "h": ("height",),
    "class": ("label", "class_name"),
    "track": ("track_id",),
    "clip": ("video", "sequence"),  # only to refuse a file that is for several
}
NEEDED = ("frame or stamp_ns", "x", "y", "w", "h")
MAX_CLASSES, MAX_IN_FRAME = 64, 1000
ROUGH = 6  # a stamp written like 1.7E+18, whose last digit stands for a millisecond or more, names no frame
NEAR = 0.4  # of the time between frames: how far a row's stamp may be from its frame's


class Label(NamedTuple):
    """One true target in one camera. The box is a top-left pixel and a size."""

    camera: str
    x: float
    y: float
    w: float
    h: float
    kind: str = ""  # its class
    track: str = ""  # the same in every camera
    position: tuple[float, ...] | None = None

    @property
    def centre(self) -> tuple[float, float]:
        """With pixel centres at integers. A box of no size is a point."""
        return self.x + max(self.w - 1, 0) / 2, self.y + max(self.h - 1, 0) / 2


class Boxes:
    """`stamped`: the recording has stamps of its own, as a bag does. `first_frame` is the file's number for frame 0."""

    def __init__(self, path: Path, cameras: Sequence[str], stamped: bool, first_frame: int = 0) -> None:
        self.path, self._known, self._first = path, cameras, first_frame
        self._classes: set[str] = set()
        self._clip = self._doubt = ""
        self._last: dict[str, int] = {}
        table = Table(path, COLUMNS, NEEDED)
        with ExitStack() as on_failure:
            self._rows = sqlite3.connect("")
            on_failure.callback(self.close)
            self._rows.execute(
                "CREATE TABLE truth (line, camera, frame, stamp, x, y, w, h, kind, track, px, py, pz, used)"
            )
            self._rows.executemany(f"INSERT INTO truth VALUES ({'?, ' * 13} 0)", map(self._parsed, table))
            count, frames, stamps = self._one("SELECT count(*), count(frame), count(stamp) FROM truth")
            self._keys = [key for key, given in (("stamp", stamps), ("frame", frames)) if given == count]
            self._keys = self._keys if stamped else self._keys[::-1]
            self._check()
            on_failure.pop_all()
        named = {camera for (camera,) in self._rows.execute("SELECT DISTINCT camera FROM truth")}
        self.cameras = [camera for camera in cameras if camera in named or not named]  # those that are labelled
        self._stamped = stamped
        self._numbered = self._one("SELECT total(typeof(frame) = 'integer') FROM truth")[0] > 0

    def labels(self, frame: Frame, number: int) -> list[Label] | None:
        """None if the file has no row for this frame. A row with no box says that there is no target."""
        stamp = frame.stamp_ns if frame.source_stamp_ns is None else frame.source_stamp_ns
        where = "WHERE camera = ? AND frame IN (?, ?)"
        values: tuple[object, ...] = (frame.camera, number, frame.name or None)
        if self._keys[0] == "stamp" and (stamp or not self._stamped or len(self._keys) == 1):
            where, values = "WHERE camera = ? AND stamp = ?", (frame.camera, self._nearest(frame.camera, stamp))
        elif frame.name.isdecimal() and int(frame.name) != number and not self._doubt and self._numbered:
            self._doubt = (
                f"{self.path}: frame {number} was taken to be the image {frame.name}, by its place in the folder; "
                "to go by the images' numbers, give --first-frame, or whole file names in `frame`"
            )
        rows = self._rows.execute(f"SELECT x, y, w, h, kind, track, px, py, pz FROM truth {where}", values).fetchall()
        self._rows.execute(f"UPDATE truth SET used = 1 {where}", values)
        labels = [
            Label(frame.camera, x, y, w, h, kind, track, None if position[0] is None else tuple(position))
            for x, y, w, h, kind, track, *position in rows
            if x is not None
        ]
        return labels if rows else None

    def warnings(self) -> list[str]:
        """Call it after the last frame."""
        return list(filter(None, (self._leftovers(), self._doubt)))

    def close(self) -> None:
        self._rows.close()

    def _leftovers(self) -> str:
        """Says which rows belong to no frame of the recording. If none does, the file is for another."""
        count, used, lowest = self._one("SELECT count(*), total(used), min(frame) FROM truth")
        if used == count:
            return "" if count else f"{self.path}: has no rows, so every detection counts as a false alarm"
        line, frame = self._one("SELECT min(line), frame FROM truth WHERE NOT used")
        text = f"{self.path}: {count - used:.0f} of {count} rows belong to no frame, the first on line {line}"
        if self._keys[0] == "stamp":
            text += "; stamp_ns must be the image's own stamp, in nanoseconds"
        elif isinstance(frame, int) and lowest != self._first:
            text += f"; frames count from {self._first}, unless --first-frame says otherwise"
        if not used:
            raise InputError(text)
        return text

    def _nearest(self, camera: str, stamp: int) -> int | None:
        gap, self._last[camera] = abs(stamp - self._last.get(camera, stamp)), stamp
        reach = round(NEAR * min(gap or DEFAULT_PERIOD, DEFAULT_PERIOD))
        query = "SELECT min(abs(stamp - ?2)), stamp FROM truth WHERE camera = ?1 AND stamp BETWEEN ?2 - ?3 AND ?2 + ?3"
        return self._rows.execute(query, (camera, stamp, reach)).fetchone()[1]

    def _parsed(self, row: Row) -> tuple[object, ...]:
        box, position = [row.number(name) for name in "xywh"], [row.number(name) for name in POSITION]
        for names, values in (("xywh", box), (POSITION, position)):
            if 0 < values.count(None) < len(values):
                raise row.error(f"{names[values.index(None)]} is empty; give all of {', '.join(names)}, or none")
        for name, value in zip("xywh", box, strict=True):
            if value is not None and not (0 if name in "wh" else -MAX_SIDE) <= value <= 2 * MAX_SIDE:
                raise row.error(f"{name}: {value:g} is not possible in pixels")
        clip, self._clip = self._clip, row.text("clip") or self._clip
        if clip and clip != self._clip and "camera" not in row.cells:
            raise row.error(f"clip: {self._clip!r:.40} follows {clip!r:.40}; keep only the rows of one recording")
        kind = " ".join(row.text("class").casefold().split())
        self._classes.add(kind)
        if len(self._classes) > MAX_CLASSES:
            raise row.error(f"class: more than the limit of {MAX_CLASSES} different ones")
        frame = _name(row.text("frame")) or row.whole("frame")
        if isinstance(frame, int) and frame < self._first:
            raise row.error(f"frame: {frame} is before the first, which is {self._first}")
        stamp = row.exact("stamp_ns")
        usable = stamp is not None and int(stamp.as_tuple().exponent) < ROUGH
        if frame is None and not usable:
            rough = f"stamp_ns: {row.text('stamp_ns')} has lost digits; format the column as text, or give `frame`"
            raise row.error("has neither a frame nor a stamp_ns" if stamp is None else rough)
        track = re.sub(r"[.,]0+$", "", row.text("track"))
        track = "" if track == "-1" else track
        return row.line, self._camera(row), frame, int(stamp or 0) if usable else None, *box, kind, track, *position

    def _camera(self, row: Row) -> str:
        if not (name := row.text("camera")):
            if "camera" in row.cells and len(self._known) > 1:
                raise row.error("camera is empty")
            return self._known[0]
        alike = [camera for camera in self._known if camera.casefold() == name.casefold()]
        if name not in self._known and len(alike) != 1:
            raise row.error(f"camera: {name!r:.40} is not among the recording's: {', '.join(self._known)}")
        return name if name in self._known else alike[0]

    def _check(self) -> None:
        if not self._keys:
            raise InputError(f"{self.path}: some rows have only a frame and others only a stamp_ns; give one in all")
        if 0 < (self._one("SELECT max(max(x, y, w, h)) FROM truth")[0] or 0) <= 1:
            raise InputError(f"{self.path}: the boxes look like shares of the picture; give them in pixels")
        for key in self._keys:
            self._rows.execute(f"CREATE INDEX by_{key} ON truth (camera, {key})")
        key = self._keys[0]
        for group, most, fault in (
            (", x, y, w, h, track", 1, "the same box is given twice"),
            (", iif(track = '', line, track)", 1, "one track has two boxes in a frame"),
            ("", MAX_IN_FRAME, f"a frame has more than the limit of {MAX_IN_FRAME} boxes"),
        ):
            query = f"SELECT min(line), max(line) FROM truth WHERE x NOT NULL GROUP BY camera, {key}{group}"
            if lines := self._rows.execute(f"{query} HAVING count(*) > {most}").fetchone():
                raise InputError("{}: lines {} and {}: {}".format(self.path, *lines, fault))

    def _one(self, query: str) -> sqlite3.Row:
        return self._rows.execute(query).fetchone()


def _name(cell: str) -> str | None:
    """An image's name without its folder and suffix, or None for a number."""
    if re.fullmatch(r"[-+\u2212'\d.,\s]*([eE][-+]\d+)?", cell):
        return None
    path = Path(cell.replace("\\", "/"))
    return path.stem if path.suffix.lower() in IMAGES else path.name
