"""What the visualiser listens to: the perception node's targets, and the frames that they were found in."""

import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

from ir_msgs.msg import TargetArray
from rclpy.node import Node

from ir_perception.camera import Camera
from ir_perception.drawing.trails import Trails
from ir_perception.errors import InputError
from ir_perception.frames import DEFAULT_PERIOD, Frame, stamp_of
from ir_perception.geometry import Rig
from ir_perception.intake.clocks import Clocks
from ir_perception.intake.decode import decode_message
from ir_perception.parameters import NODE
from ir_perception.ros.conversion import result_of
from ir_perception.ros.inputs import Inputs
from ir_perception.targets import Result

FRAMES, RESULTS = 24, 4  # how many are kept
STALE = 2.0  # seconds without a message, after which its sender counts as silent
EARLY = 0.1  # of a period: by how much two nodes may differ on arrival times, which stand in for missing stamps


class Watcher:
    """Without `pictures`, it takes one frame of each camera, for its size and its TF frame, and no more."""

    def __init__(self, node: Node, rig: Rig, pictures: bool) -> None:
        self.trails, self.pictures = Trails(), pictures
        self.news = 0  # counts the messages
        self._node, self._rig, config = node, rig, rig.config
        self._cameras = {name: Camera(name, config.camera(name)) for name in config.cameras}
        self._clocks = Clocks({name: config.camera(name).time_offset for name in config.cameras})
        self._images: dict[str, deque[tuple[int, Any]]] = {name: deque(maxlen=FRAMES) for name in config.cameras}
        self._results: deque[tuple[Result, list[str]]] = deque(maxlen=RESULTS)
        self._heard: dict[object, float] = {}
        self._inputs = Inputs(node, config, self._on_image, lambda tell: tell(rig))
        self._targets = node.create_subscription(TargetArray, f"{NODE}/targets", self._on_targets, 30)

    def close(self) -> None:
        self._inputs.close()
        self._node.destroy_subscription(self._targets)

    def latest(self) -> Result | None:
        """Without frames. None while the perception node is silent."""
        return self._results[-1][0] if self._is_live(TargetArray) else None

    def scene(self) -> tuple[Result, str]:
        """The newest result whose frames are here, and what is amiss. Markers are never drawn on another frame."""
        if not self._is_live(TargetArray):
            newest = [(name, *images[-1]) for name, images in self._images.items() if self._is_live(name)]
            frames = tuple(filter(None, (self._frame(*each) for each in newest)))
            stamp = min((frame.stamp_ns for frame in frames), default=0)
            return Result(0, stamp, frames, [], []), f"not detecting: nothing on {self._targets.topic_name}"
        found = [(result, names, self._images_of(result, names)) for result, names in reversed(self._results)]
        result, names, images = max(found, key=lambda each: -len(set(each[1]) - {image[0] for image in each[2]}))
        strangers = ", ".join(name for name in names if name not in self._images)
        frames = tuple(filter(None, (self._frame(*each) for each in images)))
        return replace(result, frames=frames), strangers and f"{strangers}: not in the visualiser's config"

    def _images_of(self, result: Result, names: list[str]) -> list[tuple[str, int, Any]]:
        """A set has its earliest stamp, so a camera's frame in it is the first from then on, unless that was lost."""
        chosen = []
        for name, images in self._images.items():
            stamps = [stamp for stamp, _ in images]
            period = min((b - a for a, b in pairwise(stamps) if b > a), default=DEFAULT_PERIOD)
            after = [(name, *each) for each in images if -EARLY <= (each[0] - result.stamp_ns) / period < 1 - EARLY]
            if name in names:
                chosen += after[:1]
            elif self._is_live(name):  # a slower camera, which is in only some of the sets
                chosen += [(name, *each) for each in images if each[0] < result.stamp_ns][-1:]
        return chosen

    def _frame(self, camera: str, stamp: int, message: Any) -> Frame | None:
        with suppress(InputError):  # the perception node reports it
            frame = Frame(camera, stamp, decode_message(message), message.header.frame_id)
            self._cameras[camera].check(frame)
            return frame
        return None

    def _on_image(self, camera: str, message: Any) -> None:
        own = stamp_of(message)
        if (stamp := self._clocks.place(camera, own, time.time_ns())) is None:
            return
        if self.pictures:
            if (images := self._images[camera]) and stamp < images[-1][0]:
                images.clear()
            images.append((stamp, message))
            self._note(camera)
        elif camera in self._inputs.cameras and (frame := self._frame(camera, stamp, message)):
            self._rig.observe(camera, frame.pixels.shape[1], frame.pixels.shape[0], frame.frame_id)
            self._inputs.cameras.pop(camera).close()

    def _on_targets(self, message: Any) -> None:
        self._results.append((result := result_of(message), list(message.cameras)))
        self.trails.add(result)
        self._note(TargetArray)

    def _note(self, sender: object) -> None:
        self._heard[sender], self.news = time.monotonic(), self.news + 1

    def _is_live(self, sender: object) -> bool:
        return sender in self._heard and time.monotonic() - self._heard[sender] < STALE
