"""The shipped classifier in the pipeline. The clips are from the train split: this checks wiring, not accuracy."""

from dataclasses import replace
from itertools import islice

import pytest

from ir_perception import Pipeline
from ir_perception.sources import open_recording


@pytest.mark.parametrize("raw", [False, True], ids=["video", "counts"])
@pytest.mark.parametrize("clip", ["AIRPLANE_036", "BIRD_058", "DRONE_086", "HELICOPTER_024"])
def test_a_real_track_gets_its_class(data, clip, raw):
    recording = open_recording([data / "halmstad" / "clips" / f"IR_{clip}.mp4"])
    with Pipeline(recording.config) as pipeline:
        for (frame,) in islice(recording.sets(), 75):
            counts = replace(frame, pixels=frame.pixels[..., 0].astype("uint16") * 5 + 7000)
            result = pipeline.process([counts if raw else frame])
    assert result.targets[0].label == clip.split("_")[0].lower()
