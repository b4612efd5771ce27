"""`ir-perception detect`."""

import logging
import time
from contextlib import ExitStack
from pathlib import Path

import click

from ir_perception.cli import options
from ir_perception.pipeline import Pipeline
from ir_perception.writers import jsonl_writer, mask_writer

log = logging.getLogger(__name__)


@click.command()
@options.inputs
@options.out
@options.config
@options.stills
@click.option("--masks", is_flag=True, help="Also write masks/<camera>/<image or frame>.png.")
@options.video
@click.option("--bag", is_flag=True, help="Also write detections_bag, a ROS 2 bag of the node's topics.")
def detect(
    inputs: tuple[Path, ...], out: Path, config: Path | None, stills: bool, masks: bool, video: bool, bag: bool
) -> None:
    """Finds the targets in a recording.

    INPUT is one bag, or one video, image folder or image per camera.
    """
    recording = options.recording_of(inputs, config, stills)
    sets = sightings = truncated = 0
    tracks: set[int] = set()
    with Pipeline(recording.config, stills) as pipeline, ExitStack() as staged, ExitStack() as stack:
        writers = [stack.enter_context(jsonl_writer(staged, out / "detections.jsonl"))]
        if masks:
            writers.append(mask_writer(staged, out / "masks", inputs))
        if video:
            from ir_perception.writers.video import video_writer

            film = video_writer(staged, out / "detections.mp4", pipeline.rig, inputs, stills)
            writers.append(stack.enter_context(film))
        if bag:
            from ir_perception.writers.bag import bag_writer

            writers.append(stack.enter_context(bag_writer(staged, out / "detections_bag")))
        began = time.perf_counter()
        for result in options.results(recording, pipeline):
            for write in writers:
                write(result)
            sets, sightings, truncated = sets + 1, sightings + len(result.targets), truncated + result.truncated
            tracks.update(target.track for target in result.targets if target.track is not None)
    if truncated:
        log.warning("%d sets reached a limit and may lack targets; raise detection.max_windows.", truncated)
    rate = sets / (time.perf_counter() - began)
    click.echo(f"{sets} sets at {rate:.0f} a second on {pipeline.backend.name}")
    click.echo(f"{sightings} detections, {len(tracks)} tracks, in {out}")
