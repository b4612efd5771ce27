"""Training, export and evaluation, end to end on very small networks."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

from ir_perception.bundle import Bundle
from ir_perception.errors import InputError
from ir_perception.inference import open_backend
from ir_perception.segmentation import Picture, Segmenter
from ir_training import checkpoints
from ir_training.data.layouts import find_items
from ir_training.export import export
from ir_training.loop import BEST, STATE
from ir_training.segmentation.ablate import ablate
from ir_training.segmentation.evaluate import evaluate
from ir_training.segmentation.in_torch import segmenter_of
from ir_training.segmentation.learner import SegmenterLearner
from ir_training.segmentation.model import Model
from ir_training.segmentation.task import train

RECIPES = Path(__file__).parents[2] / "config/recipes"
FIRST = Path(__file__).parents[1] / "formats/0.1.0/segmenter.safetensors"
WITH_JUDGE = {"scout": {"widths": [8, 8], "stride": 4}, "refiner": {"widths": [8, 8]}, "cold": True, "judge": 4}
FULL_FRAME = {"scout": {"widths": [8, 8]}}


def same_weights(first, second):
    a, b = (checkpoints.read(folder / STATE).tensors for folder in (first, second))
    return a.keys() == b.keys() and all(torch.equal(a[name], b[name]) for name in a)


@pytest.mark.parametrize("changes", [{}, {"design": FULL_FRAME}], ids=["cascade", "full-frame"])
def test_a_model_learns_and_its_bundle_finds_the_same(little_set, little_recipe, tmp_path, changes):
    schedule = {"steps": 120, "rounds": 1, "rate": 0.03, "average": 5}
    train(little_recipe(schedule=schedule, **changes), little_set, tmp_path / "run")
    bundle = export([tmp_path / "run" / BEST], tmp_path / "bundle")
    assert bundle.manifest.classifier == Bundle.open("fast").manifest.classifier
    assert list((tmp_path / "run/curves").iterdir())

    ((pixels, labels),) = find_items(little_set, "test")[0].load()
    for segmenter in (Segmenter(bundle, open_backend("onnxruntime")), segmenter_of(Model.open(str(bundle.folder)))):
        (blob,) = segmenter.segment([Picture(pixels)])[0].blobs
        assert (blob.y, blob.x) == pytest.approx(np.argwhere(labels).mean(0), abs=1)


@pytest.mark.parametrize(
    "changes",
    [
        {"hard": 0.5, "frozen_norms": True},
        {"megapixels": 0.01},
        {"schedule": {"steps": 6, "rounds": 3, "optimiser": "adagrad"}},
        {"design": WITH_JUDGE, "cases": 1},
    ],
    ids=["in-memory", "larger-than-memory", "adagrad", "judge"],
)
def test_an_interrupted_run_resumes_exactly(little_set, little_recipe, tmp_path, monkeypatch, changes):
    recipe, loss, steps = little_recipe(**changes), SegmenterLearner.loss, iter(range(3))
    train(recipe, little_set, tmp_path / "whole")

    def interrupted(self):
        if next(steps, None) is None:
            raise KeyboardInterrupt
        return loss(self)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(SegmenterLearner, "loss", interrupted)
        train(recipe, little_set, tmp_path / "cut")
    assert checkpoints.read(tmp_path / "cut" / STATE).description["progress"]["step"] == 2
    train(recipe, little_set, tmp_path / "cut")
    assert same_weights(tmp_path / "whole", tmp_path / "cut")

    with pytest.raises(InputError, match="another recipe"):
        train(little_recipe(batch=5), little_set, tmp_path / "cut")


def test_two_processes_train_one_model(little_set, little_recipe, tmp_path, unused_port):
    recipe = little_recipe()
    train(recipe, little_set, tmp_path / "one")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = ["-m", "ir_training.cli", "train", recipe, "--data", little_set, "--out", tmp_path / "two"]
    subprocess.run([*torchrun, f"--master-port={unused_port}", *command], check=True, timeout=200)
    assert checkpoints.read(tmp_path / "two" / STATE).description["progress"]["step"] == 6
    assert not same_weights(tmp_path / "one", tmp_path / "two")  # the second process's batches counted


def test_the_fine_tuning_recipe_starts_from_the_shipped_model(little_set, tmp_path):
    recipe = yaml.safe_load((RECIPES / "fine-tune.yaml").read_text())
    recipe["schedule"] |= {"steps": 2, "rounds": 1}
    recipe["cases"] = 12
    (tmp_path / "short.yaml").write_text(yaml.safe_dump(recipe))
    train(tmp_path / "short.yaml", little_set, tmp_path / "run")
    tuned = str(tmp_path / "run" / BEST)
    assert Model.open(tuned).description.training_data[-1] == "little"

    evaluate([tuned, "tophat"], little_set, tmp_path / "scores")
    metrics = json.loads((tmp_path / "scores/metrics.json").read_text())
    assert [(own["pd"], own["fa"]) for own in metrics.values()] == [(100, 0)] * 2
    assert metrics[tuned]["gmac"] == pytest.approx(0.82, abs=0.01)
    assert {"roc.png", "examples-little.png", "table.md"} < {path.name for path in (tmp_path / "scores").iterdir()}


def test_a_study_trains_each_variant(little_set, little_recipe, tmp_path):
    (tmp_path / "study.yaml").write_text("plain: {design: {scout: {nested: false}}}\n")
    recipe = little_recipe(design=FULL_FRAME, schedule={"steps": 1, "rounds": 1})
    assert "| plain |" in ablate(tmp_path / "study.yaml", recipe, little_set, tmp_path / "runs", seeds=2)
    assert not Model.load(tmp_path / "runs/plain-1" / BEST).description.design.scout.nested
    assert not same_weights(tmp_path / "runs/plain-0", tmp_path / "runs/plain-1")


def test_export_refuses_a_pickle_and_spares_other_folders(tmp_path):
    torch.save({}, tmp_path / "model.pt")
    with pytest.raises(InputError, match="not a checkpoint"):
        export([tmp_path / "model.pt"], tmp_path / "bundle")
    with pytest.raises(InputError, match="is not a bundle"):
        export([Bundle.open("fast").folder / "segmenter.safetensors"], tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["model.pt"]


def test_a_judge_and_cold_targets_are_added_to_the_first_release(little_set, tmp_path):
    recipe = yaml.safe_load((RECIPES / "fast-judge.yaml").read_text())
    recipe |= {"start": str(FIRST), "data": [{}], "cases": 24, "hard": 0, "schedule": {"steps": 3, "rounds": 1}}
    (tmp_path / "short.yaml").write_text(yaml.safe_dump(recipe))
    train(tmp_path / "short.yaml", little_set, tmp_path / "run")
    first, grown = Model.load(FIRST).state_dict(), Model.load(tmp_path / "run" / BEST).state_dict()
    assert all(torch.equal(grown[name][: len(own)], own) for name, own in first.items() if own.ndim)
    assert len(grown["scout.heads.0.weight"]) == 2
    assert export([tmp_path / "run" / BEST], tmp_path / "bundle").manifest.segmenter.judge.channels == 6


def test_a_run_begun_before_a_key_existed_resumes(little_set, little_recipe, tmp_path):
    train(little_recipe(), little_set, tmp_path)
    state = checkpoints.read(tmp_path / STATE)
    del state.description["recipe"]["frozen"], state.description["recipe"]["design"]["cold"]
    state.description["progress"]["step"] = 4
    checkpoints.write(state.path, state.task, state.description, state.tensors)
    train(little_recipe(), little_set, tmp_path)
    assert checkpoints.read(state.path).description["progress"]["step"] == 6


def test_the_first_release_s_checkpoint_still_finds_targets(little_set, tmp_path):
    ((pixels, labels),) = find_items(little_set, "test")[0].load()
    (blob,) = Segmenter(export([FIRST], tmp_path / "bundle"), open_backend()).segment([Picture(pixels)])[0].blobs
    assert (blob.y, blob.x) == pytest.approx(np.argwhere(labels).mean(0), abs=0.5)
