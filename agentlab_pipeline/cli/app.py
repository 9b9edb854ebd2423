"""The entry point: finds the commands, and turns errors into messages and exit statuses."""

import errno
import importlib
import logging
import pkgutil
import sys
import tempfile
import traceback
from contextlib import suppress
from typing import Annotated

import typer

from agentlab_pipeline.cli import commands
from agentlab_pipeline.cli.output import warn
from agentlab_pipeline.core.errors import AgentLabError, BadInputError
from agentlab_pipeline.core.startup import start_quickly
from agentlab_pipeline.store.faults import describe, full_disk_behind, is_storage_fault


def make_app(first_argument: str = "") -> typer.Typer:
    """With all the commands or, which is quicker, only the one that the argument names."""
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, callback=_options)
    modules = {module.name.replace("_", "-"): module.name for module in pkgutil.iter_modules(commands.__path__)}
    for name in [first_argument] if first_argument in modules else modules:
        app.command(name)(importlib.import_module(f"{commands.__name__}.{modules[name]}").command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"agentlab {version('agentlab')}")
        raise typer.Exit


def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find which coding-agent settings matter, and which are worth their cost."""


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


def main() -> None:
    start_quickly()
    # A pull or a build may take minutes, so it is announced.
    builds = logging.getLogger("agentlab_pipeline.workspace.install.image")
    builds.setLevel(logging.INFO)
    builds.handlers, builds.propagate = [_Notices()], False
    try:
        make_app(*sys.argv[1:2])()
    except AgentLabError as error:
        warn(f"Error: {error}")
        sys.exit(error.exit_status)
    except Exception as error:
        warn(f"Error: {describe(error)}")
        if isinstance(error, OSError) and error.errno == errno.ENAMETOOLONG:
            sys.exit(BadInputError.exit_status)
        if is_storage_fault(error):
            again = "" if full_disk_behind(error) else " Once that is mended, run the same command again."
            warn(f"Finished trials are kept.{again}")
        else:
            _keep_traceback(error)
        sys.exit(1)


def _keep_traceback(error: Exception) -> None:
    with suppress(OSError), tempfile.NamedTemporaryFile("wb", prefix="agentlab-", suffix=".log", delete=False) as log:
        log.write("".join(traceback.format_exception(error)).encode(errors="replace"))
        warn(f"Agent Lab did not expect this. The details, for a bug report, are in {log.name}")
