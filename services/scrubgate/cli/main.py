import gc
import importlib
import io
import signal
import sys

import click

from scrubgate import __version__
from scrubgate.errors import JobFailure, UsageProblem

# Imported on use: `verify` and `keygen` must work where no service is installed.
_COMMANDS = (
    "quantify",
    "pull",
    "scrub",
    "verify",
    "deliver",
    "reconcile",
    "trace",
    "explain",
    "held",
    "review",
    "doctor",
    "audit",
    "models",
    "keygen",
    "rewrap",
    "lookup",
    "shred",
    "log",
    "serve",
    "submit",
    "certs",
)
_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # Imports make many objects and no garbage.


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        try:
            module = importlib.import_module(f"scrubgate.cli.{cmd_name}")
        except ModuleNotFoundError as error:
            return _not_installed(cmd_name, error)
        command: click.Command = getattr(module, cmd_name)
        return command


def _not_installed(name: str, error: ModuleNotFoundError) -> click.Command:
    """`--help` loads every command, also for a recipient who has installed only `verify`."""

    def refuse() -> None:
        raise error

    any_arguments = {"ignore_unknown_options": True, "allow_extra_args": True}
    return click.Command(name, any_arguments, refuse, help="Needs the `all` extra.")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="scrubgate")
def scrubgate() -> None:
    """Turn a folder of business files into a de-identified copy with a signed report."""


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # As Ctrl-C does, so that the services are stopped and the staging folder is removed.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) is not signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)
    # A path need not be valid in the terminal's encoding.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _run()
        gc.freeze()  # The interpreter would go through every object once more as it ends.
        sys.exit(status)
    except click.exceptions.NoArgsIsHelpError as usage:
        usage.show()
        sys.exit(usage.exit_code)
    except click.ClickException as problem:
        click.echo(f"Error: {problem.format_message()}", err=True)
        sys.exit(problem.exit_code)
    except click.Abort:
        click.echo("Stopped.", err=True)
        sys.exit(_INTERRUPTED)


def _run() -> int:
    try:
        return scrubgate(prog_name="scrubgate", standalone_mode=False) or 0
    except ModuleNotFoundError as error:
        raise UsageProblem(
            f"This command needs {error.name}: install Scrubgate with its `all` extra."
        ) from None
    except OSError as error:
        raise JobFailure(f"Cannot use {error.filename or 'a file'} ({error.strerror}).") from None
