"""Publishes the health report on /diagnostics, and logs each fault as it begins."""

import logging

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ir_perception.frames import SECOND, stamp_of
from ir_perception.health import Health, Level, Status
from ir_perception.ros.process import steady_timer

log = logging.getLogger(__name__)

REMIND = 30  # reports between log lines about an error that lasts
CLOCK_GRACE = 5  # reports within which /clock should have come
OTHER_CLOCK = 10 * SECOND


class Diagnostics:
    def __init__(self, node: Node, health: Health) -> None:
        self._node, self._health = node, health
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._timer = steady_timer(node, 1.0, self._report)
        self._reports, self._clock_told = 0, False
        self._logged: dict[str, tuple[Level, str, int]] = {}

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._node.destroy_publisher(self._publisher)

    def _report(self) -> None:
        self._reports += 1
        name, message = self._node.get_fully_qualified_name().lstrip("/"), DiagnosticArray()
        message.header.stamp = self._node.get_clock().now().to_msg()
        for status in self._health.report():
            self._log(status)
            message.status.append(
                DiagnosticStatus(
                    level=bytes([status.level]),
                    name=f"{name}: {status.part}",
                    message=status.message,
                    hardware_id=status.part,
                    values=[KeyValue(key=key, value=str(value)) for key, value in status.values.items()],
                )
            )
        self._publisher.publish(message)
        if self._reports >= CLOCK_GRACE and not self._clock_told and (mismatch := self._mismatch(stamp_of(message))):
            self._clock_told = True
            log.warning("%s. Detection follows the images' stamps.", mismatch)

    def _mismatch(self, now: int) -> str:
        simulated, stamp = self._node.get_parameter("use_sim_time").value, self._health.newest_stamp()
        if simulated and not now:
            return "use_sim_time is set, but nothing publishes /clock"
        if not simulated and stamp is not None and abs(stamp - now) > OTHER_CLOCK:
            apart = f"The images' stamps are {(stamp - now) / SECOND:+.0f} s from this machine's clock"
            return f"{apart}; for a bag, set use_sim_time and play it with --clock"
        return ""

    def _log(self, status: Status) -> None:
        level, kind, when = self._logged.get(status.part, (Level.OK, "ok", 0))
        new_kind = " ".join(status.message.split()[:2])  # the rest may hold figures that change
        reminder = status.level == Level.ERROR and self._reports - when >= REMIND
        starting = self._reports < 3 and status.level != Level.ERROR
        if not starting and ((status.level, new_kind) != (level, kind) or reminder):
            self._logged[status.part] = status.level, new_kind, self._reports
            log.log((logging.INFO, logging.WARNING, logging.ERROR)[status.level], "%s: %s", status.part, status.message)
