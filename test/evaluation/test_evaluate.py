"""The command, and its page in a real browser."""

import json
import re
import shutil
import subprocess
import sys
from urllib.parse import unquote

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from ir_perception import InputError
from ir_perception.cli.detect import detect
from ir_perception.cli.evaluate import evaluate
from ir_perception.simulation import Fault, Scenario, Simulator
from ir_perception.simulation.recording import record
from scenes import sky

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
HOSTILE = "<img src=x onerror=alert(1)>$\\frac$ {{ 7*7 }}"
# The page may run no script, so one around it looks at what the browser made of it.
PROBE = """<iframe src="report.html" width="%d" height="800"></iframe><script>onload = () => {
  const page = frames[0].document, root = page.documentElement;
  document.body.textContent = encodeURIComponent(JSON.stringify({
    text: page.body.innerText, title: page.title, overflow: root.scrollWidth - root.clientWidth,
    images: [...page.images].map(each => [each.src.slice(0, 11), each.naturalWidth]),
    styled: frames[0].getComputedStyle(page.querySelector("dl")).display,
    others: page.querySelectorAll("script, iframe, object, a, link:not([href^='data:'])").length }));
}</script>"""


def metrics_of(*arguments, out):
    done = CliRunner().invoke(evaluate, [*map(str, arguments), "--out", str(out)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads((out / "metrics.json").read_text())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Frames 0 to 11 show two spots. The truth has one of them, and from frame 4 on a target that is not there."""
    root = tmp_path_factory.mktemp("evaluate")
    for name in ("<b>cam&", "masks"):
        (root / name).mkdir()
    rows = ["frame,x,y,w,h,class,track"]
    for index in range(12):
        x = 30 + 2 * index
        cv2.imwrite(str(root / "<b>cam&" / f"<i>{index}.png"), sky([(x, 40), (120, 90 + index)], index))
        cv2.imwrite(str(root / "masks" / f"<i>{index}.png"), np.uint8(255) * (sky([(x, 40)], noise=0) > 8080))
        rows += [f"{index},{x - 1},39,3,3,{HOSTILE},1", *[f"{index},20,100,3,3,{HOSTILE},<u>2"] * (index >= 4)]
    (root / "truth.csv").write_text("\n".join(rows))
    return root


@pytest.fixture(scope="module")
def scored(folder):
    return metrics_of(folder / "<b>cam&", "--truth", folder / "truth.csv", "--truth", folder / "masks", out=folder)


def test_hits_misses_and_false_alarms_are_counted_and_shown(scored):
    assert (scored["version"], scored["pd"], scored["false_alarms_per_frame"]) == (1, 60, 1)
    assert (scored["false_tracks"], scored["id_switches"], scored["mask_pd"]) == (1, 0, 100)
    assert 20 < scored["iou"] <= 55
    assert [(each["frame"], each["frames"], each["x"]) for each in scored["worst_misses"]] == [(4, 8, 21)]
    assert [(each["frames"], round(each["x"])) for each in scored["worst_false_alarms"]] == [(12, 120)]


@pytest.mark.skipif(not BROWSER, reason="needs chromium on PATH")
@pytest.mark.parametrize("width", [1200, 380])
def test_the_page_stands_alone_in_a_browser_and_names_stay_text(scored, folder, tmp_path, width):
    shutil.copy(folder / "report.html", tmp_path)
    (tmp_path / "probe.html").write_text(PROBE % width)
    options = ["--headless", "--no-sandbox", "--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'user'}"]
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = [BROWSER, *options, *offline, "--dump-dom", (tmp_path / "probe.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=200).stdout
    page = json.loads(unquote(re.search("<body>(.*)</body>", shown, re.DOTALL)[1]))
    assert len(page["images"]) == 5  # three plots, a miss and a false alarm
    assert all(source == "data:image/" and size > 100 for source, size in page["images"])
    assert (page["others"], page["overflow"], page["styled"]) == (0, 0, "grid")
    assert "<b>cam&" in page["title"]
    for words in ("60.0%", f"Frame 4, <i>4, {HOSTILE}, track <u>2", "Worst false alarms", "Timeline"):
        assert words in page["text"]


def test_a_limit_fails_the_command_and_the_report_is_still_written(folder, tmp_path):
    command = [sys.executable, "-m", "ir_perception.cli", "evaluate", folder / "<b>cam&", "--out", tmp_path]
    limits = ["--min-pd", "90", "--max-false-alarms", "1"]
    done = subprocess.run([*command, "--truth", folder / "truth.csv", *limits], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "error: Pd is 60%; --min-pd is 90\n")
    assert "Failed." in (tmp_path / "report.html").read_text("utf-8")


def test_truth_for_another_recording_destroys_nothing(folder, tmp_path):
    for name in ("report.html", "metrics.json", "detections.jsonl"):
        (tmp_path / name).write_text("earlier")
    (tmp_path / "truth.csv").write_text("frame,x,y,w,h\n500,1,2,3,4\n")
    with pytest.raises(InputError, match="belong to no frame"):
        metrics_of(folder / "<b>cam&", "--truth", tmp_path / "truth.csv", out=tmp_path)
    assert sorted(file.read_text()[:7] for file in tmp_path.iterdir()) == [*["earlier"] * 3, "frame,x"]


def test_sparse_truth_that_counts_from_one(folder, tmp_path):
    (tmp_path / "truth.csv").write_text("frame,x,y,w,h\n12,51,39,3,3\n5,,,,\n")
    options = ["--truth", tmp_path / "truth.csv", "--first-frame", 1, "--labelled-only", "--tolerance", 0]
    metrics = metrics_of(folder / "<b>cam&", *options, out=tmp_path)
    assert (metrics["frames_scored"], metrics["pd"], metrics["false_alarms"], metrics["warnings"]) == (2, 100, 3, [])


def test_a_rig_is_scored_fused_and_alone_and_alike_each_time(tmp_path):
    record(Simulator(Scenario(rig="wide", width=320, height=256, insects=2)), tmp_path, range(20))
    arguments = [tmp_path / "bag", "--config", tmp_path / "config.yaml", "--truth", tmp_path / "truth.csv"]
    first, second = ({**metrics_of(*arguments, out=tmp_path / name), "timing": None} for name in "12")
    assert first == second
    assert first["pd"] > 90
    assert first["position_error_m"]["median"] < 5
    for camera in first["cameras"].values():
        assert camera["alone"]["pd"] > 90
        assert camera["alone"]["false_alarms"] > first["false_alarms"] + 10  # each has insects of its own
        assert camera["alone"]["position_error_m"] is None


def test_without_truth_it_tells_what_it_saw_and_how_the_cameras_were(tmp_path):
    faults = (Fault("center", "frozen", 0.5), Fault("right", "dead", 0.3))
    record(Simulator(Scenario(width=320, height=256, targets=1, faults=faults)), tmp_path, range(45))
    metrics = metrics_of(tmp_path / "bag", "--config", tmp_path / "config.yaml", out=tmp_path)
    left, center, right = (camera["health"] for camera in metrics["cameras"].values())
    assert metrics["pd"] is None
    assert metrics["strongest_targets"][0]["frames"] > 35
    assert (left["faults"], left["rate_hz"]) == ([], pytest.approx(30))
    assert center["faults"][0].startswith("frozen in")
    assert right["faults"][0].startswith("silent in")


def test_a_bag_of_results_replaces_only_its_own_kind(folder, tmp_path):
    arguments = [str(folder / "<b>cam&"), "--bag", "--out", str(tmp_path)]
    for _ in range(2):
        assert CliRunner().invoke(detect, arguments).exit_code == 0
    (tmp_path / "detections_bag" / "metadata.yaml").write_text("a real recording")
    assert "is not from an earlier `detect`" in str(CliRunner().invoke(detect, arguments).exception)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["detections.jsonl", "detections_bag"]
