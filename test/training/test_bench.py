import json
import subprocess
import sys

import pytest

from ir_perception.bundle import Bundle
from ir_training.segmentation.model import Model


def test_bench_reports_the_pipeline_beside_the_published_network(tmp_path):
    subprocess.run([sys.executable, "-m", "ir_training.segmentation.untrained", tmp_path / "paper"], check=True)
    assert Bundle.open(tmp_path / "paper").manifest.segmenter.refiner is None
    weights = sum(each.numel() for each in Model.open(str(tmp_path / "paper")).parameters())
    assert weights == pytest.approx(4.7e6, rel=0.02)
    command = ["bench", "--json", "--quick", "--seconds", "0.2", "--published", tmp_path / "paper"]
    report = json.loads(subprocess.check_output([sys.executable, "-m", "ir_perception.cli", *command]))
    assert [row["rig"] for row in report["pipeline"]] == ["aligned", "independent", "wide"]
    for row in report["pipeline"]:
        assert row["reported_per_set"] > 2
        assert row["times_published"] == pytest.approx(3 * report["published_ms_a_frame"] / row["stages_ms"]["total"])
    assert report["node"] is None or report["node"]["sets_answered"] > 0
