"""Writes a simulation as a ROS 2 bag, with its config and its truth."""

import csv
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ir_perception.errors import InputError
from ir_perception.files import replacing
from ir_perception.frames import SECOND, Frame
from ir_perception.geometry import Pose
from ir_perception.parameters import write_parameters
from ir_perception.ros.bag_file import is_marked, new_bag
from ir_perception.ros.stock import STORE, camera_info, mono16, transform
from ir_perception.simulation.simulator import RIG_FRAME, START_NS, WORLD_FRAME, Simulator, Truth

MARK = "simulated_by"
TF_STEPS = 4  # samples of the platform's pose for each set


def record(simulator: Simulator, folder: Path, indices: Iterable[int]) -> None:
    """Writes `bag`, `config.yaml` and `truth.csv`. Earlier ones are replaced only once all three are whole."""
    paths = [folder / name for name in ("bag", "config.yaml", "truth.csv")]
    # A real recording or a user's own config may have the same names.
    if (present := [path for path in paths if path.exists()]) and not is_marked(paths[0], MARK):
        raise InputError(f"{present[0]}: exists, and is not from an earlier simulation; choose another folder")
    with ExitStack() as stack:
        bag, config, table = (stack.enter_context(replacing(path)) for path in paths)
        write_parameters(config, simulator.parameters())
        with new_bag(bag, "bag", STORE, MARK) as put, table.open("w", newline="") as file:
            rows = csv.DictWriter(file, list(Truth.__annotations__))
            rows.writeheader()
            for index in indices:
                frames, truth = simulator.render(index)
                rows.writerows(truth)
                for each in messages(simulator, index, frames):
                    put(*each)


def messages(simulator: Simulator, index: int, frames: list[Frame]) -> Iterable[tuple[str, int, Any]]:
    for step in range(TF_STEPS if simulator.platform.moves else 0):
        time = (index + step / TF_STEPS - 0.5) / simulator.scenario.rate
        stamp = START_NS + round(time * SECOND)
        yield "/tf", stamp, transform(WORLD_FRAME, RIG_FRAME, Pose(simulator.platform.rotation(time)), stamp)
    for frame in frames:
        lens = simulator.sensors[frame.camera].lens
        yield f"/{frame.camera}/camera_info", frame.stamp_ns - 1, camera_info(lens, frame)
        yield f"/{frame.camera}/image_raw", frame.stamp_ns, mono16(frame)
