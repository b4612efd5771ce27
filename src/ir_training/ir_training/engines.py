"""The `engines` command. It imports no torch, so that it runs on the robot."""

import re
from contextlib import closing

import click

from ir_perception.bundle import Bundle
from ir_perception.errors import InputError
from ir_perception.inference.tensor_rt import open_tensorrt

MAX_SIDE = 8192


def _longest_sides(_context: click.Context, _option: click.Parameter, sizes: tuple[str, ...]) -> list[int]:
    sides = []
    for size in sizes:
        match = re.fullmatch(r"(\d{1,5}) *[x\u00d7] *(\d{1,5})", size.strip(), re.IGNORECASE)
        if not match or not all(0 < int(side) <= MAX_SIDE for side in match.groups()):
            raise click.BadParameter(f"expected WIDTHxHEIGHT, each at most {MAX_SIDE}, got {size!r:.40}")
        sides.append(max(map(int, match.groups())))
    return sides


@click.command()
@click.argument("bundle", default="fast")
@click.option(
    "--size",
    "sides",
    multiple=True,
    metavar="WIDTHxHEIGHT",
    callback=_longest_sides,
    help="Also build for frames this large. Up to 768 pixels a side is always built.",
)
def engines(bundle: str, sides: list[int]) -> None:
    """Build, check and cache the TensorRT engines of BUNDLE for this machine."""
    opened = Bundle.open(bundle)
    with closing(open_tensorrt()) as backend:
        for spec in opened.manifest.networks():
            for side in (0, *sides):
                backend.prepare(opened.folder / spec.file, spec, side)
    for path, saved in backend.files.items():
        if not saved:
            raise InputError(f"{path}: cannot be saved; set XDG_CACHE_HOME to a writable folder")
        click.echo(path)
