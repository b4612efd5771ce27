"""The `ir-perception` command. Each subcommand is a module of its name, imported only when it is called."""

from importlib import import_module

import click

from ir_perception.cli.errors import run

COMMANDS = ("detect", "evaluate", "simulate", "calibrate", "bench", "doctor")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None


def main() -> None:
    run(_Commands("ir-perception", help="Finds, classifies and tracks tiny targets in thermal cameras."))
