#!/usr/bin/env bash
# Installs a wheel of the checkout beside Humble's library versions, with no ROS, torch or OpenVINO, as on a Jetson,
# and runs the core's tests on it. PYTHON310 names the interpreter.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
python="${PYTHON310:-$(ls "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.10.*/bin/python 2>/dev/null | tail -n 1 || true)}"
python="${python:-python3.10}"
if ! "$python" -c 'import ensurepip' 2>/dev/null; then
  echo "SKIPPED the tests on Humble's versions: they need Python 3.10 (make test PYTHON310=/path/to/python3.10)"
  exit 0
fi
unset PYTHONPATH
venv=.venv/humble
[ -d "$venv" ] || "$python" -m venv "$venv"
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
cp -r pyproject.toml README.md LICENSE src launch config "$work"
"$venv/bin/pip" wheel -q --no-deps --wheel-dir "$work" "$work"
"$venv/bin/pip" install -q -c tools/constraints-humble.txt "$work"/*.whl hypothesis pytest pytest-timeout
"$venv/bin/pip" install -q --force-reinstall --no-deps "$work"/*.whl
"$venv/bin/pip" uninstall -qy openvino
"$venv/bin/python" -m pytest -q -p no:cacheprovider --deselect test/cli/test_accuracy.py \
  test/{classification,cli,drawing,evaluation,fusion,geometry,intake,simulation,sources,tracking} test/test_{config,large,live,pipeline}.py
