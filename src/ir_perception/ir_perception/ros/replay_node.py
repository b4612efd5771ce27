"""Plays a ROS 2 or ROS 1 bag's cameras and TF to the perception node. It needs no rosbag2, and plays nothing else."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ir_msgs.msg import TargetArray
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rosgraph_msgs.msg import Clock

from ir_perception.errors import InputError
from ir_perception.parameters import NODE
from ir_perception.ros import messages
from ir_perception.ros.inputs import LATCHED, REVIEW
from ir_perception.ros.options import declare, rig_config
from ir_perception.ros.pacing import InStep, Timed
from ir_perception.ros.process import Finished, run, steady_timer
from ir_perception.schema import setting
from ir_perception.sources import is_bag
from ir_perception.sources.bag import BagRecording
from ir_perception.topics import (
    COMPRESSED_SUFFIX,
    COMPRESSED_TYPE,
    INFO_TYPE,
    TF_TYPE,
    base_topic,
    info_topic,
    is_static,
)

log = logging.getLogger(__name__)

SETTLE = 3 * REVIEW  # seconds in which the perception node matches its QoS to ours


@dataclass(frozen=True)
class Options:
    bag: str = setting("", "The bag's folder or file.")
    config: str = setting("", "The perception node's parameter file, which names the cameras' topics.")
    rate: float = setting(1.0, "A factor on the bag's speed. 0: in step with the perception node.", 0, 1000)
    loop: bool = setting(False, "Whether to start again at the end.")
    clock: bool = setting(False, "Whether to publish the bag's time on /clock.")


class ReplayNode(Node):
    """It waits for the perception node, so that no frame is lost to start-up, and ends with the bag."""

    def __init__(self) -> None:
        super().__init__("replay")
        self._options = options = declare(self, Options)
        if not options.bag:
            raise InputError("bag: give the bag's folder or file, as in bag:=flight_1")
        config = rig_config(self, options.config)
        self._topics = {name: self.resolve_topic_name(config.topic(name)) for name in config.cameras}
        for name, topic in self._topics.items():  # a remapped topic is looked for under its new name
            if topic != self.resolve_topic_name(config.topic(name), only_expand=True):
                recorded = topic.removeprefix(f"{self.get_namespace()}/")
                config.per_camera[name] = replace(config.camera(name), topic=recorded)
        path = Path(options.bag).expanduser()
        if not (path.exists() and is_bag(path)):
            raise InputError(f"{path}: {'not a bag' if path.exists() else 'no such file or folder'}")
        self._recording, self._stop = BagRecording(path, config), threading.Event()
        self._routes: dict[str, tuple[Any, str | None]] = {}  # by recorded topic: its publisher, and its camera
        for topic, about in self._recording.storage.topics.items():
            self._route(topic, about.kind)
        self._ticks = self.create_publisher(Clock, "/clock", 10) if options.clock else None
        self._pace: Timed | InStep = Timed(options.rate, self._stop, self._tick)
        if not options.rate:
            self._pace = step = InStep(config.cameras, self._stop)
            self.create_subscription(TargetArray, f"{NODE}/targets", lambda each: step.answer(each.cameras), 30)
        self._worker = ThreadPoolExecutor(1)
        self._playing: Any = None
        steady_timer(self, 0.1, self._check)

    def destroy_node(self) -> None:
        self._stop.set()
        self._worker.shutdown()
        super().destroy_node()

    def _route(self, recorded: str, kind: str) -> None:
        def add(topic: str, qos: Any, camera: str | None = None) -> None:
            self._routes[recorded] = self.create_publisher(messages.find_type(kind), topic, qos), camera

        for name, source in self._recording.topics.items():
            if recorded == source:
                add(base_topic(self._topics[name]) + COMPRESSED_SUFFIX * (kind == COMPRESSED_TYPE), 10, name)
            elif recorded == info_topic(source) and kind == INFO_TYPE:
                add(info_topic(self._topics[name]), QoSProfile(depth=1, durability=LATCHED.durability))
        if kind == TF_TYPE:
            add(*(("/tf_static", LATCHED) if is_static(recorded) else ("/tf", 100)))

    def _check(self) -> None:
        self._playing = self._playing or self._worker.submit(self._play)
        if self._playing.done():
            self._playing.result()
            raise Finished

    def _play(self) -> None:
        log.info("Waiting for %s to listen to %s.", NODE, ", ".join(self._topics.values()))
        while not all(self._is_heard(publisher) for publisher, camera in self._routes.values() if camera):
            if self._stop.wait(0.1):
                return
        self._stop.wait(SETTLE)
        log.info("Playing %s.", self._options.bag)
        while self._play_once() and self._options.loop:
            pass
        if not self._stop.is_set():
            for publisher, _ in self._routes.values():
                publisher.wait_for_all_acked(Duration(seconds=1))
            log.info("The bag has ended.")

    def _play_once(self) -> bool:
        """False if it was stopped."""
        for record in self._recording.storage.records(self._routes):
            publisher, camera = self._routes[record.topic]
            self._pace.wait(record.time, camera)
            if self._stop.is_set():
                return False
            self._tick(record.time)
            with suppress(InputError):  # a broken message; the perception node counts the gap
                publisher.publish(record.cdr())
        return True

    def _is_heard(self, publisher: Any) -> bool:
        names = [each.node_name for each in self.get_subscriptions_info_by_topic(publisher.topic_name)]
        return NODE in names and publisher.get_subscription_count() > 0

    def _tick(self, time: int) -> None:
        if self._ticks:
            self._ticks.publish(Clock(clock=messages.header(time, "").stamp))


def main() -> None:
    run(ReplayNode)


if __name__ == "__main__":
    main()
