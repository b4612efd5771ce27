import numpy as np

from ir_training.segmentation.baselines import BASELINES, robust_pca, top_hat


def test_robust_pca_recovers_the_sparse_part():
    random = np.random.default_rng(0)
    low_rank = random.normal(size=(60, 2)) @ random.normal(size=(2, 90))
    sparse = 10.0 * (random.random((60, 90)) < 0.02)
    assert np.allclose(robust_pca(low_rank + sparse, 90**-0.5), sparse, atol=1e-3)


def test_top_hat_keeps_only_what_is_smaller_than_its_square():
    small, wide = np.zeros((2, 30, 30), np.uint8)
    small[3:7, 3:7], wide[15:20, 15:20] = 9, 50
    assert (top_hat(small + wide) == small).all()


def test_ipi_finds_a_point_on_a_slope():
    pixels = (np.random.default_rng(0).normal(50, 1, (140, 140)) + np.arange(140)).astype(np.uint8)
    pixels[70:73, 40:43] += 60
    assert [(round(blob.x), round(blob.y)) for blob in BASELINES["ipi"](pixels) if blob.score > 0.5] == [(41, 71)]
