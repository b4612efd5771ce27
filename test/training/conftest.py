import socket

import cv2
import numpy as np
import pytest
import yaml

SPOTS = [(12 + 5 * k, 50 - 4 * k) for k in range(8)]  # x, y of each picture's target


@pytest.fixture
def little_set(tmp_path):
    """Eight 16-bit pictures of 80x64, `0.png` to `7.png`, each with a 3x3 target. The last two are for testing."""
    folder, random = tmp_path / "little", np.random.default_rng(0)
    for kind in ("images", "masks"):
        (folder / kind).mkdir(parents=True)
    for k, (x, y) in enumerate(SPOTS):
        mask = np.zeros((64, 80), np.uint8)
        mask[y - 1 : y + 2, x - 1 : x + 2] = 255
        cv2.imwrite(str(folder / f"images/{k}.png"), (random.normal(8000, 5, mask.shape) + mask).astype(np.uint16))
        cv2.imwrite(str(folder / f"masks/{k}.png"), mask)
    (folder / "test.txt").write_text("6\n7\n")
    return folder


@pytest.fixture
def little_recipe(tmp_path):
    """Writes the recipe of a very small cascade, with any keys replaced."""

    def write(**changes):
        recipe = {
            "task": "segmenter",
            "design": {
                "scout": {"widths": [8, 8], "stride": 4, "slim": [1, 1]},
                "refiner": {"widths": [8, 8], "slim": [1, 1]},
                "context": 48,
            },
            "crop": 64,
            "batch": 4,
            "mined": 6,
            "centred": 4,
            "augment": {"paste": 0, "large": 0},
            "schedule": {"steps": 6, "rounds": 3},
        }
        path = tmp_path / "recipe.yaml"
        path.write_text(yaml.safe_dump(recipe | changes))
        return path

    return write


@pytest.fixture
def unused_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
