"""Subscriptions to the cameras, and to what is published of their geometry."""

from collections.abc import Callable
from functools import partial
from operator import methodcaller
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from rclpy.validate_topic_name import validate_topic_name
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from ir_perception.config import Config
from ir_perception.errors import InputError
from ir_perception.geometry import Rig
from ir_perception.ros.process import steady_timer
from ir_perception.topics import COMPRESSED_SUFFIX, COMPRESSED_TYPE, IMAGE_TYPES, info_topic
from ir_perception.transport import loss_advice

RELIABLE = QoSProfile(depth=qos_profile_sensor_data.depth, reliability=ReliabilityPolicy.RELIABLE)
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
REVIEW = 0.5  # seconds between looks at who publishes what


class CameraInput:
    """One camera's images. It follows the publisher: raw or compressed, and with `auto`, reliable or not."""

    def __init__(self, node: Node, name: str, config: Config, on_image: Callable[[Any], None]) -> None:
        self._node, self._reliability, self._on_image = node, config.reliability, on_image
        try:
            validate_topic_name(config.topic(name))
        except InvalidTopicNameException as error:
            raise InputError(f"{name}.topic: '{config.topic(name)}' is not a valid topic name") from error
        self.topic: str = node.resolve_topic_name(config.topic(name))
        self._choice: tuple[Any, str, bool] | None = None
        self._subscriptions: list[Any] = []
        self._taken: dict[tuple[int, int], object] = {}  # the last few stamps, and the choice that brought each
        self.review()

    def review(self) -> None:
        topic, publishers = self.topic, self._node.get_publishers_info_by_topic(self.topic)
        if not publishers and (others := self._node.get_publishers_info_by_topic(topic + COMPRESSED_SUFFIX)):
            topic, publishers = topic + COMPRESSED_SUFFIX, others
        compressed = publishers[0].topic_type == COMPRESSED_TYPE if publishers else topic.endswith(COMPRESSED_SUFFIX)
        # A reliable subscription has lost fragments sent again, but hears nothing from a best-effort publisher.
        offered = bool(publishers) and all(map(_is_reliable, publishers))
        reliable = offered if self._reliability == "auto" else self._reliability == "reliable"
        choice = (CompressedImage if compressed else Image, topic, reliable)
        if choice == self._choice:
            return
        if self._choice and choice[:2] != self._choice[:2]:
            self.close()
        # The old subscription stays until the new one has delivered, so that the change loses no frame.
        self._retire()
        self._choice, qos = choice, RELIABLE if reliable else qos_profile_sensor_data
        self._subscriptions.append(self._node.create_subscription(choice[0], topic, partial(self._take, choice), qos))

    def close(self) -> None:
        self._retire(keep=0)

    def explain_silence(self) -> str:
        publishers = self._node.get_publishers_info_by_topic(self._choice[1] if self._choice else self.topic)
        text = f"{self.topic} has {len(publishers)} publishers"
        if not publishers:
            topics = [name for name, types in self._node.get_topic_names_and_types() if set(types) & set(IMAGE_TYPES)]
            ours = (f"{self._node.get_fully_qualified_name()}/", self._node.resolve_topic_name("visualiser") + "/")
            live = [name for name in topics if self._node.count_publishers(name) and not name.startswith(ours)]
            return f"{text}; image topics that exist: {', '.join(live) or 'none'}"
        if publishers[0].topic_type not in IMAGE_TYPES:
            return f"{text}, but its type is {publishers[0].topic_type}"
        if self._reliability == "reliable" and not all(map(_is_reliable, publishers)):
            return f"{text}, whose QoS reliability is best effort; set `reliability` to auto"
        return f"{text}; the camera has stopped, or its frames are lost on the way ({loss_advice()})"

    def _take(self, choice: object, message: Any) -> None:
        if len(self._subscriptions) > 1 and choice == self._choice:
            self._retire()
        stamp = (message.header.stamp.sec, message.header.stamp.nanosec)
        if self._taken.get(stamp, choice) == choice:  # else the other subscription has brought it already
            self._taken = {**dict(list(self._taken.items())[-RELIABLE.depth :]), stamp: choice} if any(stamp) else {}
            self._on_image(message)

    def _retire(self, keep: int = 1) -> None:
        while len(self._subscriptions) > keep:
            self._node.destroy_subscription(self._subscriptions.pop(0))


class Inputs:
    """`on_geometry` gets a function that tells a Rig the news."""

    def __init__(
        self,
        node: Node,
        config: Config,
        on_image: Callable[[str, Any], None],
        on_geometry: Callable[[Callable[[Rig], None]], None],
    ) -> None:
        self._node = node
        self.cameras = {name: CameraInput(node, name, config, partial(on_image, name)) for name in config.cameras}

        def on_info(camera: str, message: CameraInfo) -> None:
            on_geometry(methodcaller("set_camera_info", camera, message))

        def on_tf(static: bool, message: TFMessage) -> None:
            on_geometry(methodcaller("add_transforms", message, static))

        wanted = [(TFMessage, "/tf_static", partial(on_tf, True), LATCHED)]
        if config.geometry.output_frame or config.geometry.rig_frame:
            wanted.append((TFMessage, "/tf", partial(on_tf, False), QoSProfile(depth=100)))
        infos = {
            name: InfoInput(node, info_topic(camera.topic), partial(on_info, name))
            for name, camera in self.cameras.items()
            if not config.camera(name).calibration
        }
        self._followers: list[CameraInput | InfoInput] = [*self.cameras.values(), *infos.values()]
        self._subscriptions = [node.create_subscription(*each) for each in wanted]
        self._timer = steady_timer(node, REVIEW, self._review)

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        for each in self._followers:
            each.close()
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _review(self) -> None:
        for each in self._followers:
            each.review()


class InfoInput:
    """A `camera_info` topic, whether it comes with every frame or was latched once."""

    def __init__(self, node: Node, topic: str, on_info: Callable[[Any], None]) -> None:
        self._node, self._topic, self._on_info = node, topic, on_info
        self._subscriptions = [node.create_subscription(CameraInfo, topic, on_info, qos_profile_sensor_data)]

    def review(self) -> None:
        offers = [each.qos_profile for each in self._node.get_publishers_info_by_topic(self._topic)]
        latched = [qos for qos in offers if qos.durability == DurabilityPolicy.TRANSIENT_LOCAL]
        if latched and len(self._subscriptions) == 1:
            qos = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL, reliability=latched[0].reliability)
            self._subscriptions.append(self._node.create_subscription(CameraInfo, self._topic, self._on_info, qos))

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)


def _is_reliable(publisher: Any) -> bool:
    return publisher.qos_profile.reliability == ReliabilityPolicy.RELIABLE
