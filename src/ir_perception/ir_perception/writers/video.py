"""The overlay of every set, as a video."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import numpy as np

from ir_perception.drawing import Overlay
from ir_perception.errors import InputError
from ir_perception.files import replacing
from ir_perception.frames import DEFAULT_PERIOD, SECOND
from ir_perception.geometry import Rig
from ir_perception.targets import Result
from ir_perception.writers import Writer

LEAD = 10  # sets whose stamps give the video's rate
STILLS_RATE = 1.0


@contextmanager
def video_writer(staged: ExitStack, path: Path, rig: Rig, inputs: Sequence[Path], stills: bool) -> Iterator[Writer]:
    """MPEG-4, the one codec that every build of OpenCV can write."""
    count = 0

    def write(result: Result) -> None:
        nonlocal count
        count += 1
        waiting.append(result)
        if video.isOpened() or len(waiting) == LEAD:
            flush()

    def flush() -> None:
        if waiting and not video.isOpened():
            rate = STILLS_RATE if stills else _rate([result.stamp_ns for result in waiting])
            if not video.open(str(scratch.absolute()), cv2.CAP_FFMPEG, codec, rate, overlay.size):
                raise InputError(f"{path}: cannot be written; check the folder, and that OpenCV has FFmpeg")
        for result in waiting:
            overlay.trails.add(result)
            video.write(overlay.draw(result))
        waiting.clear()

    if path.resolve() in [each.resolve() for each in inputs]:
        raise InputError(f"{path}: the video would overwrite this input; choose another --out")
    overlay, video, waiting = Overlay(rig), cv2.VideoWriter(), list[Result]()
    codec = int.from_bytes(b"mp4v", "little")
    scratch = staged.enter_context(replacing(path))
    try:
        yield write
        flush()
    finally:
        video.release()
    # OpenCV does not tell of a write that failed.
    if cv2.VideoCapture(str(scratch.absolute()), cv2.CAP_FFMPEG).get(cv2.CAP_PROP_FRAME_COUNT) < count:
        raise InputError(f"{path}: could not be written to its end; is the disk full?")


def _rate(stamps: Sequence[int]) -> float:
    steps = [step for step in np.diff(stamps).tolist() if step > 0] or [DEFAULT_PERIOD]
    return round(min(max(SECOND / float(np.median(steps)), 0.1), 240), 2)
