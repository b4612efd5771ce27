"""How both command lines end on bad input: one line on stderr and exit status 2."""

import logging
import signal
import sys

import click

from ir_perception.errors import InferenceError, InputError


def run(command: click.Command) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("ir_perception").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that scratch files are removed
    try:
        status = command.main(standalone_mode=False)
    except click.Abort:
        sys.exit(130)
    except click.ClickException as error:
        if isinstance(error, click.UsageError) and "\n" in error.message:  # the help, for a bare command
            click.echo(error.message, err=True)
            sys.exit(2)
        _fail(error.format_message(), error.exit_code)
    except InputError as error:
        _fail(str(error), 2)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)
    except InferenceError as error:
        _fail(str(error), 1)
    except ModuleNotFoundError as error:
        _fail(f"{error}; install it with pip. All that training needs comes with `pip install '.[training]'`.", 1)
    else:
        sys.exit(status if isinstance(status, int) else 0)


def _fail(message: str, status: int) -> None:
    click.echo("error: " + " ".join(message.splitlines()), err=True)
    sys.exit(status)
