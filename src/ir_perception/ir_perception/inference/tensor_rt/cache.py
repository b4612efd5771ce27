"""Built engines and kernel timings on disk. Engines are machine code, so they are never read from a bundle."""

import hashlib
import json
import logging
import os
from pathlib import Path

from ir_perception.files import replacing

FORMAT = "1"
log = logging.getLogger(__name__)


def folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ir_perception" / "engines"


class Entry:
    """One cached file: a line of JSON that says what it was made from, then the content."""

    def __init__(self, name: str, suffix: str, key: dict[str, str]) -> None:
        self._name, self._key = name, {"cache format": FORMAT, **key}
        self.path = folder() / f"{name}-{_digest(json.dumps(self._key).encode())[:16]}{suffix}"

    def read(self) -> bytes | None:
        """The content, if it is there and whole. TensorRT may crash on anything else."""
        try:
            header, _, content = self.path.read_bytes().partition(b"\n")
        except OSError:
            return None
        return content if header == self._header(content) else None

    def write(self, content: bytes) -> bool:
        """Whether it was saved. A full or read-only disk costs the next start time, but does not stop this one."""
        try:
            with replacing(self.path) as scratch:
                scratch.write_bytes(self._header(content) + b"\n" + content)
        except OSError as error:
            log.warning("Cannot save %s (%s); set XDG_CACHE_HOME to a writable folder", self.path, error.strerror)
            return False
        return True

    def why_missing(self) -> str:
        """Why `read` gave nothing, judged by the newest file of the same name."""
        try:
            if self.path.exists():
                return "the cached one is damaged"
            others = (p for p in self.path.parent.iterdir() if p.name.rpartition("-")[0] == self._name)
            with max(others, key=lambda path: path.stat().st_mtime).open("rb") as file:
                old = dict(json.loads(file.readline()))
        except (OSError, TypeError, ValueError):
            return "none is cached"
        changes = [f"{name} ({old.get(name)!s:.24})" for name, value in self._key.items() if old.get(name) != value]
        return "the cached one is for another " + " and ".join(changes or ["machine"])

    def _header(self, content: bytes) -> bytes:
        return json.dumps({**self._key, "sha256": _digest(content)}).encode()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
