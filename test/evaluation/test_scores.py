"""Made-up results whose scores are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ir_perception import Config, Frame, Result, Target, View
from ir_perception.evaluation.figures import check_limits
from ir_perception.evaluation.gallery import SIZE, Entry, Gallery
from ir_perception.evaluation.matching import locate, match
from ir_perception.evaluation.scores import Scores
from ir_perception.evaluation.tallies import Span, Spread, Timeline
from ir_perception.evaluation.truth import Label
from ir_perception.geometry import Rig
from ir_perception.simulation import Scenario, Simulator
from scenes import ALIGNED, stamp

PIXELS = np.zeros((128, 160), np.uint16)


def target(x, track=None, score=0.9, label="drone", cameras="a", y=41.0, **more):
    return Target(track, score, len(cameras), label, 0.8, tuple(View(c, x, y, 3, 3) for c in cameras), **more)


def label(x, track="", camera="a", **more):
    return Label(camera, x - 1, 40, 3, 3, "drone", track, **more)


def scored(*sets, cameras="a", rig=None):
    scores = Scores(stills=False)
    for index, (labels, targets) in enumerate(sets):
        result = Result(index, stamp(index), tuple(Frame(name, 0, PIXELS) for name in cameras), targets, [])
        scores.follow(result)
        scores.add(match(labels, locate(result, cameras, rig), 3.0, scores.last_ids))
    return scores.summary()


def test_each_figure_of_a_known_run():
    truth = [label(20, "1", position=(100.0, 0.0, 0.0)), label(60, "2")]
    scores = scored(
        (truth, [target(20, 1, position=(103.0, 4.0, 0.0)), target(100, 9, 0.6)]),
        (truth, [target(24.4, 1), target(60, 2, 0.55, "bird"), target(100, 9, 0.6)]),
        (truth, [target(24.6, 1), target(60, 3)]),
        ([], []),
    )
    assert (scores["targets"], scores["found"], scores["false_alarms"]) == (6, 4, 3)
    assert scores["false_alarms_per_frame"] == 0.75
    assert scores["false_alarms_per_hour"] == pytest.approx(0.75 * 30 * 3600)
    assert (scores["id_switches"], scores["false_tracks"]) == (1, 1)
    assert scores["confusion"] == {"drone": {"bird": 1, "drone": 3}}
    assert scores["class_accuracy"] == 75
    assert scores["position_error_m"]["mean"] == 5
    assert [tuple(point.values()) for point in scores["roc"]] == [
        (0.9, 50, 0.25),
        (0.6, 50, 0.75),
        (0.55, pytest.approx(200 / 3), 0.75),
    ]
    checks = check_limits(scores, {"min-pd": 66, "max-false-alarms": 0.7, "min-iou": 0})
    assert [check["passed"] for check in checks] == [True, False, False]


def test_tracks_that_cross_keep_their_targets():
    places = [(20, 30), (24, 26), (25.2, 24.8), (30, 20)]
    sets = [([label(a, "1"), label(b, "2")], [target(a - 0.5, 1), target(b + 0.5, 2)]) for a, b in places]
    assert scored(*sets)["id_switches"] == 0


def test_a_target_in_two_pieces_is_one_hit_and_one_false_alarm():
    scores = scored(([label(20)], [target(19), target(22)]))
    assert (scores["found"], scores["false_alarms"]) == (1, 1)


@pytest.mark.parametrize(("track", "subjects"), [("1", 1), ("", 2)])
@pytest.mark.parametrize("targets", [[target(20, cameras="ab")], [target(20), target(20, cameras="b")]])
def test_labels_in_two_cameras_are_found_by_one_fused_target_or_by_one_in_each(track, subjects, targets):
    scores = scored(([label(20, track), label(20, track, "b")], targets), cameras="ab")
    assert (scores["targets"], scores["found"], scores["false_alarms"]) == (subjects, subjects, 0)


def test_the_labelled_camera_need_not_be_among_the_voters():
    rig = Rig(Config.from_dict({**ALIGNED, "b": {"homography": [1, 0, 20, 0, 1, 0, 0, 0, 1]}}))
    # The second lands in a's view and is false. The third lies outside it, where the truth says nothing.
    scores = scored(([label(70)], [target(x, cameras="bc") for x in (50, 100, 150)]), rig=rig)
    assert (scores["found"], scores["false_alarms"]) == (1, 1)


def test_a_position_is_projected_into_the_labelled_camera():
    simulator = Simulator(Scenario(rig="wide", width=160, height=128, targets=1))
    rig, row = Rig(Config.from_dict(simulator.parameters())), simulator.render(0)[1][0]
    for name in rig.config.cameras:
        rig.observe(name, 160, 128)
    seen = target(0, cameras=["center", "right"], position=tuple(row[f"position_{axis}"] for axis in "xyz"))
    assert scored(([Label("left", *(row[key] for key in "xywh"))], [seen]), cameras=["left"], rig=rig)["pd"] == 100


@given(st.lists(st.floats(0, 60), max_size=8), st.lists(st.floats(0, 60), max_size=8))
def test_every_detection_is_one_hit_or_one_false_alarm(true, found):
    scores = scored(([label(x) for x in true], [target(x) for x in found]))
    assert scores["found"] + scores["false_alarms"] == len(found)
    assert scores["found"] <= len(true)


@given(st.lists(st.floats(1e-3, 1e6), min_size=1))
def test_quantiles_are_within_half_a_percent(values):
    spread = Spread()
    for value in values:
        spread.add(value)
    assert spread.summary()["median"] == pytest.approx(sorted(values)[(len(values) - 1) // 2], rel=0.0051)


def test_pauses_and_loops_are_not_time_watched():
    span = Span()
    for index in (0, 1, 2, 90000, 90001, 0, 1):
        span.add(stamp(index))
    assert span.period == pytest.approx(1 / 30)


def test_a_long_timeline_keeps_its_size_and_its_sums():
    line = Timeline(most=10)
    for index in range(1001):
        line.add({"false": index % 2})
    assert len(line.series("sets")) <= 10
    assert (sum(line.series("sets")), sum(line.series("false"))) == (1001, 500)


def test_a_lasting_fault_is_one_entry_shown_at_its_worst():
    gallery = Gallery(lambda entry: entry.frames * entry.score)
    for frame in range(300):
        lasting = [Entry("a", frame, "", frame, 0, 3, 3, "", None, 0.8 if frame == 7 else 0.6)] * (5 <= frame < 25)
        gallery.add([*lasting, Entry("a", frame, "", 50 * frame, 99, 3, 3, "", None, 0.9)], lambda entry: entry.frame)
    first, *others = gallery.entries()
    assert (first.first_frame, first.last_frame, first.frames, first.frame, first.picture) == (5, 24, 20, 7, 7)
    assert [entry.frame for entry in others] == list(range(SIZE - 1))
