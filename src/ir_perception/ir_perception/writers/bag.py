"""Results as a ROS 2 bag, on the topics that the node would publish."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ir_perception.errors import InputError
from ir_perception.files import replacing
from ir_perception.frames import DEFAULT_PERIOD
from ir_perception.parameters import NODE
from ir_perception.ros.bag_file import is_marked, new_bag
from ir_perception.ros.conversion import Converter
from ir_perception.ros.definitions import typestore
from ir_perception.targets import Result
from ir_perception.writers import Writer

MARK = "detected_by"


@contextmanager
def bag_writer(staged: ExitStack, path: Path) -> Iterator[Writer]:
    """Each message is filed under its set's stamp, so the bag plays in step with the recording."""
    time = shift = 0

    def write(result: Result) -> None:
        nonlocal time, shift
        if result.stamp_ns + shift < max(time, 0):  # a bag is read in the order of its times, which cannot step back
            shift = time + DEFAULT_PERIOD - result.stamp_ns
        time = result.stamp_ns + shift
        put(f"/{NODE}/targets", time, convert.target_array(result))
        put(f"/{NODE}/detections_3d", time, convert.detections_3d(result))
        for frame in result.frames:
            put(f"/{NODE}/{frame.camera}/detections", time, convert.detections_2d(result, frame))

    if path.exists() and not is_marked(path, MARK):
        raise InputError(f"{path}: exists, and is not from an earlier `detect`; choose another --out")
    store = typestore()
    convert = Converter(store.types.__getitem__)
    with new_bag(staged.enter_context(replacing(path)), path.name, store, MARK) as put:
        yield write
