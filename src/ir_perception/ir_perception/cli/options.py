"""What the commands that read a recording share."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

import click
from tqdm import tqdm

from ir_perception.config import Config
from ir_perception.pipeline import Pipeline
from ir_perception.sources import Recording, open_recording
from ir_perception.targets import Result

inputs = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=click.Path(path_type=Path))
out = click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The output folder.")
config = click.option("--config", type=click.Path(path_type=Path), help="A ROS 2 parameter file, as the node takes.")
stills = click.option("--stills", is_flag=True, help="The images are unrelated: nothing carries over between them.")
video = click.option("--video", is_flag=True, help="Also write detections.mp4, with the targets marked.")


def recording_of(paths: tuple[Path, ...], config_file: Path | None, unrelated: bool) -> Recording:
    # Drawing and scoring prepare the frames again, and would repeat what these say.
    for module in ("camera", "fusion.group", "fusion.pixel"):
        logging.getLogger(f"ir_perception.{module}").addFilter(_once())
    return open_recording(paths, Config.load(config_file) if config_file else None, unrelated)


def results(recording: Recording, pipeline: Pipeline) -> Iterator[Result]:
    """Every set's result, with a progress bar on a terminal."""
    for frames in tqdm(recording.sets(pipeline.rig), total=recording.length or None, unit="set", disable=None):
        yield pipeline.process(frames)


def _once() -> Callable[[logging.LogRecord], bool]:
    def is_new(record: logging.LogRecord) -> bool:
        new = record.getMessage() not in said
        said.add(record.getMessage())
        return new

    said: set[str] = set()
    return is_new
