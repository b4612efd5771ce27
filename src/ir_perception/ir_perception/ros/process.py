"""The life of a node's process: start, logging, and a clean end on Ctrl-C."""

import logging
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from ir_perception.errors import InferenceError, InputError
from ir_perception.transport import large_frames

SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Finished(Exception):
    """Raised by a callback when its node has done its work."""


def run(make_node: Callable[[], Node], arguments: Sequence[str] | None = None) -> None:
    """Spins the node until SIGINT, SIGTERM or `Finished`. Its `destroy_node` must stop its threads."""
    stop, node = threading.Event(), None
    for number in SIGNALS:
        signal.signal(number, lambda *_: stop.set())
    try:
        with large_frames():
            # rclpy's own handlers would shut the context down under a worker that is still publishing.
            rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
            node = make_node()
        logger = logging.getLogger("ir_perception")
        logger.addHandler(_ToRos(node.get_logger()))
        logger.setLevel(logging.INFO)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while not stop.is_set():
            executor.spin_once(timeout_sec=0.2)
    except (Finished, KeyboardInterrupt):
        pass
    except (InputError, InferenceError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        if node is not None:
            node.destroy_node()
        rclpy.try_shutdown()


@contextmanager
def interruptible() -> Iterator[None]:
    """For long work in a callback, such as building an engine, which a signal must not have to wait for."""
    before = {number: signal.signal(number, signal.default_int_handler) for number in SIGNALS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def steady_timer(node: Node, seconds: float, callback: Callable[[], None]) -> Any:
    """A timer that also fires when `use_sim_time` is set and nothing publishes `/clock`."""
    return node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class _ToRos(logging.Handler):
    def __init__(self, logger: Any) -> None:
        super().__init__()
        self._logger = logger

    def emit(self, record: logging.LogRecord) -> None:
        text = self.format(record)
        # rclpy ties a severity to each line that calls it.
        if record.levelno >= logging.ERROR:
            self._logger.error(text)
        elif record.levelno >= logging.WARNING:
            self._logger.warning(text)
        else:
            self._logger.info(text)
