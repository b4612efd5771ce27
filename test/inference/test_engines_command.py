import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from ir_perception.bundle import Bundle
from ir_perception.errors import InputError
from ir_training.engines import engines


def test_builds_every_network_once_and_larger_frames_on_request(gpu):
    networks = Bundle.open("fast").manifest.networks()
    result = CliRunner().invoke(engines, ["--size", "640x512"], catch_exceptions=False)
    assert len(gpu.builds) == len(networks)
    assert [Path(line).is_file() for line in result.stdout.splitlines()] == [True] * len(networks)
    CliRunner().invoke(engines, ["fast", "--size", "1280 X 1024"], catch_exceptions=False)
    assert [build.shapes[1][2:] for build in gpu.builds[len(networks) :]] == [[1024, 1280]]


def test_fails_if_the_engines_cannot_be_kept(gpu, tmp_path):
    (tmp_path / "cache").write_text("a file in the folder's place")
    with pytest.raises(InputError, match="cannot be saved"):
        CliRunner().invoke(engines, catch_exceptions=False)


@pytest.mark.parametrize("size", ["640", "0x512", "99999x2", "wide"])
def test_refuses_a_bad_size(size):
    result = CliRunner().invoke(engines, ["--size", size])
    assert result.exit_code == 2
    assert "expected WIDTHxHEIGHT" in result.output


def test_needs_no_torch_and_fails_in_one_line_without_tensorrt():
    code = "import sys; sys.modules.update(torch=None, tensorrt=None); from ir_training.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "engines"], capture_output=True, text=True)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert "tensorrt is not installed" in line
