"""Runs the real perception node in its own process, feeds it frames and collects what it publishes.

The demo, the benchmark and the tests all use this.
"""

import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from ir_msgs.msg import TargetArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image

from ir_perception.errors import InferenceError
from ir_perception.frames import Frame
from ir_perception.parameters import NODE, write_parameters
from ir_perception.ros import messages

START_TIMEOUT = 1800.0  # seconds; building TensorRT engines can take many minutes


class Trial:
    """A context manager. Everything happens in a namespace of its own, so a real rig is not disturbed."""

    def __init__(self, parameters: Mapping[str, Any], arguments: Sequence[str] = ()) -> None:
        self.namespace = f"/trial_{uuid4().hex[:8]}"
        self.cameras: Sequence[str] = parameters["cameras"]
        self.results: list[tuple[float, Any]] = []  # TargetArrays, with the times when they came
        self.sent: dict[int, float] = {}  # when the set of each stamp began to be published
        self.statuses: dict[str, Any] = {}  # the latest diagnostics, by camera or "inference"
        self.publishers: dict[str, Any] = {}
        self._parameters = {**parameters, **{name: _without_topic(parameters.get(name, {})) for name in self.cameras}}
        self._arguments, self._stack = arguments, ExitStack()

    def __enter__(self) -> "Trial":
        with ExitStack() as stack:
            self._folder = Path(stack.enter_context(TemporaryDirectory()))
            self._start_node(stack)
            self._start_client(stack)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def connect(self, cameras: Iterable[str] | None = None, qos: Any = qos_profile_sensor_data) -> None:
        """Makes the cameras' publishers, and waits until the node listens to them."""
        for name in self.cameras if cameras is None else cameras:
            self.add_camera(name, qos)
        self.wait(
            lambda: self.statuses and all(p.get_subscription_count() for p in self.publishers.values()), START_TIMEOUT
        )

    def add_camera(self, name: str, qos: Any = qos_profile_sensor_data) -> None:
        self.publishers[name] = self.client.create_publisher(Image, f"{name}/image_raw", qos)

    def send(self, frames: Sequence[Frame]) -> None:
        self.sent[min(frame.stamp_ns for frame in frames)] = time.monotonic()
        for frame in frames:
            self.publishers[frame.camera].publish(messages.image(frame.pixels, messages.source_header(frame)))

    def play(self, sets: Iterable[Sequence[Frame]], rate: float) -> None:
        """Sends sets at a steady rate, and waits a moment for the last one's result."""
        due = time.monotonic()
        for frames in sets:
            due = max(due + 1 / rate, time.monotonic() - 1 / rate)
            time.sleep(max(due - time.monotonic(), 0))
            self.send(frames)
        with suppress(TimeoutError):
            self.wait(lambda: self.results and self.results[-1][1].stamp_ns == list(self.sent)[-1], 2)

    def wait(self, done: Callable[[], object], timeout: float = 30) -> None:
        deadline = time.monotonic() + timeout
        while not done():
            if self.process.poll() is not None:
                raise InferenceError(f"the node ended with status {self.process.returncode}: {self.log[-2000:]}")
            if time.monotonic() > deadline:
                raise TimeoutError(f"the node did not answer within {timeout} s: {self.log[-2000:]}")
            time.sleep(0.005)

    @property
    def log(self) -> str:
        return (self._folder / "node.log").read_text()

    def _start_node(self, stack: ExitStack) -> None:
        config = self._folder / "config.yaml"
        write_parameters(config, self._parameters)
        command = [
            sys.executable,
            "-m",
            "ir_perception.ros.perception_node",
            "--ros-args",
            "--params-file",
            str(config),
        ]
        with (self._folder / "node.log").open("w") as log:
            self.process = subprocess.Popen(
                [*command, "-r", f"__ns:={self.namespace}", *self._arguments], stdout=log, stderr=log
            )
        stack.callback(self._stop_node)

    def _stop_node(self) -> None:
        self.process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.process.kill()

    def _start_client(self, stack: ExitStack) -> None:
        context = rclpy.Context()
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        stack.callback(context.try_shutdown)
        self.client = rclpy.create_node(
            "client", namespace=self.namespace, context=context, start_parameter_services=False
        )
        stack.callback(self.client.destroy_node)
        self.client.create_subscription(TargetArray, f"{NODE}/targets", self._on_targets, 100)
        self.client.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        executor, stop = SingleThreadedExecutor(context=context), threading.Event()
        executor.add_node(self.client)

        def spin() -> None:
            while not stop.is_set():
                executor.spin_once(timeout_sec=0.1)

        thread = threading.Thread(target=spin)
        thread.start()
        stack.callback(thread.join)
        stack.callback(stop.set)

    def _on_targets(self, message: Any) -> None:
        self.results.append((time.monotonic(), message))

    def _on_diagnostics(self, message: Any) -> None:
        own = f"{self.namespace[1:]}/{NODE}: "
        self.statuses.update((s.name.removeprefix(own), s) for s in message.status if s.name.startswith(own))


def _without_topic(section: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in section.items() if key != "topic"}
