"""The command under a cap on memory, time or disk, and when it is killed."""

import json
import resource
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest

from scenes import sky

COMMAND = [sys.executable, "-m", "ir_perception.cli", "detect"]
ALL_OUTPUTS = ("--masks", "--video", "--bag")


def capped(*arguments, file_size=resource.RLIM_INFINITY):
    """The caps are far above what is needed, and are there to end a runaway."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (4 << 30,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size,) * 2)

    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, preexec_fn=cap)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and "partial" not in str(path)}


def test_input_past_a_limit_is_refused_in_one_line(tmp_path):
    (huge := tmp_path / "huge.pgm").write_bytes(b"P5 4097 60000 65535 ")
    (bomb := tmp_path / "bomb.yaml").write_text(
        "a0: &a0 {x: 1}\n" + "".join(f"a{k + 1}: &a{k + 1} {{p: *a{k}, q: *a{k}}}\n" for k in range(60))
    )
    (deep := tmp_path / "deep.yaml").write_text("[" * 5000)
    for arguments, cause in (
        ([huge], "limit"),
        ([huge] * 17, "limit of 16"),
        ([huge, "--config", bomb], "more than 10000 keys"),
        ([huge, "--config", deep], "nested too deeply"),
    ):
        done = capped(*arguments, "--out", tmp_path / "out")
        assert (done.returncode, done.stderr.count("\n"), cause in done.stderr) == (2, 1, True), done.stderr


def test_pure_noise_and_a_thousand_points_end_and_cost_the_next_frame_nothing(tmp_path):
    rng, points = np.random.default_rng(0), sky(size=(640, 512))
    for x, y in rng.integers(2, (637, 509), (1000, 2)):
        points[y - 1 : y + 2, x - 1 : x + 2] += 2000
    noise, plain = rng.integers(65536, size=(512, 640), dtype=np.uint16), sky([(70, 40)], size=(640, 512))
    for index, pixels in enumerate((noise, points, plain)):
        cv2.imwrite(str(tmp_path / f"{index}.png"), pixels)
    assert capped(tmp_path, "--out", tmp_path / "out").returncode == 0
    lines = [json.loads(line) for line in (tmp_path / "out/detections.jsonl").read_text().splitlines()]
    assert len(lines[1]["targets"]) <= 512
    assert [(round(t["views"][0]["x"]), round(t["views"][0]["y"])) for t in lines[2]["targets"]] == [(70, 40)]


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    """A folder of frames, and the results of a run on the first of them."""
    frames, out = tmp_path_factory.mktemp("frames"), tmp_path_factory.mktemp("out")
    for index in range(12):
        cv2.imwrite(str(frames / f"{index}.png"), sky([(30 + index, 40)], index))
        if not index:
            assert capped(frames, "--out", out, *ALL_OUTPUTS).returncode == 0
    return frames, out


@pytest.mark.parametrize(("option", "room"), [("--masks", 2000), ("--video", 10_000), ("--bag", 10_000)])
def test_a_full_disk_leaves_all_the_earlier_results(earlier, option, room):
    frames, out = earlier
    before, names = contents(out), set(out.iterdir())
    done = capped(frames, "--out", out, "--masks", option, file_size=room)
    assert (done.returncode, done.stderr.splitlines()[-1][:6], "Traceback" in done.stderr) == (2, "error:", False)
    assert str(out) in done.stderr
    assert (contents(out), set(out.iterdir())) == (before, names)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_run_leaves_all_the_earlier_results(earlier, tmp_path, number):
    frames, out = earlier
    before, names = contents(out), set(out.iterdir())
    for index in range(5000):
        (tmp_path / f"{index}.png").symlink_to(frames / f"{index % 12}.png")
    with subprocess.Popen([*COMMAND, tmp_path, "--out", out, *ALL_OUTPUTS]) as process:
        while process.poll() is None and not any(out.glob(".masks*/*/12.png")):
            time.sleep(0.02)
        process.send_signal(number)
    assert (process.returncode in (-number, 128 + number), contents(out)) == (True, before)
    assert number == signal.SIGKILL or set(out.iterdir()) == names
