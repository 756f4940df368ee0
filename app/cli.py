"""The `audimax` command. Each module in app/commands holds one click command of the module's name.

Those modules import heavy things inside their command, so that start-up is quick and `serve` can
patch the standard library for gevent before anything else has used it.
"""

import contextlib
import importlib
import os
import pkgutil
import sys
from typing import NoReturn

import click

from app import commands
from app.serve import serve
from engine.errors import AudimaxError


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(["serve", *(module.name for module in pkgutil.iter_modules(commands.__path__))])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name == "serve":
            return serve
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(importlib.import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)
        return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="audimax")
def audimax() -> None:
    """Live transcription and translation of university lectures."""


def run() -> None:
    """`main`, as a process. Python aborts if it shuts down while a thread is inside a native library."""
    try:
        main()
    except SystemExit as ended:
        import threading  # not before `serve` has patched it

        if not any(thread.daemon for thread in threading.enumerate()):
            raise
        with contextlib.suppress(OSError):
            sys.stdout.flush()
        os._exit(int(ended.code or 0))


def main() -> None:
    try:
        sys.exit(audimax.main(prog_name="audimax", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        sys.exit(130)
    except (AudimaxError, OSError) as error:
        _fail(str(error))
    except ValueError as error:
        from pydantic import ValidationError

        if not isinstance(error, ValidationError):
            raise
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        cause = cause.replace("relative URL without a base", "which begins with https:// or the like")
        cause = cause.replace("items after validation", "characters")
        if problem["loc"]:
            name = f"AUDIMAX_{str(problem['loc'][0]).upper()}"
            may_be_secret = name.endswith(("_URL", "_WEBHOOK", "_TOKEN", "_KEY", "_SECRET"))
            cause = (
                f"{name}: {cause}." if may_be_secret else f"{name}: {cause} (got {str(problem['input'])!r})."
            )
        _fail(cause)


def _fail(cause: str, status: int = 1) -> NoReturn:
    click.echo(f"Error: {' '.join(cause.split())}", err=True)
    sys.exit(status)
