from pathlib import Path

import pytest

from ir_perception import Config, InputError
from ir_perception.parameters import read_parameters
from ir_perception.reference import entries, page

ROOT = Path(__file__).parents[1]
TOP = "ir_perception:\n  ros__parameters:\n"
CLEAN = TOP + "    cameras: [left, right]\n    right:\n      time_offset: 0.001\n    fusion:\n      min_votes: 1\n"


def load(tmp_path, text):
    (path := tmp_path / "my rig é.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return Config.load(path)


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("[left", "!!python/tuple [left"),
        CLEAN.replace("min_votes: 1", "min_votes: 1.0"),
        CLEAN.replace("fusion:\n      ", "fusion."),
        CLEAN.replace("ir_perception:", "/**:"),
        CLEAN.replace("ir_perception:", "/front/ir_perception:"),
        CLEAN + "    use_sim_time: true\n    tracking:\n    left:\nother_node:\n  ros__parameters:\n    gain: 3\n",
    ],
)
def test_a_file_as_people_type_it_is_the_clean_one(tmp_path, typed):
    config = load(tmp_path, typed)
    assert (config.camera("right").time_offset, config.fusion.min_votes) == (0.001, 1)
    assert list(entries(config)) == list(entries(load(tmp_path, CLEAN)))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("fusoin: {mode: auto}", "fusoin: unknown key; did you mean 'fusion'"),
        ("fusion: {mode: pixels}", "fusion.mode: expected one of auto, pixel, views, got 'pixels'"),
        ("fusion: {min_votes: 0}", "fusion.min_votes: expected at least 1"),
        ("fusion: {min_votes: 1.5}", "fusion.min_votes: expected a whole number"),
        ("fusion: auto", "fusion: expected keys with values"),
        ("detection: {threshold: .nan}", "detection.threshold: expected a number"),
        ("detection:\n      threshold: 0,5", "detection.threshold: expected a number, got '0,5'"),
        ("cameras: left", "cameras: expected a list"),
        ("cameras: [a, a]", "'a' is listed twice"),
        ("cameras: [left cam]", "'left cam' cannot be part of a topic"),
        ("cameras: [model]", "'model' is the name of a setting"),
        ("cameras: [a]\n    b: {topic: x}", "b: this camera is not listed"),
        ("cameras: [a]\n    a: {topc: x}", "a.topc: unknown key; did you mean 'topic'"),
        ("cameras: [a]\n    a: {homography: [1, 0, 0]}", "a: homography needs 9 numbers, got 3"),
        ("cameras: [a]\n    a: {homography: [0, 0, 0, 0, 0, 0, 0, 0, 0]}", "homography has no inverse"),
        ("cameras: [a]\n    a: {position: [0, x, 0]}", "a.position.1: expected a number"),
        ("model: a\n    model: b", "line 4: 'model' is given twice"),
        ("model: [", "line 4"),
    ],
)
def test_a_wrong_key_or_value_is_refused_by_name(tmp_path, lines, message):
    with pytest.raises(InputError, match=f"my rig é.yaml: .*{message}"):
        load(tmp_path, f"{TOP}    {lines}\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("ros__", "ros_"), "two underscores"),
        (CLEAN.replace("ir_perception", "ir_percepton"), "no section for the node"),
        ("a: &a {b: *a}", "more than|recursive"),
        ("just words", "expected keys"),
        ("# nothing but a comment", "holds no parameters"),
        (CLEAN.replace("cameras: ", "cameras:\xa0"), "non-breaking space"),
    ],
)
def test_a_file_that_would_be_skipped_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


def test_paths_are_relative_to_the_file(tmp_path):
    config = load(tmp_path, TOP + "    cameras: [a]\n    a: {ignore: roads.png}\n    model: mine\n")
    assert (config.camera("a").ignore, config.model) == (str(tmp_path / "roads.png"), str(tmp_path / "mine"))
    assert load(tmp_path, TOP + "    model: fast\n").model == "fast"


def test_a_node_takes_its_own_section(tmp_path):
    text = "".join(f"/{side}/ir_perception:\n  ros__parameters:\n    model: /{side}\n" for side in ("front", "rear"))
    (path := tmp_path / "rigs.yaml").write_text(text)
    assert read_parameters(path, "/rear/ir_perception") == {"model": "/rear"}


def test_the_shipped_config_loads_and_the_reference_page_is_current():
    assert Config.load(ROOT / "config/default.yaml").cameras == ("left", "center", "right")
    assert (ROOT / "docs/parameters.md").read_text() == page(), "python -m ir_perception.reference > docs/parameters.md"
