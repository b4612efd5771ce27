"""The figures of docs/tracking.md: single frames against tracks, on the Halmstad clips.

usage: halmstad.py FOLDER [--split test|train] [--clips EVERY] [--frames N]
"""

import argparse
import logging
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path

from ir_perception import Config, Frame, Pipeline
from ir_perception.frames import DEFAULT_PERIOD
from ir_training.halmstad import clips


def tally(count, targets, boxes):
    """A labelled target is found if a centroid is inside its box. A centroid inside no box is a stray."""
    places = [(target.views[0].x, target.views[0].y) for target in targets]
    count.update(
        frames=1,
        labelled=len(boxes),
        found=sum(any(box.holds(*place) for place in places) for box in boxes),
        strays=sum(not any(box.holds(*place) for box in boxes) for place in places),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--clips", type=int, default=1)
    parser.add_argument("--frames", type=int)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    config = Config(threads=1)
    single, tracking, counts = Pipeline(config, stills=True), Pipeline(config), defaultdict(Counter)
    for clip in clips(options.folder, options.split)[:: options.clips]:
        tracking.reset()
        for number, pixels, boxes in islice(clip.frames(), options.frames):
            frames = [Frame("camera", number * DEFAULT_PERIOD, pixels)]
            targets = tracking.process(frames).targets
            tally(counts["single frames"], single.process(frames).targets, boxes)
            tally(counts["all reported, with tracking"], targets, boxes)
            tally(counts["confirmed tracks"], [target for target in targets if target.track], boxes)
    for name, count in counts.items():
        pd, strays = 100 * count["found"] / count["labelled"], count["strays"] / count["frames"]
        print(f"| {name} | {pd:.1f}% of {count['labelled']} | {strays:.3f} |")


if __name__ == "__main__":
    main()
