"""Prints the CPU time and peak memory of the worst frames that the pipeline takes, on one thread."""

import logging
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from ir_perception import Config, Frame, Pipeline
from ir_perception.frames import DEFAULT_PERIOD, MAX_SIDE

SETS = 3  # the first compiles the networks, and is not timed


def sky(rng, shape=(512, 640)):
    return np.uint16(8000 + 5 * rng.standard_normal(shape, np.float32))


def noise(rng):
    return rng.integers(65536, size=(512, 640), dtype=np.uint16)


def points(rng):
    pixels = sky(rng)
    for x, y in rng.integers(2, (637, 509), (1000, 2)):
        pixels[y - 1 : y + 2, x - 1 : x + 2] += 200
    return pixels


def largest(rng):
    return sky(rng, (MAX_SIDE, MAX_SIDE))


def measure(make, cameras, aligned):
    logging.disable(logging.WARNING)
    names, rng, seconds = list("abc"[:cameras]), np.random.default_rng(0), []
    rig = {name: {"homography": np.eye(3).ravel().tolist()} for name in names if aligned}
    with Pipeline(Config.from_dict({"cameras": names, "threads": 1, **rig})) as pipeline:
        for index in range(SETS):
            frames = [Frame(name, index * DEFAULT_PERIOD, make(rng)) for name in names]
            began = time.process_time()
            result = pipeline.process(frames)
            seconds.append(time.process_time() - began)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    return f"{max(seconds[1:]):.2f} s, {memory:.0f} MB, {len(result.targets)} targets, truncated: {result.truncated}"


if __name__ == "__main__":
    for case in ((noise, 3, False), (points, 3, False), (points, 3, True), (largest, 1, False), (largest, 3, True)):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:  # so that the memory is its own
            print(
                case[0].__name__, case[1], "aligned" if case[2] else "independent", pool.submit(measure, *case).result()
            )
