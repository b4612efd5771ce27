"""One camera: makes its frames grey and white-hot, and judges whether they are evidence."""

import logging
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.config import CameraConfig
from ir_perception.defects import Defects
from ir_perception.errors import InputError
from ir_perception.frames import SECOND, Frame, check_size
from ir_perception.intake.pictures import read_marks

log = logging.getLogger(__name__)

State = Literal["ok", "still", "frozen", "blank", "saturated"]
FROZEN_AFTER = SECOND // 5  # shorter repeats are normal: 9 Hz cores and video encoders make them
SATURATED_SHARE = 0.6
FLOAT_LEVELS = 4096  # grey levels assumed between the quartiles of a float picture
WILD = 1e5  # times the distance between those quartiles; a value further out would swamp the networks
SENSORS = ((60, 80), (120, 160), (240, 320), (256, 320), (256, 336), (288, 384), (480, 640), (512, 640))
WITH_TELEMETRY = {(height + rows, width) for height, width in SENSORS for rows in (1, 2, 3)} | {(516, 640), (124, 160)}


@dataclass(frozen=True, eq=False)
class Shot:
    """A frame, ready to be searched."""

    camera: str
    stamp_ns: int
    pixels: Array  # uint8, uint16 or float32; finite
    step: float | None  # one grey level; None for a float image that is mostly flat
    ignore: Array | None  # bool: where nothing is to be reported
    noise: float  # standard deviation
    state: State
    repeat: bool  # the same picture as the one before

    @property
    def usable(self) -> bool:
        return self.state not in ("frozen", "blank")


class Camera:
    def __init__(self, name: str, config: CameraConfig) -> None:
        self.name, self.config = name, config
        self.mask = _read_ignore(Path(config.ignore)) if config.ignore else None
        self.state: State = "ok"
        self.noise = 0.0
        self._said: set[str] = set()
        self._cropped: tuple[Array | None, Array] | None = None  # a mask, and that mask with the margins added
        self.forget()

    def forget(self) -> None:
        """The next frame has nothing to do with the last."""
        self.defects = Defects()
        self._sample: Array = np.zeros(0)  # of the last picture
        self._checksum: int | None = None
        self._changed_ns: int | None = None  # None: it has only ever sent one picture

    def check(self, frame: Frame) -> None:
        """Raises InputError for a frame that `prepare` cannot take."""
        pixels = frame.pixels
        is_array = isinstance(pixels, np.ndarray) and pixels.dtype.kind in "uif"
        if not is_array or pixels.ndim < 2 or pixels.shape[2:] not in ((), (1,), (3,), (4,)):
            raise InputError(f"{self.name}: pixels must be an array of numbers, (H, W) or (H, W, 3 or 4)")
        height, width = pixels.shape[:2]
        check_size(width, height)
        if self.mask is not None and self.mask.shape != (height, width):
            size = "{1}x{0}".format(*self.mask.shape)
            raise InputError(f"{self.config.ignore}: the mask is {size}, but {self.name}'s frames are {width}x{height}")
        top, bottom, left, right = self.config.crop or (0, 0, 0, 0)
        if min(height - top - bottom, width - left - right) < 2:
            raise InputError(f"{self.name}.crop leaves nothing of a {width}x{height} frame")

    def prepare(self, frame: Frame) -> Shot:
        self.check(frame)
        pixels, ignore = self._grey(frame.pixels), self.mask
        step = 1.0 if pixels.dtype.kind in "ui" else None
        if pixels.dtype not in (np.uint8, np.uint16):
            with np.errstate(over="ignore"):
                pixels, ignore = _without_holes(pixels.astype(np.float32, copy=False), ignore)
        if self.config.polarity == "black_hot":
            pixels = -pixels if pixels.dtype.kind == "f" else ~pixels
        if any(self.config.crop):
            pixels, ignore = self._without_margins(pixels, ignore)
        elif pixels.shape in WITH_TELEMETRY:
            self._say_once(f"a height of {pixels.shape[0]} suggests telemetry rows; leave them out with `crop`.")
        pixels = np.ascontiguousarray(pixels)
        repeat = self._assess(pixels, step, frame.stamp_ns)
        if not repeat:
            self.defects.learn(pixels, self.noise)
        pixels = self.defects.repair(pixels)
        if pixels.dtype.kind == "f":
            pixels, step = _tamed(pixels, self._sample, step)
        return Shot(self.name, frame.stamp_ns, pixels, step, ignore, self.noise, self.state, repeat)

    def _grey(self, pixels: Array) -> Array:
        if pixels.ndim == 2 or pixels.shape[2] == 1:
            return pixels.reshape(pixels.shape[:2])
        if self.config.palette != "none" and pixels.dtype == np.uint8:
            blue, green, red = cv2.split(pixels[..., :3] >> 2)
            return _palette_levels(self.config.palette)[blue, green, red]
        sample = pixels[::16, ::16, :3].astype(np.float32)
        if (np.abs(sample[..., 0] - sample[..., 2]).mean()) > 0.15 * sample.mean():
            self._say_once("its images are in colour, so brightness may not be heat; name its `palette`.")
        if pixels.dtype not in (np.uint8, np.uint16):
            pixels = pixels.astype(np.float32)
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)

    def _without_margins(self, pixels: Array, ignore: Array | None) -> tuple[Array, Array]:
        """Mirrors the picture over the cropped margins, so that coordinates stay those of the original."""
        top, bottom, left, right = self.config.crop
        inner = np.s_[top : pixels.shape[0] - bottom, left : pixels.shape[1] - right]
        if self._cropped is None or self._cropped[0] is not ignore or self._cropped[1].shape != pixels.shape:
            self._cropped = ignore, np.ones(pixels.shape, bool)
            self._cropped[1][inner] = False if ignore is None else ignore[inner]
        return cv2.copyMakeBorder(pixels[inner], top, bottom, left, right, cv2.BORDER_REFLECT_101), self._cropped[1]

    def _assess(self, pixels: Array, step: float | None, stamp: int) -> bool:
        """Updates `noise` and `state`. True if the picture is a repeat."""
        stride = max(min(pixels.shape) // 48, 1)
        sample = pixels[::stride, ::stride].astype(np.float32)
        # Sensor noise changes the sample, so the whole picture is read only when that has not changed.
        alike = np.array_equal(sample, self._sample)
        checksum = zlib.crc32(pixels.data) if alike or not self._sample.size else None
        repeat = alike and checksum == self._checksum
        if not repeat:
            if self._sample.size:
                self._changed_ns = stamp
            self.noise = _noise(pixels, sample, stride, step)
            low, high = cv2.minMaxLoc(sample)[:2]
            if low == high and pixels.min() == pixels.max():
                self.state = "blank"
            else:
                self.state = "saturated" if low < high and (sample == high).mean() > SATURATED_SHARE else "ok"
        elif self.state != "blank":
            # One picture sent over and over from the start is a test picture, not a stalled camera.
            if self._changed_ns is None:
                self.state = "still"
            elif abs(stamp - self._changed_ns) > FROZEN_AFTER:
                self.state = "frozen"
        self._sample, self._checksum = sample, checksum
        return repeat

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.warning("%s: %s", self.name, message)


def _noise(pixels: Array, sample: Array, stride: int, step: float | None) -> float:
    """From the differences of pixels two apart along a diagonal, with those across edges cut short."""
    other = pixels[2::stride, 2::stride]
    spread = 0.0
    if other.size:
        differences = cv2.absdiff(sample[: other.shape[0], : other.shape[1]], other.astype(np.float32))
        spread = cv2.mean(differences)[0]
        for _ in range(3):
            spread = cv2.mean(np.minimum(differences, 2 * spread))[0]
    return max(0.95 * spread, 0.3 * step if step else 1e-12)  # 0.95 gives sigma for Gaussian noise


def _tamed(pixels: Array, sample: Array, step: float | None) -> tuple[Array, float | None]:
    """A float picture without wild values, and its grey level. Its whole range would let one pixel set that."""
    ranked = np.sort(sample, None)
    low, high = float(ranked[len(ranked) // 4]), float(ranked[3 * len(ranked) // 4])
    if low == high:
        return pixels, step
    finest = max(4e-6 * max(-low, high), 1e-30)  # so that rounding does not pass for contrast
    pixels = pixels.clip(np.float32(low - WILD * (high - low)), np.float32(high + WILD * (high - low)))
    return pixels, step or max((high - low) / FLOAT_LEVELS, finest)


def _without_holes(pixels: Array, ignore: Array | None) -> tuple[Array, Array | None]:
    """Fills NaN, infinity and "no data" values from their neighbours. Holes too wide for that are ignored."""
    good = np.abs(pixels) < 1e15
    if good.all():
        return pixels, ignore
    known = np.where(good, pixels, np.float32(0))
    share = cv2.blur(good.astype(np.float32), (5, 5))
    wide = share < 0.02
    fill = cv2.blur(known, (5, 5)) / np.maximum(share, 0.02)
    fill[wide] = np.median(pixels[good]) if good.any() else 0
    wide = cv2.dilate(wide.view(np.uint8), np.ones((7, 7), np.uint8)) > 0
    return np.where(good, pixels, fill), wide if ignore is None else wide | ignore


def _read_ignore(path: Path) -> Array:
    ignored = read_marks(path)
    if ignored.all():
        raise InputError(f"{path}: the mask is white all over, so it would hide every target")
    return ignored


@cache
def _palette_levels(palette: str) -> Array:
    """The grey level of each colour, at 6 bits a channel."""
    from scipy.spatial import cKDTree

    colours = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], getattr(cv2, f"COLORMAP_{palette.upper()}"))[0]
    cube = np.indices((64, 64, 64)).reshape(3, -1).T * 4 + 1.5
    return cKDTree(colours).query(cube)[1].astype(np.uint8).reshape(64, 64, 64)
