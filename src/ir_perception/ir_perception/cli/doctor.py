"""`ir-perception doctor`."""

from pathlib import Path

import click

from ir_perception.doctor import examine

COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red"}


@click.command()
@click.option("--config", type=click.Path(path_type=Path), help="Check the model and back end of this parameter file.")
@click.pass_context
def doctor(context: click.Context, config: Path | None) -> None:
    """Checks the libraries, the back end, each network and DDS, and says how to fix what is wrong.

    Builds any missing TensorRT engine. The exit status is 1 if a check fails.
    """
    failed = False
    for finding in examine(config):
        status = click.style(f"{finding.status:<4}", COLOURS[finding.status])
        click.echo(f"{status}  {finding.subject:<16} {finding.text}")
        if finding.fix:
            click.echo(f"{'':<22} fix: {finding.fix}")
        failed |= finding.status == "FAIL"
    context.exit(int(failed))
