#!/usr/bin/env bash
# Usage: setup.sh run|all
# Makes .venv with ROS 2 and this workspace. "all" adds torch, the test tools and a launcher. Quick when up to date.
set -eo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
venv="$PWD/.venv"
python="${PYTHON:-python3.11}"

missing=()
"$python" -c 'import ensurepip, os, sysconfig; assert os.path.isfile(sysconfig.get_path("include") + "/Python.h")' \
  2>/dev/null || missing+=(python3.11 python3.11-venv python3.11-dev)
command -v cmake >/dev/null || missing+=(cmake)
command -v c++ >/dev/null || missing+=(build-essential)
if [ ${#missing[@]} -gt 0 ]; then
  echo "Set-up needs system packages: sudo apt-get install ${missing[*]}" >&2
  echo "(Python 3.11 from pyenv or conda serves too: make PYTHON=/path/to/python3.11)" >&2
  exit 1
fi

# step NAME "FILES" COMMAND...: runs the command quietly, unless it has succeeded since the files last changed.
step() {
  local name=$1 stamp log="$venv/$1.log"
  stamp="$({ echo "$PWD" "$2"; cat tools/setup.sh $2; } | sha256sum)"
  shift 2
  [ "$(cat "$venv/.$name-stamp" 2>/dev/null)" != "$stamp" ] || return 0
  echo "setting up: $name"
  "$@" >"$log" 2>&1 || { tail -n 20 "$log" >&2; echo "see $log" >&2; return 1; }
  echo "$stamp" >"$venv/.$name-stamp"
}

install() { pip install -c tools/ros/requirements-ros.txt -c tools/constraints.txt "$@"; }
workspace() { rm -rf {build,install}/ir_{perception,training}; MAKEFLAGS="-j${JOBS:-2}" colcon build --symlink-install; }

tools/ros/setup.sh "$venv"
unset PYTHONPATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH COLCON_PREFIX_PATH  # of another ROS in the caller's shell
source "$venv/env.sh"
pins="pyproject.toml tools/constraints.txt"
step package "$pins" install --no-build-isolation -e .
step workspace "$(find launch config src/ir_msgs src/*/setup.* -type f | sort | xargs)" workspace
ln -sf ../../tools/with-ros "$venv/bin/with-ros"

if [ "$1" = all ]; then
  step extras "$pins" install --no-build-isolation -e '.[training,test]'
  step tensorrt tools/requirements-tensorrt.txt install --no-deps -r tools/requirements-tensorrt.txt
  step launcher "tools/ros/add_launcher.py tools/ros/requirements-launch.txt" python tools/ros/add_launcher.py ||
    echo "The launch files' tests will be skipped: their launcher needs Python 3.10's shared library and libz3-4." >&2
fi
