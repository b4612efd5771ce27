"""The perception node's publishers."""

from collections.abc import Callable, Sequence
from typing import Any

from ir_msgs.msg import TargetArray
from rclpy.node import Node
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray, Detection3DArray

from ir_perception.ros import messages
from ir_perception.targets import Result

DEPTH, IMAGE_DEPTH = 30, 2


class Outputs:
    """All are reliable. Only `~/targets` is made while nobody subscribes."""

    def __init__(self, node: Node, cameras: Sequence[str]) -> None:
        self._node = node
        self._targets = node.create_publisher(TargetArray, "~/targets", DEPTH)
        self._spatial = node.create_publisher(Detection3DArray, "~/detections_3d", DEPTH)
        self._fused = node.create_publisher(Image, "~/fused", IMAGE_DEPTH)
        self._flat = {name: node.create_publisher(Detection2DArray, f"~/{name}/detections", DEPTH) for name in cameras}
        self._masks = {name: node.create_publisher(Image, f"~/{name}/mask", IMAGE_DEPTH) for name in cameras}

    def publish(self, result: Result) -> None:
        self._targets.publish(messages.target_array(result))
        _offer(self._spatial, messages.detections_3d, result)
        for frame in result.frames:
            _offer(self._flat[frame.camera], messages.detections_2d, result, frame)
        for frame in result.frames:
            if self._masks[frame.camera].get_subscription_count():
                self._masks[frame.camera].publish(messages.image(result.mask(frame), messages.source_header(frame)))
        if result.fused is not None:
            _offer(self._fused, messages.image, result.fused, messages.header(result.stamp_ns, result.frame_id))

    def close(self) -> None:
        for publisher in (self._targets, self._spatial, self._fused, *self._flat.values(), *self._masks.values()):
            self._node.destroy_publisher(publisher)


def _offer(publisher: Any, make: Callable[..., Any], *arguments: Any) -> None:
    if publisher.get_subscription_count():
        publisher.publish(make(*arguments))
