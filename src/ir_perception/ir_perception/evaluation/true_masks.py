"""Truth from a folder of masks, laid out as `detect --masks` writes them or as a data set keeps them."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ir_perception.arrays import Array
from ir_perception.errors import InputError
from ir_perception.evaluation.truth import MAX_IN_FRAME, Label
from ir_perception.frames import Frame
from ir_perception.intake.pictures import read_marks
from ir_perception.sources.media import IMAGES

SUFFIXES = ("", "_mask", "_pixels0")  # that a mask's name may add to its image's


class Masks:
    """`<camera>/<image's name or frame number>.png`. Masks in the folder itself are the first camera's."""

    def __init__(self, path: Path, cameras: Sequence[str]) -> None:
        self.path = path
        folders = {camera: path / camera for camera in cameras if (path / camera).is_dir()} or {cameras[0]: path}
        self._folders, self.cameras = folders, list(folders)
        self._files = {
            camera: {_key(file.stem): file.name for file in sorted(folder.iterdir()) if file.suffix.lower() in IMAGES}
            for camera, folder in folders.items()
        }
        if not any(self._files.values()):
            raise InputError(f"{path}: holds no masks, nor a folder of them for {' or '.join(cameras)}")

    def mask(self, frame: Frame, number: int) -> Array | None:
        """As bool. None for a frame that has no mask, which is then not scored."""
        files = self._files.get(frame.camera, {})
        names = [_key(f"{frame.name or number}{suffix}") for suffix in SUFFIXES]
        if not (name := next((files[name] for name in names if name in files), None)):
            return None
        mask = read_mask(file := self._folders[frame.camera] / name)
        if mask.shape != frame.pixels.shape[:2]:
            sizes = (*mask.shape[::-1], *frame.pixels.shape[1::-1])
            raise InputError("{}: the mask is {}x{}, but its frame is {}x{}".format(file, *sizes))
        return mask

    def labels(self, camera: str, mask: Array) -> list[Label]:
        boxes = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:, :4].tolist()
        if len(boxes) > MAX_IN_FRAME:
            raise InputError(f"{self._folders[camera]}: a mask has more than the limit of {MAX_IN_FRAME} targets")
        return [Label(camera, *box) for box in boxes]


def read_mask(path: Path) -> Array:
    """True on targets."""
    marked = read_marks(path)
    if marked.mean() > 0.5:
        raise InputError(f"{path}: more than half of the mask is marked; targets must be white on black")
    return marked


def _key(stem: str) -> str:
    return stem.lstrip("0") if stem.isdigit() else stem
