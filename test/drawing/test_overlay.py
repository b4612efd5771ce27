import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ir_perception import Config, Frame, Result, Target, View
from ir_perception.drawing import Overlay, cards, pen
from ir_perception.drawing.contrast import Contrast, to_grey
from ir_perception.drawing.insets import inset
from ir_perception.drawing.jpeg import JpegStream
from ir_perception.drawing.overlay import BAR, HEIGHT, MAIN
from ir_perception.drawing.trails import Trails
from ir_perception.geometry import Rig
from ir_perception.simulation import Scenario, Simulator
from scenes import ALIGNED, frame_set, sky, stamp

SHIFTED = {**ALIGNED, "b": {"homography": [1, 0, 20, 0, 1, 0, 0, 0, 1]}}  # b's pixel 50 is a's 70


def target(track=1, cameras="abc", x=70.0, y=40.0, size=3, **more):
    return Target(track, 0.9, len(cameras), "drone", 0.8, tuple(View(c, x, y, size, size) for c in cameras), **more)


def result(index, targets, frames=None):
    return Result(index, stamp(index), tuple(frame_set(index, [(70, 40)]) if frames is None else frames), targets, [])


def overlay_of(parameters):
    return Overlay(Rig(Config.from_dict(parameters)))


def coloured(picture, track=1):
    return (picture == pen.TRACK_COLOURS[track - 1]).all(2)


def test_marker_label_and_trail_leave_the_target_uncovered():
    overlay = overlay_of(ALIGNED)
    for index in range(20):  # its trail passes through where it ends
        overlay.trails.add(result(index, [target(x=50.0 + 4 * min(index, 24 - index))], ()))
    drawn, plain = overlay.draw(result(19, [target()])), overlay_of(ALIGNED).draw(result(19, []))
    x, y = round(70.5 * 5.97), BAR + round(40.5 * 5.97)
    box = np.s_[y - 12 : y + 13, x - 12 : x + 13]
    assert np.array_equal(drawn[box], plain[box])
    assert drawn[y, x, 0] > 200
    for column in (x - 100, x + 100):
        assert coloured(drawn)[y - 2 : y + 3, column].any()
    assert coloured(drawn)[y - 30 : y + 30, x - 30 : x + 30].sum() > 50


def test_the_fused_tile_marks_a_target_that_the_first_camera_did_not_vote_for():
    frames = frame_set(0, {"a": [], "b": [(50, 40)], "c": [(70, 40)]})
    main = overlay_of(SHIFTED).draw(result(0, [target(None, "b", x=50.0)], frames))[BAR : BAR + HEIGHT - 40, :MAIN]
    rows, columns = (main == pen.FAINT).all(2)[100:450].nonzero()
    inner = main[100 + rows.min() : 100 + rows.max(), columns.min() : columns.max()][8:-8, 8:-8, 0]
    assert inner.max() > 220
    assert np.argwhere(inner > 200).mean(0) == pytest.approx(np.array(inner.shape) / 2, abs=3)


@pytest.mark.parametrize("count", [1, 4, 5, 13, 14, 48])
def test_each_target_has_a_card_with_an_inset(count):
    strip = overlay_of(ALIGNED).draw(result(0, [target(n + 1) for n in range(count)]))[-cards.HEIGHT :]
    frames = np.any([coloured(strip, track) for track in range(1, 9)], 0)
    squares = cv2.connectedComponentsWithStats(frames.view(np.uint8))[2][1:]
    assert sum(w == h > 40 for _, _, w, h, _ in squares) == count * (4 if count <= 4 else 1)


def test_an_inset_shows_a_faint_target_beside_the_sun_and_no_target_in_noise():
    pixels = sky([(70, 40)], contrast=60)
    pixels[100:, :] = 60000
    shown, empty = inset(pixels, 70, 40, 18, 5, 72)[..., 0], inset(pixels, 30, 40, 18, 5, 72)[..., 0]
    assert shown[36:40, 36:40].mean() > np.median(shown) + 140
    assert empty.max() < np.median(empty) + 70


def test_contrast_is_steady_under_wild_pixels_and_recovers_from_a_jump():
    contrast, scene = Contrast(), np.linspace(0, 400, 160).astype(np.uint16)

    def shown(index, level=8000, wild=False):
        pixels = sky(seed=index, level=level) + scene
        pixels[:4, :20] = 65535 if wild else pixels[:4, :20]
        return to_grey(pixels, *contrast.follow(pixels, 5, stamp(index)))[10:]

    first = shown(0)
    assert np.ptp(first) > 150
    assert shown(1, wild=True).mean() == pytest.approx(first.mean(), abs=1)
    assert shown(2, 8040).mean() > first.mean() + 12  # it glides
    assert shown(3, 12000).mean() == pytest.approx(first.mean(), abs=3)


def test_an_empty_sky_is_not_stretched_into_snow():
    assert to_grey(sky(), *Contrast().follow(sky(), 5, 0)).std() < 6


def test_trails_end_with_their_track_or_when_time_steps_back():
    trails, one = Trails(), target()
    for index in range(200):
        trails.add(result(index, [one], ()))
    assert len(trails.in_camera(one, "a", stamp(199))) == 91
    trails.add(result(0, [one], ()))
    assert len(trails.in_camera(one, "a", stamp(199))) == 1
    trails.add(result(1, [], ()))
    assert len(trails.in_camera(one, "a", stamp(199))) == 0


def test_a_wide_rig_is_shown_from_above():
    simulator = Simulator(Scenario(rig="wide", width=160, height=128))
    located = target(cameras=["left", "right"], position=(100.0, 40.0, 20.0))
    drawn = overlay_of(simulator.parameters()).draw(result(0, [located], simulator.render(0)[0]))
    rows, columns = coloured(drawn)[BAR + 512 : BAR + HEIGHT, MAIN:].nonzero()
    assert np.median(columns) < 130  # to the left
    assert 60 < np.median(rows) < 120


@settings(max_examples=25)
@given(
    st.integers(1, 6),
    st.tuples(st.integers(2, 90), st.integers(2, 90)),
    st.sampled_from([(np.uint8, ()), (np.uint16, ()), (np.float32, ()), (np.uint8, (3,))]),
    st.lists(st.tuples(st.floats(-500, 500), st.floats(-500, 500), st.integers(1, 400)), max_size=60),
)
def test_any_rig_and_any_targets_give_a_picture_of_one_size(cameras, shape, kind, boxes):
    names = "abcdef"[:cameras]
    pixels = np.random.default_rng(0).integers(0, 200, shape + kind[1]).astype(kind[0])
    frames = [Frame(name, stamp(0), pixels) for name in names[:4]]
    targets = [target(n or None, names, x, y, size) for n, (x, y, size) in enumerate(boxes)]
    overlay, before = overlay_of({"cameras": list(names)}), pixels.copy()
    overlay.trails.add(whole := replace(result(0, targets[::2], frames), coasting=targets[1::2]))
    assert overlay.draw(whole).shape == (*overlay.size[::-1], 3)
    assert np.array_equal(pixels, before)


@pytest.mark.parametrize(("noise", "least"), [(0, 4.5), (40, 1.5)])
def test_no_second_of_the_compressed_overlay_exceeds_its_bitrate(noise, least):
    simulator = Simulator(Scenario())
    picture = overlay_of(simulator.parameters()).draw(result(0, [target(1, ["left"])], simulator.render(0)[0]))
    picture = (picture + np.random.default_rng(0).normal(0, noise, (*picture.shape[:2], 1))).clip(0, 255)
    stream, picture, sent = JpegStream(2e6, 10), picture.astype(np.uint8), {}
    for now in np.arange(50) / 10:
        if stream.ready(now) and (data := stream.encode(picture, now)) is not None:
            sent[now] = data
    assert max(sum(8 * data.size for time, data in sent.items() if 0 <= time - each < 0.99) for each in sent) <= 2e6
    assert sum(time >= 3 for time in sent) >= 2 * least
    assert cv2.imdecode(sent[max(sent)], cv2.IMREAD_COLOR).shape[1] >= (500 if noise else 1280)


def test_detect_writes_a_video_at_the_recordings_rate_without_matplotlib(tmp_path):
    video = cv2.VideoWriter(str(source := tmp_path / "boson.avi"), int.from_bytes(b"FFV1", "little"), 9, (160, 128), 0)
    for index in range(12):
        video.write(sky([(30 + 2 * index, 40)], index, contrast=120, noise=2, level=60).astype(np.uint8))
    video.release()
    command = [sys.executable, "-X", "importtime", "-m", "ir_perception.cli", "detect", "--video", "--out", tmp_path]
    done = subprocess.run([*command, source], capture_output=True, text=True, check=True)
    assert "matplotlib" not in done.stderr
    written = cv2.VideoCapture(str(tmp_path / "detections.mp4"))
    pictures = [written.read()[1] for _ in range(12)]
    assert written.get(cv2.CAP_PROP_FPS) == pytest.approx(9)
    assert not written.read()[0]
    assert (np.abs(pictures[-1].astype(int) - pen.TRACK_COLOURS[0]).max(2) < 40).sum() > 500
    again = subprocess.run([*command, tmp_path / "detections.mp4"], capture_output=True, text=True)
    assert again.returncode == 2
    assert "would overwrite this input" in again.stderr
