"""Videos, folders of images and single images: one for each camera."""

import heapq
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2

from ir_perception.arrays import Array
from ir_perception.config import Config
from ir_perception.errors import InputError
from ir_perception.frames import DEFAULT_PERIOD, SECOND, Frame, check_size
from ir_perception.intake.pictures import read_picture
from ir_perception.sources.recording import Event, Recording, with_cameras

log = logging.getLogger(__name__)

IMAGES = (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".pnm", ".webp", ".jp2")
GREY_16 = (b"Y1\x00\x10", b"\x10\x001Y")  # FFmpeg's tags for it, in both byte orders
Read = tuple[str, Array | InputError]  # a frame's name, and its pixels or why there are none


class Images:
    """A folder in natural order, or one file."""

    period, rate = DEFAULT_PERIOD, 0.0

    def __init__(self, path: Path) -> None:
        self.files = [path]
        if path.is_dir():
            from natsort import natsorted, ns

            files = [each for each in path.iterdir() if each.suffix.lower() in IMAGES and not each.name.startswith(".")]
            self.files = natsorted(sorted(files), key=lambda each: each.stem, alg=ns.IGNORECASE)
            if not self.files:
                raise InputError(f"{path}: the folder is not one bag, and holds no images ({', '.join(IMAGES)})")
        self.length = len(self.files)

    def __iter__(self) -> Iterator[Read]:
        # `a.png` and `a.jpg` must not share a mask file.
        unique = len({file.stem for file in self.files}) == self.length
        for file in self.files:
            name = file.stem if unique else file.name
            try:
                yield name, read_picture(file)
            except InputError as error:
                yield name, error


class Video:
    def __init__(self, path: Path) -> None:
        self.path, self._capture = path, cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
        if not self._capture.isOpened() or path.suffix.lower() in (".txt", ".nfo"):  # FFmpeg would draw the text
            raise InputError(f"{path}: not a video or picture that can be read")
        try:
            check_size(
                *(int(self._capture.get(side)) for side in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
            )
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        if int(self._capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT)).to_bytes(8, "little", signed=True)[:4] in GREY_16:
            self._capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        self.rate = rate = float(self._capture.get(cv2.CAP_PROP_FPS))  # as the file states it
        self.period = round(SECOND / rate) if 0 < rate < 1000 else DEFAULT_PERIOD
        self.length = max(int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)

    def __iter__(self) -> Iterator[Read]:
        count = 0
        while (pixels := self._capture.read()[1]) is not None:
            count += 1
            yield "", pixels
        self._capture.release()
        if count < 0.98 * self.length - 1:
            log.warning("%s: only %d of its %d frames could be read.", self.path, count, self.length)


def open_media(path: Path) -> Images | Video:
    """Iterate over it once."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    return Images(path) if path.is_dir() or path.suffix.lower() in IMAGES else Video(path)


class MediaRecording(Recording):
    def __init__(self, paths: Sequence[Path], config: Config, stills: bool) -> None:
        if not config.cameras:
            full = [path.resolve() if path.name in ("", "..") else path.absolute() for path in paths]
            config = with_cameras(config, [(path if path.is_dir() else path.with_suffix("")).parts for path in full])
        elif len(paths) != len(config.cameras):
            raise InputError(
                f"{paths[0]}: the config lists {len(config.cameras)} cameras ({', '.join(config.cameras)}), "
                f"so it needs a bag or that many inputs, not {len(paths)}"
            )
        self._readers = [open_media(path) for path in paths]
        self._stills = stills
        super().__init__(config, [str(path) for path in paths], max(reader.length for reader in self._readers))

    def _events(self) -> Iterator[Event]:
        streams = [self._frames(*each) for each in zip(self.config.cameras, self._readers, strict=True)]
        for frame in heapq.merge(*streams, key=lambda frame: frame.stamp_ns):
            self.gate.sync.push(frame, frame.stamp_ns)
            yield from self.gate.sync.sets(frame.stamp_ns)
        yield from self.gate.sync.sets(None)

    def _frames(self, camera: str, reader: Images | Video) -> Iterator[Frame]:
        offset = 0 if self._stills else round(self.config.camera(camera).time_offset * SECOND)
        self.gate.sync.streams[camera].period = reader.period
        for index, (name, pixels) in enumerate(reader):
            stamp = index * reader.period
            if not isinstance(pixels, InputError):
                yield Frame(camera, stamp + offset, pixels, name=name, number=index, source_stamp_ns=stamp)
            elif reader.length == 1:
                raise pixels
            else:
                self.gate.refuse(camera, str(pixels), stamp)
