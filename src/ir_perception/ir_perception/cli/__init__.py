"""The `ir-perception` command. Each subcommand is a module of its name, imported only when it is called."""

import logging
from importlib import import_module

import click

from ir_perception.cli.errors import run
from ir_perception.libraries import quieten_opencv, require_opencv

COMMANDS = ("detect", "evaluate", "simulate", "calibrate", "bench", "doctor")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        if cmd_name != "doctor":
            require_opencv()
            quieten_opencv()
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)


def main() -> None:
    # Each command names its back end in its own output. Only an engine build is slow enough to need a commentary.
    logging.getLogger("ir_perception.inference").setLevel(logging.WARNING)
    logging.getLogger("ir_perception.inference.tensor_rt").setLevel(logging.INFO)
    run(_Commands("ir-perception", help="Finds, classifies and tracks tiny targets in thermal cameras."))
