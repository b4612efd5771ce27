"""What users stored with a release must still open."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from ir_perception import Config, Frame, Result, Target, View
from ir_perception.bundle import Manifest
from ir_perception.parameters import flatten, read_parameters
from ir_perception.reference import entries
from ir_perception.schema import parse

HERE = Path(__file__).parent


@pytest.fixture(params=["0.1.0"])
def release(request):
    return HERE / request.param


def plain(value):
    return json.loads(json.dumps(value))


def test_a_config_keeps_every_value(release):
    stored = read_parameters(release / "rig.yaml")
    now = {key: value for key, _, value in entries(Config.load(release / "rig.yaml"))}
    assert plain({key: now[key] for key in stored}) == stored


def test_a_manifest_keeps_every_value(release):
    stored = json.loads((release / "manifest.json").read_bytes())
    now = flatten(plain(asdict(parse(Manifest, stored, release))), release)
    assert {key: now[key] for key in flatten(stored, release)} == flatten(stored, release)


def test_a_line_of_detections_keeps_its_fields(release):
    stored = json.loads((release / "detections.jsonl").read_bytes())
    target = Target(3, 0.97, 1, "drone", 0.91, (View("left", 311.4, 97.2, 5, 3),), (0.0, 0.0, 1.0), 0.0, 0.0)
    now = plain(Result(41, 1366666653, (Frame("left", 0, np.eye(2)),), [target], []).to_dict())
    now["targets"] = [{key: now["targets"][0][key] for key in stored["targets"][0]}]
    assert {key: now[key] for key in stored} == stored


@pytest.mark.parametrize("name", ["Target", "TargetArray", "View"])
def test_messages_keep_their_layout_since_a_bag_stores_no_field_names(release, name):
    def fields(folder):
        return [
            word for line in (folder / f"{name}.msg").read_text().splitlines() for word in line.split("#")[0].split()
        ]

    assert fields(HERE.parents[1] / "src/ir_msgs/msg") == fields(release)
