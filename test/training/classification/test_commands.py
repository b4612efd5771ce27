"""From a user's recordings to a bundle that speaks their class names."""

import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
import yaml
from click.testing import CliRunner

from ir_perception import Config, Frame, Pipeline
from ir_perception.classification.spec import CropSpec
from ir_perception.errors import InputError
from ir_perception.files import read_yaml
from ir_perception.schema import parse
from ir_training.classification import byol, compare, footage, task
from ir_training.classification.examples import Examples
from ir_training.classification.harvest import Harvester, colour_crops
from ir_training.classification.model import Model
from ir_training.classification.network import Trimmed
from ir_training.classification.recipe import PretrainRecipe, Recipe
from ir_training.cli import commands
from ir_training.loop import BEST, Schedule

RECIPES = Path(__file__).parents[3] / "config" / "recipes"
SHAPES = {"glider": (5, 2), "fallskärm": (2, 5)}  # half axes
CPU = torch.device("cpu")


def flight(label, seed, frames=30):
    rng = np.random.default_rng(seed)
    for frame in range(frames):
        target = cv2.ellipse(np.zeros((96, 128), np.float32), (20 + 2 * frame, 40), SHAPES[label], 0, 0, 360, 900, -1)
        yield (cv2.GaussianBlur(target, (0, 0), 0.8) + rng.normal(8000, 10, target.shape)).astype(np.uint16)


def record(folder, frames):
    folder.mkdir(parents=True)
    for number, pixels in enumerate(frames):
        cv2.imwrite(str(folder / f"{number}.png"), pixels)


def run(*arguments):
    result = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def shortened(name, folder, steps, **changes):
    recipe = read_yaml(RECIPES / name) | {"batch": 16, **changes}
    recipe["schedule"] |= {"steps": steps, "rounds": 1}
    (folder / name).write_text(yaml.safe_dump(recipe))
    return folder / name


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    for label in SHAPES:
        for seed in range(3):
            record(folder / label / f"flight{seed}", flight(label, seed))
    return folder


@pytest.fixture(scope="module")
def cutter(tmp_path_factory):
    return Harvester(Config(threads=1), CropSpec(), tmp_path_factory.mktemp("crops"))


@pytest.fixture(scope="module")
def examples(classes, cutter):
    return cutter.cut(footage.labelled(classes))


@pytest.fixture(scope="module")
def colour(tmp_path_factory):
    folder = tmp_path_factory.mktemp("colour")
    cv2.imwrite(
        str(folder / "kite.png"),
        cv2.circle(np.full((48, 48, 3), (230, 160, 90), np.uint8), (24, 24), 8, (0, 0, 200), -1),
    )
    return colour_crops(footage.pictures(folder), CropSpec())


def pretrainer(examples, colour, **changes):
    torch.manual_seed(0)
    return byol.Pretrainer(
        PretrainRecipe(task="byol", start="none", batch=20, **changes), examples, colour, Path("run"), CPU
    )


def test_a_users_classes_reach_the_pipelines_output(classes, tmp_path):
    run("pretrain", shortened("my-recordings.yaml", tmp_path, 3), "--data", classes, "--out", tmp_path / "byol")
    with pytest.raises(InputError, match="only pretrained"):
        run("export", tmp_path / "byol" / BEST, "--out", tmp_path / "bundle")
    recipe = shortened("my-classes.yaml", tmp_path, 60, start=str(tmp_path / "byol" / BEST))
    run("train", recipe, "--data", classes, "--out", tmp_path / "run")
    assert json.loads((tmp_path / "run" / "held-out.json").read_bytes())["plain"]["track"]["right"] == 2
    run("export", tmp_path / "run" / BEST, "--out", tmp_path / "bundle")
    for label in SHAPES:
        with Pipeline(Config(model=str(tmp_path / "bundle"))) as pipeline:
            for number, pixels in enumerate(flight(label, 9, frames=10)):
                result = pipeline.process([Frame("camera", number * 33_333_333, pixels)])
        assert [target.label for target in result.targets] == [label]
    assert "fallskärm" in run("evaluate-classes", tmp_path / "bundle", "--data", classes, "--out", tmp_path / "scores")
    assert json.loads((tmp_path / "scores" / "classes.json").read_bytes())["track"]["right"] == 6


def test_one_class_is_refused(classes, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "glider").symlink_to(classes / "glider")
    with pytest.raises(InputError, match="two classes or more, but has only glider"):
        run("train", RECIPES / "my-classes.yaml", "--data", tmp_path / "data", "--out", tmp_path / "run")


@pytest.mark.parametrize(
    "pattern, cause", [("kite*", r"no clip matches 'kite\*'"), ("glider/*", "leaves no clip of 'glider'")]
)
def test_held_out_clips_must_exist_and_leave_some(classes, cutter, pattern, cause):
    with pytest.raises(InputError, match=cause):
        task.gather(Recipe(task="classifier", copies=(), held_out=(pattern,)), classes, cutter)


def test_a_far_copy_turns_targets_into_points(classes, cutter, examples):
    (far,) = cutter.cut_copies(footage.labelled(classes)[:1], examples, "far")
    assert np.median(far.sizes[far.label == "fallskärm"].max(1)) <= 4 < examples.sizes[examples.track > 0].max(1).min()


def test_trimmed_kernels_give_what_whole_ones_do():
    trimmed = Trimmed(3, 3, 5, groups=3, bias=False)
    for side in (1, 2, 4):
        maps = torch.randn(2, 3, side, side)
        assert torch.allclose(trimmed(maps), torch.conv2d(maps, trimmed.weight, padding=2, groups=3), atol=1e-6)


def test_boxes_label_the_detections_inside_them(cutter, tmp_path):
    record(tmp_path / "clips" / "a", flight("glider", 0, frames=7))
    (tmp_path / "labels.csv").write_text("clip,frame,class,x,y,w,h\na,0,glider,10,30,20,20\na,2,glider,90,70,20,20\n")
    cut = cutter.cut(footage.labelled(tmp_path))
    assert cut.label[cut.track > 0].tolist() == ["glider", "unknown", "", ""]
    assert cut.frames[cut.track > 0].sum() == 7


def test_close_cut_pictures_are_examples_too(cutter, tmp_path):
    record(tmp_path / "glider", [next(flight("glider", 0))[28:52, 8:32], np.full((20, 20), 7, np.uint8)])
    cut = cutter.cut(footage.labelled(tmp_path))
    assert cut.label.tolist() == ["glider", "glider"]
    assert cut.crops[0, 15, 15] > 0.9


def test_track_pairs_never_cross_tracks(examples, colour):
    numbered = np.zeros(len(examples))
    for number, rows in enumerate(examples.tracks()):
        numbered[rows] = 100 * number + np.arange(len(rows))
    marked = replace(examples, crops=np.ones_like(examples.crops) * numbered[:, None, None].astype(np.float16))
    first, second = (
        pretrainer(marked, colour[np.zeros(0, int)], views="plain", track_pairs=1).pairs()[0][:, 0, 0, 0].chunk(2)
    )
    assert torch.equal(first // 100, second // 100)
    assert not torch.equal(first, second)


def test_the_target_network_trails_the_online_one_and_gets_no_gradient(examples, colour):
    learner = pretrainer(examples, colour, momentum=0.9)
    online, target = next(learner.model.online.parameters()), next(learner.model.target.parameters())
    before = target.clone()
    online.data += 1
    loss = learner.loss()
    loss.backward()
    assert torch.allclose(target, before + 0.1, atol=1e-6)
    assert target.grad is None
    assert online.grad.any()
    assert 1.5 < loss < 2.5  # unrelated directions


def test_a_collapse_stops_pretraining(examples, colour):
    learner = pretrainer(examples, colour)
    assert learner.validate(learner.model)["spread"] > 0.5
    learner.model.online[1][-1].weight.data.zero_()
    with pytest.raises(InputError, match="run: pretraining collapsed"):
        learner.validate(learner.model)


def test_fine_tuning_keeps_what_is_known_of_a_class_of_the_same_name():
    crops = np.random.default_rng(0).random((2, 32, 32), np.float32)
    shipped = Model.start("fast", None, ("airplane", "bird", "drone", "helicopter")).eval().logits(crops)
    assert Model.start("fast", None, ("drone", "kite")).eval().logits(crops)[:, [0, 2]] == pytest.approx(
        shipped[:, [2, 4]], abs=1e-4
    )


def test_the_comparison_fills_its_table(examples, colour, tmp_path, monkeypatch):
    rows = (compare.Row("BYOL", "none", {"views": "value"}, clips=(0,)),)
    for name, value in {"ROWS": rows, "SEEDS": (0, 1)}.items():
        monkeypatch.setattr(compare, name, value)
    pretraining = PretrainRecipe(task="byol", batch=4, schedule=Schedule(steps=1, rounds=1))
    kept, held = examples.split()
    recipe = Recipe(task="classifier", batch=4, schedule=Schedule(steps=1))
    compare.Comparison(recipe, pretraining, kept, held, held, colour, tmp_path).run()
    assert [line.count("±") for line in compare.report(tmp_path).splitlines()[2:]] == [2, 2]
    assert Model.load(tmp_path / "byol-no-branches-0-0" / BEST).extractor.branches is None


def test_crops_are_cut_once(classes, cutter, examples, monkeypatch):
    monkeypatch.delattr(Pipeline, "process")
    again = cutter.cut(footage.labelled(classes))
    assert isinstance(again, Examples)
    assert np.array_equal(again.crops, examples.crops)


@pytest.mark.parametrize(
    "name, kind", [("classifier.yaml", Recipe), ("classifier-short.yaml", Recipe), ("byol.yaml", PretrainRecipe)]
)
def test_the_shipped_recipes_are_valid(name, kind):
    assert parse(kind, read_yaml(RECIPES / name), name).sets == ("halmstad",)
