import cv2
import numpy as np
import pytest
import torch

from ir_perception.classification.crops import LIMIT, crop
from ir_perception.classification.spec import CropSpec
from ir_training.classification import hsv
from ir_training.classification.augment import Augmentation, augment, separate
from ir_training.classification.drawn import SHAPES, draw

SPEC = CropSpec()


@pytest.fixture(scope="module")
def drawn():
    rng = np.random.default_rng(0)
    pictures = [draw(label, rng) for label in SHAPES for _ in range(8)]
    crops = torch.from_numpy(np.array([crop(*each, SPEC) for each in pictures]))[:, None]
    return crops, torch.tensor([(blob.w, blob.h) for _, blob in pictures]).float()


def test_hsv_agrees_with_opencv():
    colours = np.random.default_rng(0).random((8, 8, 3), np.float32)
    ours = hsv.to_hsv(torch.from_numpy(colours).movedim(-1, 0)[None])
    assert ours[0].movedim(0, -1).numpy() == pytest.approx(
        cv2.cvtColor(colours, cv2.COLOR_BGR2HSV) / (360, 1, 1), abs=1e-4
    )
    assert hsv.from_hsv(ours)[0].movedim(0, -1).numpy() == pytest.approx(colours, abs=1e-5)


def test_a_palette_view_changes_the_tones_and_keeps_the_shape(drawn):
    torch.manual_seed(0)
    views = hsv.to_crops(hsv.change_hsv(hsv.colourise(drawn[0], hsv.palettes())))
    assert (views - drawn[0]).abs().amax((1, 2, 3)).median() > 0.1
    assert torch.cosine_similarity(views.flatten(1), drawn[0].flatten(1)).median() > 0.9


def test_painting_out_takes_the_target_and_leaves_the_sky(drawn):
    sky = torch.linspace(-0.1, 0.1, 32).expand(32, 32)
    painted = separate(drawn[0] + sky, drawn[1], SPEC)[1]
    assert (painted - sky)[..., 8:24, 8:24].abs().amax((1, 2, 3)).median() < 0.1
    assert torch.equal(painted[..., 0, 0], (drawn[0] + sky)[..., 0, 0])


def test_a_swapped_view_keeps_nothing_of_the_old_sky(drawn):
    crops, sizes = drawn
    marked = crops.clone()
    marked[..., :2, :2] = 1

    def views(crops, swap):
        torch.manual_seed(0)
        return augment(crops, sizes, torch.ones(len(crops), dtype=torch.bool), 0 * crops, Augmentation(swap=swap), SPEC)

    swapped, kept = ((views(marked, swap) - views(crops, swap)).square().sum() for swap in (1, 0))
    assert swapped < 0.02 * kept
    assert views(crops, 1).abs().max() <= LIMIT
