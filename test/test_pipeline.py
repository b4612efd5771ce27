import json
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from ir_perception import Config, Frame, InputError, Pipeline
from ir_perception.camera import Camera
from ir_perception.config import CameraConfig
from scenes import frame_set, place, sky, stamp

SPOT = (70, 40)


@pytest.fixture(scope="module")
def stills():
    with Pipeline(stills=True) as pipeline:
        yield pipeline


def found(pipeline, pixels, camera="a"):
    return [place(target) for target in pipeline.process([Frame(camera, 0, pixels)]).targets]


def one_camera(**settings):
    return Pipeline(Config.from_dict({"cameras": ["a"], "a": settings}))


def test_the_core_imports_neither_ros_nor_torch():
    code = (
        "import sys, numpy; from ir_perception import Frame, Pipeline;"
        "Pipeline().process([Frame('a', 0, numpy.eye(64))]);"
        "print([name for name in ('rclpy', 'torch', 'ir_training') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize(
    "convert",
    [
        lambda p: p,
        lambda p: (p - 7960).astype(np.uint8),
        lambda p: cv2.cvtColor((p - 7960).astype(np.uint8), cv2.COLOR_GRAY2BGR),
        lambda p: p.astype(np.float32) * 0.04,
        lambda p: p / 65535,
        lambda p: p.astype(np.int32) - 9000,
        lambda p: p.astype(">u2"),
        lambda p: np.asfortranarray(p)[..., None],
    ],
)
def test_depth_gain_and_layout_do_not_matter(stills, convert):
    np.testing.assert_allclose(found(stills, convert(sky([SPOT], contrast=150))), [SPOT], atol=0.6)


def test_a_faint_target_in_a_narrow_16_bit_range_is_found(stills):
    np.testing.assert_allclose(found(stills, sky([SPOT], contrast=45)), [SPOT], atol=1)


@pytest.mark.parametrize("size", [(80, 60), (160, 120), (336, 256), (382, 288)])
def test_a_target_near_the_far_corner_of_any_size(stills, size):
    spot = (size[0] - 3, size[1] - 3)
    np.testing.assert_allclose(found(stills, sky([spot], size=size)), [spot], atol=1)


@pytest.mark.parametrize("pixels", [np.zeros((64, 64), np.uint8), np.eye(2), np.full((64, 64), np.nan), sky()])
def test_nothing_is_found_in_nothing(stills, pixels):
    assert found(stills, pixels) == []


def test_values_that_are_not_numbers_cost_no_target(stills):
    pixels = sky([SPOT]).astype(np.float32)
    pixels[10, 10], pixels[90, 20], pixels[5, 100], pixels[100:, 120:] = np.nan, np.inf, -3e38, np.nan
    np.testing.assert_allclose(found(stills, pixels), [SPOT], atol=0.6)


@pytest.mark.parametrize("wild", [65535, -9999, 1e12])
def test_one_wild_pixel_among_temperatures_costs_no_target(stills, wild):
    pixels = np.float32(sky([SPOT]) / 100)
    pixels[100, 100] = wild
    assert pytest.approx(SPOT, abs=0.6) in found(stills, pixels)


def test_half_a_frame_at_zero_and_half_at_full_scale_is_no_error(stills):
    assert found(stills, np.repeat(np.uint16([[0, 65535]] * 128), 80, axis=1)) == []


@pytest.mark.parametrize(
    ("size", "hint"), [((640, 513), 1), ((640, 514), 1), ((160, 122), 1), ((80, 64), 0), ((640, 64), 0)]
)
def test_telemetry_rows_get_a_hint(caplog, size, hint):
    camera = Camera("a", CameraConfig())
    for index in range(2):
        camera.prepare(Frame("a", index, sky(size=size)))
    assert caplog.text.count("telemetry") == hint


def test_black_hot_palette_crop_and_ignore_are_each_undone(tmp_path):
    pixels = sky([SPOT])
    np.testing.assert_allclose(found(one_camera(polarity="black_hot"), 16383 - pixels), [SPOT], atol=0.6)
    jet = cv2.applyColorMap((pixels - 7970).astype(np.uint8), cv2.COLORMAP_JET)
    np.testing.assert_allclose(found(one_camera(palette="jet"), jet), [SPOT], atol=0.6)
    telemetry = np.vstack([np.random.default_rng(0).integers(65536, size=(2, 160), dtype=np.uint16), pixels])
    np.testing.assert_allclose(found(one_camera(crop=[2, 0, 0, 0]), telemetry), [(70, 42)], atol=0.6)
    mask = np.zeros(pixels.shape, np.uint8)
    mask[80:] = 1
    cv2.imwrite(str(tmp_path / "roads.png"), mask)
    pipeline = one_camera(ignore=str(tmp_path / "roads.png"))
    np.testing.assert_allclose(found(pipeline, sky([SPOT, (40, 100)])), [SPOT], atol=0.6)
    with pytest.raises(InputError, match=r"roads\.png: the mask is 160x128, but a's frames are 80x60"):
        found(pipeline, sky(size=(80, 60)))


def test_cameras_with_no_geometry_are_reported_independently(caplog):
    pipeline = Pipeline(Config.from_dict({"cameras": ["a", "b"]}))
    for index in range(3):
        result = pipeline.process(frame_set(index, {"a": [SPOT], "b": [(20, 90)]}))
    assert sorted((target.views[0].camera, target.votes) for target in result.targets) == [("a", 1), ("b", 1)]
    assert result.fused is None
    assert caplog.text.count("ir-perception calibrate") == 1


def test_a_line_holds_the_documented_fields():
    result = one_camera(hfov_deg=40).process([Frame("a", 5, sky([(79.5, 63.5)]))])
    line = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (line["index"], line["stamp_ns"], line["cameras"], line["coasting"]) == (0, 5, ["a"], [])
    (target,) = line["targets"]
    assert (target["track"], target["votes"], target["position"], target["velocity"]) == (None, 1, None, None)
    assert set(target["views"][0]) == {"camera", "x", "y", "w", "h"}
    assert np.linalg.norm(target["bearing"]) == pytest.approx(1)
    assert (target["azimuth"], target["elevation"]) == pytest.approx((0, 0), abs=0.003)


def test_stuck_pixels_get_no_track_but_a_hovering_target_stays():
    pipeline = one_camera()
    for index in range(20):
        pixels = sky([SPOT], index)
        pixels[100, 100], pixels[50, 130], pixels[0, 0] = 16383, 0, 9000
        pixels[20:22, 20:22], pixels[110, 30:32] = 16383, 0
        result = pipeline.process([Frame("a", stamp(index), pixels)])
        assert [t.track for t in result.targets + result.coasting if t.track] == ([1] if index >= 2 else [])
    np.testing.assert_allclose([place(target) for target in result.targets], [SPOT], atol=0.6)
    assert pipeline.cameras["a"].defects.count == 9


def test_a_pixel_that_was_stuck_is_painted_over_at_once_when_it_sticks_again():
    camera = Camera("a", CameraConfig())
    for index, stuck in enumerate([True] * 3 + [False] * 20 + [True]):
        pixels = sky([], index)
        pixels[100, 100] = 16383 if stuck else 7990 + index
        shot = camera.prepare(Frame("a", stamp(index), pixels))
        assert index < 2 or int(shot.pixels[100, 100]) == (pytest.approx(8000, abs=20) if stuck else 7990 + index)


@pytest.mark.parametrize("spread", [0.6, 1.2])
def test_a_hovering_target_that_saturates_its_pixels_is_no_defect(spread):
    camera = Camera("a", CameraConfig())
    for index in range(5):
        pixels = sky([(70.5, 40.5), (30, 90)], index, contrast=2000, spread=spread).clip(0, 8800)
        camera.prepare(Frame("a", stamp(index), pixels))
    assert camera.defects.count == 0


def test_a_frozen_camera_is_no_evidence_but_a_still_picture_is_searched():
    pipeline, pixels = one_camera(), np.empty((128, 160), np.uint16)  # one buffer, as some drivers use
    states = []
    for index in range(100):
        if not 30 <= index < 75:
            pixels[:] = sky([(20 + index, 40)], index, level=8000 + 150 * (index > 30))
        result = pipeline.process([Frame("a", stamp(index), pixels)])
        states.append(([t.track for t in result.targets], [t.track for t in result.coasting]))
    assert (states[29], states[45]) == (([1], []), ([], [1]))
    assert all(len(targets) == 1 for targets, _ in states[75:])
    pipeline.reset()
    assert all(pipeline.process([Frame("a", stamp(index), pixels)]).targets for index in range(20))


def test_300_frames_of_empty_sky_confirm_no_track():
    pipeline = one_camera()
    results = [pipeline.process(frame_set(index, [], "a")) for index in range(300)]
    assert [target for result in results for target in result.targets if target.track] == []


def test_a_jet_palette_that_was_not_named_gets_a_warning(stills, caplog):
    found(stills, cv2.applyColorMap((sky([SPOT]) - 7970).astype(np.uint8), cv2.COLORMAP_JET), "jet")
    assert "brightness may not be heat" in caplog.text


def test_a_cold_target_is_found(stills):
    np.testing.assert_allclose(found(stills, 16383 - sky([SPOT])), [SPOT], atol=0.6)


def test_reaching_the_window_limit_is_reported(stills):
    pixels = sky([(x, y) for x in range(20, 320, 40) for y in range(20, 256, 40)], size=(320, 256))
    result = stills.process([Frame("a", 0, pixels)])
    assert (len(result.targets), result.truncated) == (48, False)
    limited = Pipeline(Config.from_dict({"detection": {"max_windows": 4}})).process([Frame("a", 0, pixels)])
    assert limited.truncated
    assert limited.targets


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ([], "at least one frame"),
        (frame_set(0, [], "a") * 2, "at most one from each"),
        (frame_set(0, [], "z"), "'z' is not among"),
        ([replace(frame_set(0, [], "a")[0], pixels=np.zeros(9))], "must be an array"),
        ([replace(frame_set(0, [], "a")[0], pixels=np.zeros((2, 5000)))], "2 to 4096"),
    ],
)
def test_a_wrong_set_is_refused(frames, message):
    with pytest.raises(InputError, match=message):
        one_camera().process(frames)
