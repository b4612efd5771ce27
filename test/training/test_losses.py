import math

import pytest
import torch

from ir_training.segmentation.losses import imitation_loss, mask_loss, sls, soft_iou
from ir_training.segmentation.polarity import by_polarity
from ir_training.segmentation.recipe import Loss


def block(left, top, w, h):
    mask = torch.zeros(1, 1, 32, 32)
    mask[..., top : top + h, left : left + w] = 1
    return mask


def test_sls_is_zero_for_a_perfect_mask():
    assert sls(block(4, 6, 3, 3), block(4, 6, 3, 3)).item() == pytest.approx(0, abs=1e-3)


def test_sls_scale_term():
    # Areas 16 and 4 about one centre: Var = 36, w = 40 / 52, IoU = 1 / 4.
    assert sls(block(8, 8, 4, 4), block(9, 9, 2, 2)).item() == pytest.approx(1 - 40 / 52 / 4, abs=1e-3)


def test_sls_distance_term():
    # Centroids (3, 4) and (6, 8): one angle, distances 5 and 10, and no overlap.
    assert sls(block(2, 3, 2, 2), block(5, 7, 2, 2)).item() == pytest.approx(1 + 0.5, abs=1e-3)


def test_sls_angle_term():
    # Centroids (5, 12) and (12, 5): one distance.
    angle = math.atan2(12, 5) - math.atan2(5, 12)
    assert sls(block(4, 11, 2, 2), block(11, 4, 2, 2)).item() == pytest.approx(1 + 4 / math.pi**2 * angle**2, abs=1e-3)


def test_sls_has_no_location_term_without_a_target():
    assert sls(block(4, 4, 2, 2), torch.zeros(1, 1, 32, 32)).item() == 1


def test_soft_iou():
    assert soft_iou(0.5 * block(0, 0, 4, 4), block(0, 0, 4, 2)).item() == pytest.approx(1 - (4 + 1) / (12 + 1))


def test_every_scale_is_taught_and_unsure_pixels_are_not():
    heads = [torch.zeros(1, 1, side, side, requires_grad=True) for side in (32, 16, 8)]
    mask_loss(heads, block(4, 4, 4, 4), 1 - block(16, 16, 8, 8), Loss(), torch.ones(1, 1, 1, 1)).backward()
    for head, factor in zip(heads, (1, 2, 4), strict=True):
        assert head.grad[0, 0, 4 // factor, 4 // factor] < 0 < head.grad[0, 0, -1, 0]
        assert head.grad[0, 0, 20 // factor, 20 // factor] == 0


def test_imitation_costs_nothing_for_a_copy_unless_the_teacher_misses_a_target():
    teacher, true = torch.full((1, 1, 16, 16), -9.0), torch.zeros(1, 1, 16, 16)
    teacher[0, 0, 2, 2], true[0, 0, 2, 2] = 3, 1
    assert imitation_loss(teacher.clamp(min=-7), teacher, true) == 0
    true[0, 0, 12, 12] = 1
    assert float(imitation_loss(teacher, teacher, true)) == pytest.approx((10 - 0.5) / 52)


def test_polarity_is_against_the_surroundings_and_not_against_zero():
    image, true = torch.full((1, 1, 32, 64), 2.0), torch.zeros(1, 1, 32, 64)
    image[..., 10:13, 10:13], image[..., 10:13, 50:53] = 3, 1
    true[image != 2] = 1
    warm, cold = by_polarity(image, true).bool().split(1, 1)
    assert torch.equal(warm, image == 3)
    assert torch.equal(cold, image == 1)
