import threading
import time

import pytest

from ir_perception import Config, Pipeline
from ir_perception.health import Health, Level
from ir_perception.live import BACKLOG, Live
from scenes import image_message, sky, stamp


@pytest.fixture
def start():
    started = []

    def start(publish):
        started.append(Live(Pipeline(Config.from_dict({"cameras": ["a"]})), publish))
        return started[-1]

    yield start
    for live in started:
        live.stop(abort=True)


def feed(live, index):
    live.admit("a", image_message(sky([(70, 40)], index), stamp_ns=stamp(index)))


def wait(done):
    for _ in range(3000):
        if done():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


def inference(health):
    return next(status for status in health.report() if status.part == "inference")


def test_behind_a_slow_worker_the_newest_set_wins_and_drops_are_reported(start):
    stamps, free = [], threading.Event()
    live = start(lambda result: (stamps.append(result.stamp_ns), free.wait()))
    health = Health(live, str)
    feed(live, 0)
    wait(lambda: stamps)
    for index in range(1, 100):
        feed(live, index)
    free.set()
    wait(lambda: live.tally.sets + live.tally.dropped == 100)
    assert (stamps[-1], len(stamps) <= BACKLOG + 1) == (stamp(99), True)
    status = inference(health)
    assert (status.level, status.values["dropped"]) == (Level.WARN, 100 - len(stamps))


def test_a_failure_in_the_worker_is_loud_and_the_next_set_is_processed(start, caplog):
    live = start(lambda result: 1 / result.index)
    health = Health(live, str)
    feed(live, 0)
    wait(lambda: live.tally.failed)
    feed(live, 1)
    wait(lambda: live.tally.sets)
    status = inference(health)
    assert (status.level, status.message) == (Level.ERROR, "ZeroDivisionError: division by zero")
    assert "ZeroDivisionError" in caplog.text
