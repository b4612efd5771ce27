"""Draws on the robot, so that a ground station needs only the compressed overlay, the markers and the targets."""

import logging
import os
import time
from dataclasses import dataclass

import cv2
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CompressedImage, Image
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from ir_perception.drawing import Overlay
from ir_perception.drawing.jpeg import JpegStream
from ir_perception.geometry import Pose, Rig
from ir_perception.geometry.pose import OPTICAL_TO_BODY
from ir_perception.ros import messages
from ir_perception.ros.markers import Markers
from ir_perception.ros.options import declare, rig_config
from ir_perception.ros.process import run, steady_timer
from ir_perception.ros.stock import serialised, transform
from ir_perception.ros.watcher import Watcher
from ir_perception.schema import setting

NAME = "visualiser"
VIEW_FRAME = "ir_view"
REVIEW = 0.5  # seconds between looks at who subscribes
REPEAT = 1.0  # seconds after which a picture is drawn again with nothing new, for a late subscriber
NICENESS = 10


@dataclass(frozen=True)
class Options:
    config: str = setting("", "The perception node's parameter file.")
    rate: float = setting(10.0, "The most overlays and marker arrays a second.", 0.1, 60)
    max_bitrate: float = setting(2e6, "Of the compressed overlay, in bits a second.", 1e5, 1e9)
    ray_length: float = setting(100.0, "Of the ray to a target whose range is unknown, in m.", 0.1, 1e5)


class VisualiserNode(Node):
    """It subscribes to nothing while nobody subscribes to it."""

    def __init__(self) -> None:
        super().__init__(NAME)
        self._options = options = declare(self, Options)
        self._rig = Rig(rig_config(self, options.config))
        self._raw = self.create_publisher(Image, "~/overlay", 1)
        self._compressed = self.create_publisher(CompressedImage, "~/overlay/compressed", 1)
        self._markers = self.create_publisher(MarkerArray, "~/markers", 1)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._frames = self.create_publisher(TFMessage, "/tf_static", latched)
        self._jpeg = JpegStream(options.max_bitrate, options.rate)
        self._watcher: Watcher | None = None
        self._anchor: object = None
        self._shown = (0, 0.0)  # the watcher's count of messages, and the time
        self._timer = steady_timer(self, 1 / options.rate, self._show)
        self._timer.cancel()
        steady_timer(self, REVIEW, self._review)

    def _review(self) -> None:
        pictures = bool(self._raw.get_subscription_count() or self._compressed.get_subscription_count())
        wanted = pictures or self._markers.get_subscription_count()
        if self._watcher and (not wanted or pictures != self._watcher.pictures):
            self._timer.cancel()
            self._watcher.close()
            self._watcher = None
        if wanted and not self._watcher:
            self._watcher = Watcher(self, self._rig, pictures)
            self._overlay = Overlay(self._rig, self._watcher.trails)
            lifetime = 2 + round(1 / self._options.rate)
            self._shapes = Markers(self._rig, self._watcher.trails, self._options.ray_length, lifetime)
            self._timer.reset()

    def _show(self) -> None:
        watcher, now = self._watcher, time.monotonic()
        if watcher is None or (watcher.news == self._shown[0] and now - self._shown[1] < REPEAT):
            return
        self._shown = watcher.news, now
        raw = self._raw.get_subscription_count()
        compressed = self._compressed.get_subscription_count() and self._jpeg.ready(now)
        if watcher.pictures and (raw or compressed):
            result, warning = watcher.scene()
            picture, stamped = self._overlay.draw(result, warning), messages.header(result.stamp_ns, result.frame_id)
            if raw:
                self._raw.publish(messages.image(picture, stamped))
            if compressed and (data := self._jpeg.encode(picture, time.monotonic())) is not None:
                kind = "bgr8; jpeg compressed bgr8"
                self._compressed.publish(CompressedImage(header=stamped, format=kind, data=messages.octets(data)))
        if self._markers.get_subscription_count():
            if (latest := watcher.latest()) and latest.frame_id:
                self._anchor_view(latest.frame_id, self._rig.output(latest.stamp_ns).optical)
            self._markers.publish(self._shapes.of(latest))

    def _anchor_view(self, frame_id: str, optical: bool) -> None:
        """Hangs an upright frame of a known name on the targets' frame, so that one rviz file serves every rig."""
        if self._anchor != (frame_id, optical):
            self._anchor, child = (frame_id, optical), f"{self.get_namespace()}/{VIEW_FRAME}".lstrip("/")
            message = transform(frame_id, child, Pose(OPTICAL_TO_BODY.T) if optical else Pose())
            self._frames.publish(serialised(message))


def main() -> None:
    os.nice(NICENESS)  # detection comes first
    cv2.setNumThreads(1)
    for part in ("camera", "fusion", "geometry", "intake"):  # the perception node says all that they would
        logging.getLogger(f"ir_perception.{part}").setLevel(logging.ERROR)
    run(VisualiserNode)


if __name__ == "__main__":
    main()
