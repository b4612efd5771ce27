"""Feeds a Trial. Tests wait for what must happen, never for a time, so a busy machine only slows them."""

import time

import pytest

OK, WARN, ERROR = (bytes([level]) for level in range(3))


def step(trial, frames):
    """Sends one set and returns its targets' message."""
    wanted = min(frame.stamp_ns for frame in frames)
    trial.send(frames)
    trial.wait(lambda: trial.results and trial.results[-1][1].stamp_ns == wanted)
    return trial.results[-1][1]


def until(trial, sets, done):
    """Sends sets at about 30 Hz until `done`."""
    for _ in range(900):
        trial.send(next(sets))
        time.sleep(1 / 30)
        if done():
            return
    pytest.fail(f"{trial.statuses}\n{trial.log}")


def settle(trial, sets):
    """The node's side of discovery may lag ours."""
    until(trial, sets, lambda: trial.results and len(trial.results[-1][1].cameras) == len(trial.publishers))
    step(trial, next(sets))


def values(status):
    return {pair.key: pair.value for pair in status.values}
