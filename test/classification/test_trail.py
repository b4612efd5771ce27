import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ir_perception.blobs import Blob
from ir_perception.classification import Belief, Evidence
from ir_perception.classification.glints import measure
from ir_perception.classification.spec import GLINT_FEATURES, MASK_FEATURES, ClassifierSpec
from ir_perception.classification.trail import FLOORS, Trail, glint_of, outline
from ir_perception.schema import parse

ROWS, COLUMNS = np.mgrid[:64, :128]
CROP = np.zeros((32, 32), np.float32)


def spot(x, y, glow=100.0, wide=1.0, tall=1.0):
    """A picture of a blurred point, and its blob."""
    light = np.exp(-0.5 * (((COLUMNS - x) / wide) ** 2 + ((ROWS - y) / tall) ** 2))
    rows, columns = np.nonzero(light > 0.4)
    mask = (light > 0.4)[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    return 50 + glow * light, Blob(columns.mean(), rows.mean(), columns.min(), rows.min(), mask, 1)


def flown(flight, rate=30, shift=(0, 0)):
    trail = Trail(GLINT_FEATURES)
    for time in np.arange(2 * rate) / rate:
        shown = spot(*flight(time))
        trail.extend(time, shown[1], shift, glint_of(shown[1], shown, time) if trail.wants_glint(time) else None)
    found = trail.features(time, CROP, 16)
    return None if found is None else dict(zip(GLINT_FEATURES, np.exp(found), strict=True))


def of_masks(place, shift=(0, 0), rate=30, side=4):
    trail = Trail(MASK_FEATURES)
    for time in np.arange(2 * rate) / rate:
        trail.extend(time, Blob(*place(time), 0, 0, np.ones((side, side), bool), 1), shift)
        found = trail.features(time, CROP, 16)
    return None if found is None else np.exp(found) - FLOORS


@given(st.floats(20, 21), st.floats(30, 31), st.sampled_from([(1, 0), (40, 7000), (-0.01, 3)]))
def test_a_glint_is_placed_to_a_tenth_of_a_pixel_at_any_gain_offset_and_sign(x, y, scale):
    pixels, blob = spot(x, y)
    plain, scaled = measure(pixels, blob, 0), measure(pixels * scale[0] + scale[1], blob, 0)
    assert abs(scaled.place - complex(x, y)) < 0.1
    assert scaled.light - np.log(abs(scale[0])) == pytest.approx(plain.light, abs=1e-3)


@pytest.mark.parametrize("pixels", [np.zeros((64, 128)), np.full((64, 128), np.nan), np.zeros((5, 5))])
def test_a_picture_that_shows_nothing_gives_no_glint(pixels):
    assert measure(pixels, spot(20, 30)[1], 0) is None


def test_a_glint_is_measured_at_the_pictures_corner():
    assert abs(measure(*spot(0, 0), 0).place) < 1


def test_a_glint_from_the_fused_picture_is_placed_in_the_camera():
    shown = spot(20.3, 30.2)
    own = shown[1]
    moved = Blob(own.x + 100, own.y + 7, 0, 0, own.mask, 1)
    assert glint_of(moved, shown, 0).place == pytest.approx(120.3 + 37.2j, abs=0.1)
    assert glint_of(Blob(5, 6, 0, 0, own.mask.copy(), 1), shown, 0).place == 5 + 6j


@pytest.mark.parametrize("rate", [9, 30, 60])
def test_wing_beats_show_at_any_frame_rate(rate):
    def beat(time):
        return np.sin(2 * np.pi * 3.5 * time)

    rigid = flown(lambda t: (20 + 30 * t, 30), rate)
    flapping = flown(lambda t: (20 + 30 * t, 30, 100 + 40 * beat(t), 1, 1 + 0.3 * beat(t)), rate)
    assert flapping["glow_beat"] > 5 * rigid["glow_beat"]
    assert flapping["shape_beat"] > 3 * rigid["shape_beat"]
    assert rigid["pace"] == pytest.approx(30 / 5.5**0.5, rel=0.1)


def test_turning_is_told_from_stopping():
    straight = flown(lambda t: (20 + 20 * t, 30))
    circling = flown(lambda t: (60 + 20 * np.cos(t), 30 + 20 * np.sin(t)))
    braking = flown(lambda t: (20 + 40 * t - 10 * t * t, 30))
    assert circling["turning"] == pytest.approx(1, abs=0.15)  # radians a second
    assert max(straight["turning"], straight["surging"], circling["surging"], braking["winding"]) < 0.05
    assert braking["surging"] > 0.8


def test_a_panning_camera_is_not_the_targets_motion():
    assert of_masks(lambda t: (60 * t, -30 * t), shift=(2, -1))[0] == pytest.approx(0, abs=1e-6)
    assert flown(lambda t: (20 + 30 * t, 30), shift=(1, 0))["pace"] == pytest.approx(FLOORS[0], abs=0.01)


def test_positions_that_cannot_be_compared_say_nothing():
    assert of_masks(lambda t: (60 * t, 0), shift=None) is None
    assert flown(lambda t: (20 + 30 * t, 30), shift=None) is None


@pytest.mark.parametrize("rate, zoom", [(9, 1), (30, 1), (60, 3)])
def test_speed_is_in_target_lengths_at_any_rate(rate, zoom):
    found = of_masks(lambda t: (24 * zoom * t, 32 * zoom * t), rate=rate, side=4 * zoom)
    assert found[:3] == pytest.approx([10, 0, 0], abs=1e-6)


def test_the_outline_follows_the_wings():
    level = CROP.copy()
    level[15:17, 10:22] = 1
    assert outline(level, 16)[0] > 0.9 > -0.9 > outline(level.T, 16)[0]


def test_a_manifest_that_names_no_features_judges_a_track_as_its_release_did():
    stored = json.loads((Path(__file__).parents[1] / "formats/0.1.0/manifest.json").read_bytes())
    belief, verdicts = Belief(parse(ClassifierSpec, stored["classifier"], "manifest.json")), []
    for time in np.arange(120) / 30:
        pixels, blob = spot(20 + 5 * time**2, 30 + 3 * np.sin(time), tall=1 + 0.3 * np.sin(9 * time))
        belief.observe(blob, time, (0, 0), (pixels, blob))
        if belief.due(time):
            crop = (pixels[blob.top - 15 :, blob.left - 15 :][:32, :32] - 50) / 100
            belief.add(Evidence(np.array([0.3, 0, 0.2, 0.1, -5]), 9, crop, 16), time)
            verdicts.append(belief.verdict())
    assert verdicts[9::6] == [("bird", pytest.approx(score, abs=1e-5)) for score in (0.44659, 0.72361, 0.83627)]
