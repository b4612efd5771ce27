"""Runs our nodes and launch files as users do, and listens to them."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import yaml


def write_config(path, parameters):
    path.write_text(yaml.safe_dump({"ir_perception": {"ros__parameters": parameters}}))
    return path


def node_command(name, namespace, **parameters):
    options = [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
    return [sys.executable, "-m", f"ir_perception.ros.{name}", "--ros-args", "-r", f"__ns:={namespace}", *options]


@contextmanager
def running(command, folder):
    """Ends it as Ctrl-C would. Its output is in `.log`, a path."""
    folder.mkdir(exist_ok=True)
    with (folder / "output.log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, start_new_session=True)
    process.log, family = folder / "output.log", []
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess, ProcessLookupError, subprocess.TimeoutExpired):
            family = psutil.Process(process.pid).children(recursive=True)
            os.killpg(process.pid, signal.SIGINT)
            process.wait(20)
        for each in (process, *family):
            with suppress(psutil.NoSuchProcess):
                each.kill()
        print(process.log.read_text())


def listen(client, kind, topic, qos=100):
    """A list that fills with the topic's messages, and its subscription."""
    heard = []
    return heard, client.create_subscription(kind, topic, heard.append, qos)


def wait(done, timeout=120, meanwhile=lambda: None):
    deadline = time.monotonic() + timeout
    while not done():
        assert time.monotonic() < deadline, "timed out"
        meanwhile()
        time.sleep(0.03)
