"""The shipped classifier in the pipeline. The clips are from the train split: this checks wiring, not accuracy."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from ir_perception import Config, Pipeline
from ir_perception.sources import open_recording
from ir_training.classification.copies import Change


@pytest.mark.parametrize("raw", [False, True], ids=["video", "counts"])
@pytest.mark.parametrize("clip", ["AIRPLANE_036", "BIRD_058", "DRONE_086", "HELICOPTER_024"])
def test_a_real_track_gets_its_class(data, clip, raw):
    recording = open_recording([data / "halmstad" / "clips" / f"IR_{clip}.mp4"])
    with Pipeline(recording.config) as pipeline:
        for (frame,) in islice(recording.sets(), 75):
            counts = replace(frame, pixels=frame.pixels[..., 0].astype("uint16") * 5 + 7000)
            result = pipeline.process([counts if raw else frame])
    assert result.targets[0].label == clip.split("_")[0].lower()


def test_most_drones_shrunken_to_points_are_still_drones(data):
    labels = []
    with Pipeline(Config(cameras=("camera",), threads=1)) as pipeline:
        for number in range(57, 137, 10):
            recording = open_recording([data / "halmstad" / "clips" / f"IR_DRONE_{number:03}.mp4"], pipeline.config)
            change = Change("far", np.random.default_rng(number), length=8)
            for (frame,) in islice(recording.sets(), 100):
                result = pipeline.process([replace(frame, pixels=change(frame.pixels))])
            labels += [target.label for target in result.targets[:1]]
    assert labels.count("drone") >= 5
