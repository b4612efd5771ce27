from dataclasses import replace

import cv2
import numpy as np
import pytest

from ir_perception import Config, Frame, Pipeline
from ir_perception.simulation import Fault, Scenario, Simulator
from scenes import ALIGNED, frame_set, place, sky, stamp

SPOT = (70, 40)


@pytest.fixture(scope="module")
def rig():
    with Pipeline(Config.from_dict(ALIGNED), stills=True) as pipeline:
        yield pipeline


def shifted(dx, dy, scale=1.0):
    return {"homography": [scale, 0, dx, 0, scale, dy, 0, 0, 1]}


def test_three_cameras_give_one_target_and_less_noise(rig):
    result = rig.process(frame_set(0, [SPOT]))
    (target,) = result.targets
    assert (target.votes, [view.camera for view in target.views]) == (3, ["a", "b", "c"])
    np.testing.assert_allclose([place(target, camera) for camera in "abc"], [SPOT] * 3, atol=0.5)
    assert result.fused[70:].std() == pytest.approx(5 / 3**0.5, rel=0.05)


def test_a_noisy_camera_gets_little_weight(rig):
    result = rig.process([*frame_set(0, [SPOT], "ab"), Frame("c", stamp(0), sky([SPOT], 9, noise=20))])
    assert rig.detector.pixel.weights["c"] == pytest.approx(1 / 33, abs=0.01)
    assert result.fused[70:].std() < 3.7
    assert len(result.targets) == 1


@pytest.mark.parametrize("camera", "abc")
def test_what_one_camera_alone_sees_is_outvoted_and_counted(rig, camera):
    result = rig.process(frame_set(0, {name: [SPOT, (110, 100)] if name == camera else [SPOT] for name in "abc"}))
    np.testing.assert_allclose([place(target) for target in result.targets], [SPOT], atol=0.5)
    assert result.outvoted == 1


def test_two_insects_do_not_vouch_for_each_other(rig):
    assert rig.process(frame_set(0, {"a": [SPOT], "b": [(82, 45)], "c": []})).targets == []


@pytest.mark.parametrize("cameras", ["a", "c", "bc"])
def test_absent_cameras_abstain(rig, cameras):
    assert [target.votes for target in rig.process(frame_set(0, [SPOT], cameras)).targets] == [len(cameras)]


def test_a_target_hidden_from_one_camera_stands(rig):
    assert [target.votes for target in rig.process(frame_set(0, {"a": [], "b": [SPOT], "c": [SPOT]})).targets] == [2]


@pytest.mark.parametrize("step", [2, 4, 7, 11])
@pytest.mark.parametrize("spread", [1.0, 2.5])
def test_a_target_with_parallax_is_reported_once_at_each_cameras_own_place(rig, step, spread):
    spots = {name: [(60 + k * step, 60)] for k, name in enumerate("abc")}
    (target,) = rig.process(frame_set(0, spots, spread=spread, contrast=300)).targets
    assert target.votes == 3
    if step > spread:
        np.testing.assert_allclose([[place(target, name)] for name in "abc"], list(spots.values()), atol=1)


def test_a_displaced_target_too_faint_for_the_average_is_found_and_followed():
    pipeline, seen = Pipeline(Config.from_dict(ALIGNED)), []
    for index in range(24):
        spots = {name: [(40 + 9 * k + index, 60)] if index > 2 else [] for k, name in enumerate("abc")}
        seen.append([target.votes for target in pipeline.process(frame_set(index, spots, contrast=35)).targets])
    assert seen[8:] == [[3]] * 16


def test_a_target_that_grows_to_100_pixels_stays_one_track():
    simulator = Simulator(Scenario(seed=100, targets=1, approach=4.0))
    pipeline = Pipeline(Config.from_dict(simulator.parameters()))
    for index in range(50, 121):
        frames, truth = simulator.render(index)
        targets = pipeline.process(frames).targets
        assert [target.track for target in targets if target.track] == [1] * (index >= 52)
    assert place(targets[0], "left") == pytest.approx((truth[0]["centroid_x"], truth[0]["centroid_y"]), abs=8)
    assert targets[0].views[0].w > 85


def test_areas_that_only_some_cameras_cover_are_searched():
    pipeline = Pipeline(Config.from_dict({"cameras": ["a", "b"], "b": shifted(60.5, -20)}))
    frames = frame_set(0, {"a": [(20, 100), (100, 50)], "b": [(39.5, 70), (140, 30)]})
    result = pipeline.process([frames[0], replace(frames[1], pixels=frames[1].pixels + 700)])
    views = sorted([(v.camera, round(v.x / 10), round(v.y / 10)) for v in target.views] for target in result.targets)
    assert views == [[("a", 2, 10)], [("a", 10, 5), ("b", 4, 7)], [("b", 14, 3)]]


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_cameras_of_other_sizes_and_depths_fuse(order):
    homography = shifted(0.5, 0.5, 2) if order == "ab" else shifted(-0.25, -0.25, 0.5)
    pipeline = Pipeline(Config.from_dict({"cameras": list(order), order[1]: homography}))
    fine = sky([(140.5, 80.5)], size=(320, 256), spread=2)
    coarse = (sky([SPOT], 1, spread=1, contrast=80, noise=2) - 7900).astype(np.uint8)
    result = pipeline.process([Frame("a", 0, fine), Frame("b", 0, coarse)])
    (target,) = result.targets
    np.testing.assert_allclose([place(target, "a"), place(target, "b")], [(140.5, 80.5), SPOT], atol=0.7)
    for frame in result.frames:
        np.testing.assert_allclose(np.argwhere(result.mask(frame)).mean(0)[::-1], place(target, frame.camera), atol=1)


def test_a_camera_mounted_upside_down_fuses():
    turned = {"homography": [-1, 0, 159, 0, -1, 127, 0, 0, 1]}
    pipeline = Pipeline(Config.from_dict({"cameras": ["a", "b"], "b": turned}))
    (target,) = pipeline.process(frame_set(0, {"a": [SPOT], "b": [(89, 87)]})).targets
    np.testing.assert_allclose(place(target, "b"), (89, 87), atol=0.5)


def test_one_cameras_ignore_mask_holds_for_the_fused_picture(tmp_path):
    cv2.imwrite(str(tmp_path / "roads.png"), np.uint8(np.indices((128, 160))[0] > 80) * 255)
    pipeline = Pipeline(Config.from_dict({**ALIGNED, "a": {"ignore": str(tmp_path / "roads.png")}}))
    assert len(pipeline.process(frame_set(0, [SPOT, (40, 100)])).targets) == 1


def test_cameras_past_the_memory_limit_are_searched_on_their_own(monkeypatch, caplog):
    monkeypatch.setattr("ir_perception.fusion.canvas.MAX_PIXELS", 3 * 160 * 128 - 1)
    result = Pipeline(Config.from_dict(ALIGNED)).process(frame_set(0, [(70, 40)]))
    assert (result.fused, len(result.targets), "past the limit" in caplog.text) == (None, 3, True)


def test_a_still_is_fused_alike_whatever_came_before():
    pipeline, frames = Pipeline(Config.from_dict(ALIGNED), stills=True), frame_set(0, [])
    first = pipeline.process(frames).fused
    for noise in (5.3, 20):
        pipeline.process([*frames[:2], *frame_set(0, [], "c", noise=noise)])
        np.testing.assert_array_equal(pipeline.process(frames).fused, first)


def test_views_that_cannot_share_a_grid_are_searched_on_their_own():
    pipeline = Pipeline(Config.from_dict({"cameras": ["a", "b"], "b": shifted(0, 0, 500)}))
    assert [target.votes for target in pipeline.process(frame_set(0, [SPOT], "ab")).targets] == [1, 1]


@pytest.mark.parametrize("camera", ["left", "right"])
@pytest.mark.parametrize("kind", ["frozen", "blurred", "knocked"])
def test_a_failing_camera_is_noticed_and_costs_no_target(camera, kind):
    simulator = Simulator(Scenario(seed=1, kinds=("point",), faults=(Fault(camera, kind, start=0.1),)))
    pipeline = Pipeline(Config.from_dict(simulator.parameters()))
    for index in range(0, 48, 3):
        frames, truth = simulator.render(index)
        result = pipeline.process(frames)
        wanted = sorted((row["centroid_x"], row["centroid_y"]) for row in truth if row["camera"] == "center")
        seen = [place(each, "center") for each in result.targets if "center" in [view.camera for view in each.views]]
        np.testing.assert_allclose(sorted(seen), wanted, atol=1.5)
    fusion = pipeline.detector.pixel
    assert len(result.targets) == 3
    assert fusion.weights.get(camera, 0) < 0.01
    assert (fusion.agreement.misaligned, fusion.agreement.blurred) == (
        {camera} if kind == "knocked" else set(),
        {camera} if kind == "blurred" else set(),
    )
