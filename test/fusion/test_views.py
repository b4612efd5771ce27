"""The pairing of wide cameras, given drawn pictures and the blobs that a segmenter would find in them."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ir_perception import Config, Pipeline
from ir_perception.blobs import Blob, Segmentation
from ir_perception.fusion.views import MAX_PAIRED, ViewFusion
from ir_perception.geometry import Lens, Pose, Rig
from ir_perception.geometry.pose import rotation_matrix
from ir_perception.simulation import Fault, Scenario, Simulator
from ir_perception.simulation.sprites import draw, sprite

LENS = Lens(640, 512, 1000, 1000, 319.5, 255.5)
NOISE = np.random.default_rng(0).standard_normal((3, 512, 640), np.float32)
POINT = np.array([2.0, -5, 150])


class Stage:
    """Cameras along the x axis of an optical frame."""

    def __init__(self, places=(-10, 0, 10), yaws=(0, 0, 0), **parameters):
        self.poses = {
            n: Pose(rotation_matrix([0, y, 0]), np.array([x, 0.0, 0]))
            for n, x, y in zip("abc", places, yaws, strict=False)
        }
        for name, pose in self.poses.items():
            placed = {"position": pose.translation.tolist(), "orientation": list(pose.quaternion)}
            parameters.setdefault(name, placed | {"hfov_deg": math.degrees(2 * math.atan(0.32))})
        rig = Rig(Config.from_dict({"cameras": list(self.poses), "fusion.mode": "views", **parameters}))
        for name in self.poses:
            rig.observe(name, 640, 512)
        self.fusion, self.index = ViewFusion(rig, rig.config.fusion), 0

    def spots(self, *points, cameras="abc"):
        """Where each camera sees the points."""
        seen = {n: LENS.project((np.array(points) - p.translation) @ p.rotation) for n, p in self.poses.items()}
        return {name: [tuple(xy) for xy in each[LENS.contains(each)] if name in cameras] for name, each in seen.items()}

    def fuse(self, spots, faint="", unreported="", noise=(), ignore=(), lags=(), contrast=150):
        inputs = {}
        for name, own in spots.items():
            pixels, blobs = 1000 + dict(noise).get(name, 5) * NOISE["abc".index(name)], []
            for x, y in own:
                draw(pixels, sprite("point", 3.0), x, y, contrast)
                if all(math.hypot(x - other.x, y - other.y) > 4 for other in blobs):  # or else they merge
                    mask = np.ones((5, 5), bool)
                    blobs.append(
                        Blob(round(x), round(y), round(x) - 2, round(y) - 2, mask, 0.3 if name in faint else 0.8)
                    )
            found = Segmentation([], blobs) if name in faint else Segmentation([] if name in unreported else blobs)
            inputs[name] = (pixels, found, dict(ignore).get(name))
        self.index += 1
        return self.fusion.fuse(inputs, {n: round((self.index / 30 + dict(lags).get(n, 0)) * 1e9) for n in spots})


@settings(max_examples=20)
@given(st.floats(-10, 10), st.floats(-15, 15), st.floats(70, 250), st.sampled_from([150, -150]))
def test_a_target_is_placed_to_a_fraction_of_a_pixel(x, y, z, contrast):
    stage = Stage()
    (found,), outvoted = stage.fuse(stage.spots((x, y, z)), contrast=contrast)
    assert (set(found.views), found.faint, outvoted) == (set("abc"), False, 0)
    assert np.linalg.norm(found.position - (x, y, z)) < 0.2 * z * z / 20_000  # 0.2 px of parallax


def test_the_covariance_grows_with_pose_error_until_there_is_no_position():
    found = []
    for error in (0, 0.2, 2):
        stage = Stage((0, 10), geometry={"orientation_error_deg": error})
        found += stage.fuse(stage.spots(POINT))[0]
    assert 50 * found[0].covariance[2, 2] < found[1].covariance[2, 2]
    assert (found[2].position, len(found[2].views)) == (None, 2)


@pytest.mark.parametrize("places", [(-10, 0, 10), (0, 10)])
def test_targets_that_cross_in_the_plane_of_the_cameras_make_no_ghosts(places):
    stage, placed = Stage(places), 0
    for step in range(70):
        rise = max(15 - step, 0) * 0.3
        points = np.array([[step * 0.4 - 16, 0, 120], [22 - step * 0.4, rise, 180]])
        found, outvoted = stage.fuse(stage.spots(*points))
        assert (len(found), outvoted) == (2, 0)
        errors = [np.linalg.norm(points - each.position, axis=1).min() for each in found if each.position is not None]
        assert max(errors, default=0) < 2
        placed += len(errors)
    assert placed > 115


def test_two_cameras_give_no_position_to_pairs_that_could_be_swapped():
    stage = Stage((0, 10))
    for _ in range(5):
        found, outvoted = stage.fuse(stage.spots((0, 0, 150), (3, 0, 150)))
        assert ([(len(each.views), each.position) for each in found], outvoted) == ([(2, None)] * 2, 0)


def test_a_fast_target_is_paired_and_placed_across_unequal_stamps():
    stage, lags, velocity = Stage(), {"a": 0, "b": 0.008, "c": 0.015}, np.array([60, 60, 0])
    for step in range(8):
        spots = {n: stage.spots(POINT + velocity * (step / 30 + lag))[n] for n, lag in lags.items()}
        (found,), _ = stage.fuse(spots, lags=lags)
        assert len(found.views) == 3
    assert np.linalg.norm(found.position - POINT - velocity * step / 30) < 0.5


def test_what_one_camera_alone_sees_is_outvoted():
    stage = Stage()
    assert stage.fuse(stage.spots(POINT, cameras="b")) == ([], 1)
    stage = Stage(**{"fusion.min_votes": 3})
    assert stage.fuse(stage.spots(POINT, cameras="ab")) == ([], 1)
    stage = Stage(**{"fusion.min_votes": 1})
    assert len(stage.fuse(stage.spots(POINT, cameras="b"))[0]) == 1


@pytest.mark.parametrize("case", ["absent", "looks away", "masked", "noisy", "shows a trace", "too near"])
def test_a_camera_that_cannot_deny_a_target_abstains(case):
    stage = Stage((0, 10), (0, 0.6 if case == "looks away" else 0))
    spots, options = {
        "absent": ({"a": [(320, 200)]}, {}),
        "looks away": (stage.spots(POINT), {}),
        "masked": (stage.spots(POINT, cameras="a"), {"ignore": {"b": np.ones((512, 640), bool)}}),
        "noisy": (stage.spots(POINT), {"unreported": "b", "noise": {"b": 100}}),
        "shows a trace": (stage.spots(POINT), {"unreported": "b"}),
        "too near": (stage.spots((-30, 0, 110)), {}),
    }[case]
    (found,), outvoted = stage.fuse(spots, **options)
    assert (list(found.views), found.position, outvoted) == (["a"], None, 0)


@pytest.mark.parametrize(("faults", "kept"), [((), 0), ((Fault("right", "blurred"),), 1)])
def test_a_blurred_camera_abstains(faults, kept):
    stage, frames = Stage((0, 10)), Simulator(Scenario(rig="wide", cameras=2, targets=0, faults=faults)).render(0)[0]
    left, right = (frame.pixels.astype(np.float32) for frame in frames)
    draw(left, sprite("point", 2.0), 400, 200, 100)
    found = Segmentation([Blob(400, 200, 399, 199, np.ones((3, 3), bool), 0.9)])
    inputs = {"a": (left, found, None), "b": (right, Segmentation(), None)}
    assert len(stage.fusion.fuse(inputs, {"a": 0, "b": 0})[0]) == kept


def test_an_established_target_stays_when_one_of_two_cameras_is_hidden():
    stage = Stage((0, 10))
    counts = [len(stage.fuse(stage.spots(POINT, cameras="ab" if step < 10 else "a"))[0]) for step in range(50)]
    assert counts == [1] * 50
    stage.fusion.reset()
    assert stage.fuse(stage.spots(POINT, cameras="a")) == ([], 1)


def test_faint_blobs_support_a_detection_and_alone_stay_faint():
    stage = Stage()
    (found,), _ = stage.fuse(stage.spots(POINT), faint="ab")
    assert (len(found.views), found.faint, found.blob) == (3, False, found.views["c"])
    (found,), outvoted = stage.fuse(stage.spots(POINT * 0.5, cameras="a"), faint="a")
    assert (found.faint, outvoted) == (True, 0)
    for stage.fusion.threshold, faint in ((0.9, True), (0.5, False)):
        assert stage.fuse(stage.spots(POINT), faint="abc")[0][0].faint == faint


@pytest.mark.parametrize(
    ("places", "knock", "blamed"),
    [((-10, 0, 10), (0.03, 0, 0), {"b"}), ((-10, 0, 10), (0, 0.03, 0), {"b"}), ((0, 10), (0.03, 0, 0), {"a", "b"})],
)
def test_a_knocked_camera_is_noticed_and_loses_no_target(places, knock, blamed):
    stage = Stage(places)
    straight = stage.poses["b"]
    for step in range(60):
        stage.poses["b"] = straight @ Pose(rotation_matrix(knock)) if 10 <= step < 40 else straight
        point = POINT + np.array([0.2, 0.05, 0]) * step
        found, _ = stage.fuse(stage.spots(point))
        assert any("a" in each.views for each in found)
        assert all(each.position is None or np.linalg.norm(each.position - point) < 1 for each in found)
        assert step != 39 or stage.fusion.misaligned == blamed
    assert (stage.fusion.misaligned, len(found), len(found[0].views)) == (set(), 1, len(places))


def test_insects_are_not_taken_for_a_knock():
    stage = Stage((0, 10))
    for step in range(30):
        assert stage.fuse({"a": [(300 + step, 100 + 3 * step)], "b": [(250 - step, 400 - 2 * step)]}) == ([], 2)
    assert not stage.fusion.misaligned


def test_homographies_pair_within_the_parallax_radius():
    stage = Stage((0, 0), a={}, b={"homography": [1, 0, 50, 0, 1, 0, 0, 0, 1]})
    (found,), outvoted = stage.fuse({"a": [(300, 200), (400, 300)], "b": [(265, 210), (350, 345)]})
    assert (found.points, found.position, outvoted) == ({"a": (300, 200), "b": (265, 210)}, None, 2)


def test_the_classifier_gets_the_target_with_less_noise():
    stage = Stage()
    spots = stage.spots(POINT)
    (found,), _ = stage.fuse(spots, contrast=60)
    clean = np.full((512, 640), 1000, np.float32)
    draw(clean, sprite("point", 3.0), *spots["a"][0], 60)
    around = np.s_[found.blob.top - 5 : found.blob.top + 10, found.blob.left - 5 : found.blob.left + 10]
    assert (found.pixels - clean)[around].std() < 0.7 * 5


def test_blobs_past_the_limit_are_not_lost():
    stage = Stage((0, 10))
    spots = stage.spots(*[(x, y, 150) for x in np.linspace(-30, 40, 14) for y in np.linspace(-30, 30, 14)])
    found, outvoted = stage.fuse(spots)
    assert len(spots["a"]) > MAX_PAIRED
    assert (sum(len(each.views) for each in found), outvoted) == (2 * 196, 0)


@pytest.mark.filterwarnings("error")
@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(2, 5), st.sampled_from([0, 0.1, 10]), st.integers(1, 4))
def test_any_blobs_on_any_rig_are_each_reported_once_or_outvoted(tmp_path_factory, seed, count, spacing, votes):
    rng, names, parameters = np.random.default_rng(seed), list("abcde"[:count]), {"fusion.mode": "views"}
    lens = tmp_path_factory.getbasetemp() / "folded.yaml"  # it gives no rays for the corners
    lens.write_text(
        "{image_width: 80, image_height: 60, camera_matrix: [70, 0, 40, 0, 70, 30, 0, 0, 1],"
        " distortion_model: plumb_bob, distortion_coefficients: [-0.4, 0, 0, 0, 0]}"
    )
    for name in names:
        turn = list(Pose(rotation_matrix(rng.normal(0, rng.choice([0.01, 1]), 3))).quaternion)
        position = (spacing * rng.normal(size=3)).tolist()
        parameters[name] = {"calibration": str(lens), "position": position, "orientation": turn}
    config = Config.from_dict({"cameras": names, "fusion.min_votes": votes, **parameters})
    fusion, places = ViewFusion(Rig(config), config.fusion), rng.random((6, 2)) * (79, 59)
    for stamp in np.cumsum(rng.choice([0, -1, 1], 12, p=[0.05, 0.05, 0.9])) * 33_000_000:
        inputs, clear = {}, 0
        for name in names if rng.random() < 0.7 else names[1:]:
            spots = (places + rng.normal(0, 0.5, places.shape)).clip(0, (79, 59))[: rng.integers(7)]
            blobs = [Blob(x, y, int(x), int(y), np.ones(rng.choice([1, 4, 30], 2), bool), 0.6) for x, y in spots]
            pixels = (rng.random((60, 80)) * rng.choice([0, 200])).astype(rng.choice(["u1", "u2", "f4"]))
            inputs[name] = (pixels, Segmentation(blobs[:4], blobs[4:]), rng.random((60, 80)) < 0.1)
            clear += len(blobs[:4])
        found, outvoted = fusion.fuse(inputs, {name: int(stamp + rng.integers(10**7)) for name in inputs})
        views = [blob for each in found for blob in each.views.values()]
        assert len(set(views)) == len(views)
        lost = clear - sum(blob in each[1].blobs for each in inputs.values() for blob in views)
        assert outvoted <= lost <= outvoted * max(votes - 1, 1)
        assert all(np.isfinite(each.pixels).all() for each in found)
        assert all(np.linalg.eigvalsh(each.covariance).min() > 0 for each in found if each.position is not None)


def test_cameras_10_m_apart_place_nine_in_ten_targets_at_150_m_within_1_m():
    simulator = Simulator(Scenario(rig="wide", cameras=2, kinds=("drone", "bird", "point"), seed=7))
    errors = []
    with Pipeline(Config.from_dict(simulator.parameters())) as pipeline:
        for index in range(20):
            frames, truth = simulator.render(index)
            found = np.array([each.position or (0, 0, 0) for each in pipeline.process(frames).targets])
            errors += [np.linalg.norm(found - [row[f"position_{a}"] for a in "xyz"], axis=1).min() for row in truth]
    assert np.percentile(errors, 90) < 1
