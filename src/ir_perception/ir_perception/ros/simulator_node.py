"""Publishes a simulated rig as real cameras would be: images, `camera_info` and `/tf_static`."""

import time
from dataclasses import dataclass, replace
from typing import Literal

from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage

from ir_perception.ros import messages
from ir_perception.ros.inputs import LATCHED
from ir_perception.ros.options import declare
from ir_perception.ros.process import Finished, run, steady_timer
from ir_perception.ros.stock import camera_info, serialised, transform
from ir_perception.schema import setting
from ir_perception.simulation import Scenario, Simulator
from ir_perception.simulation.scenario import MAX_TARGETS
from ir_perception.simulation.simulator import RIG_FRAME, START_NS


@dataclass(frozen=True)
class Options:
    rig: Literal["aligned", "wide"] = setting("aligned", "Side by side, or 10 m apart.")
    scene: str = setting("procedural", "A video or picture to use as the scene, or `procedural`.")
    seed: int = setting(0, "Picks the scene, the flights and the cameras' faults.", 0)
    targets: int = setting(3, "How many targets fly.", 0, MAX_TARGETS)
    seconds: float = setting(0.0, "How long to run. 0: until stopped.", 0)


class SimulatorNode(Node):
    def __init__(self) -> None:
        super().__init__("simulator")
        options = declare(self, Options)
        self._seconds, scene = options.seconds, None if options.scene == "procedural" else options.scene
        self._simulator = Simulator(Scenario(rig=options.rig, scene=scene, seed=options.seed, targets=options.targets))
        names = self._simulator.scenario.names
        self._images = {
            name: self.create_publisher(Image, f"{name}/image_raw", qos_profile_sensor_data) for name in names
        }
        self._infos = {
            name: self.create_publisher(CameraInfo, f"{name}/camera_info", qos_profile_sensor_data) for name in names
        }
        self._publish_poses()
        self._began, self._epoch, self._index = time.monotonic(), self.get_clock().now().nanoseconds, -1
        steady_timer(self, 1 / self._simulator.scenario.rate, self._publish)

    def _publish_poses(self) -> None:
        poses = [
            transform(RIG_FRAME, f"{name}_optical_frame", sensor.pose)
            for name, sensor in self._simulator.sensors.items()
        ]
        message = replace(poses[0], transforms=[each.transforms[0] for each in poses])
        self.create_publisher(TFMessage, "/tf_static", LATCHED).publish(serialised(message))

    def _publish(self) -> None:
        elapsed, rate = time.monotonic() - self._began, self._simulator.scenario.rate
        if 0 < self._seconds < elapsed:
            raise Finished
        self._index = max(self._index + 1, round(elapsed * rate) - 1)
        for frame in self._simulator.render(self._index)[0]:
            frame = replace(frame, stamp_ns=frame.stamp_ns - START_NS + self._epoch)
            self._infos[frame.camera].publish(
                serialised(camera_info(self._simulator.sensors[frame.camera].lens, frame))
            )
            self._images[frame.camera].publish(messages.image(frame.pixels, messages.source_header(frame)))


def main() -> None:
    run(SimulatorNode)


if __name__ == "__main__":
    main()
