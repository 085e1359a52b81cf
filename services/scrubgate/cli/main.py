import gc
import io
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

import click

from scrubgate import __version__
from scrubgate.cli.lazy import LazyGroup
from scrubgate.errors import JobFailure, UsageProblem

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
    "corpus",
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
_SECONDS_TO_CLEAN_UP = 5
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # Imports make many objects and no garbage.


@click.group(
    cls=LazyGroup,
    package="scrubgate.cli",
    names=_COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="scrubgate")
def scrubgate() -> None:
    """Turn a folder of business files into a de-identified copy with a signed report."""


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    _stop_on_signals()
    # If it is full, Python would quietly take another folder, which may be on a disk that is not encrypted.
    if os.access(chosen := os.environ.get("TMPDIR", ""), os.W_OK | os.X_OK):
        tempfile.tempdir = str(Path(chosen).absolute())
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


def _stop_on_signals() -> None:
    """Each acts as Ctrl-C. One that follows at once is ignored: it would cut the clean-up short."""
    deaf_until = 0.0

    def interrupt(*_: object) -> None:
        nonlocal deaf_until
        if time.monotonic() >= deaf_until:
            deaf_until = time.monotonic() + _SECONDS_TO_CLEAN_UP
            raise KeyboardInterrupt

    for ending in signal.Signals:  # Windows has no SIGHUP.
        if ending.name in ("SIGINT", "SIGTERM", "SIGHUP") and signal.getsignal(ending) is not signal.SIG_IGN:
            signal.signal(ending, interrupt)


def _run() -> int:
    try:
        return scrubgate(prog_name="scrubgate", standalone_mode=False) or 0
    except ModuleNotFoundError as error:
        raise UsageProblem(
            f"This command needs {error.name}: install Scrubgate with its `all` extra."
        ) from None
    except OSError as error:
        raise JobFailure(f"Cannot use {error.filename or 'a file'} ({error.strerror}).") from None
