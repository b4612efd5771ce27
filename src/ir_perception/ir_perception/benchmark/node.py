"""Times a rig through the real ROS 2 node, where there is a ROS to run it."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ir_perception.benchmark.cases import Case
from ir_perception.errors import InferenceError


def run_node(case: Case, settings: dict[str, Any], seconds: float) -> dict[str, Any] | None:
    """None if ROS is neither sourced nor set up by `make setup`."""
    wrapper = Path(sys.prefix, "bin", "with-ros")
    if not (find_spec("ir_msgs") or wrapper.exists()):
        return None
    command = [*([] if find_spec("ir_msgs") else [str(wrapper)]), sys.executable, "-m", "ir_perception.ros.measure"]
    request = json.dumps({"scenario": case.scenario, "settings": settings, "seconds": seconds})
    # Checking each message's fields is for development, and off on a robot.
    environment = {**os.environ, "ROS_PYTHON_CHECK_FIELDS": "0"}
    done = subprocess.run(command, input=request, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise InferenceError(f"the node's benchmark failed: {done.stderr.strip()[-500:]}")
    return {**vars(case), **json.loads(done.stdout.splitlines()[-1])}
