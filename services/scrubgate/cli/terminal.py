"""Results go to standard output, and everything else to standard error."""

import contextlib
import json
import re
import time
from collections.abc import Callable, Iterator

import click
from rich import progress
from rich.console import Console
from rich.filesize import decimal
from rich.table import Table

_SECONDS_BETWEEN_LINES = 15
# A file's name or text must not move the cursor, retitle the window or reorder the line.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return " ".join(printable(text).split("\n"))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def warn(message: str) -> None:
    click.echo(f"Warning: {message}", err=True)


def print_json(content: object) -> None:
    click.echo(json.dumps(content, indent=2))


def table(*headers: str) -> Table:
    result = Table(box=None, pad_edge=False, header_style="bold")
    for header in headers:
        result.add_column(header, overflow="fold")
    return result


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal, and a line now and then in a log."""
    errors = console(stderr=True)
    if not errors.is_terminal:
        yield _ProgressLines().show
        return
    columns = (progress.TextColumn("{task.description}"), progress.BarColumn())
    with progress.Progress(
        *columns,
        progress.TextColumn("{task.fields[amount]}"),
        progress.TimeRemainingColumn(),
        console=errors,
        transient=True,
        speed_estimate_period=300,
    ) as bar:

        def show(phase: str, done: int, total: int) -> None:
            if not bar.tasks or bar.tasks[0].description != phase:
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(phase, total=total or None, amount="")
            bar.update(bar.task_ids[0], completed=done, amount=_amount(done, total) if total else "")

        yield show


class _ProgressLines:
    def __init__(self) -> None:
        self._phase = ""
        self._started = self._printed = 0.0

    def show(self, phase: str, done: int, total: int) -> None:
        now = time.monotonic()
        if phase != self._phase:
            self._phase, self._started, self._printed = phase, now, now
            click.echo(f"{phase} {decimal(total)}" if total else phase, err=True)
        elif 0 < done < total and now - self._printed >= _SECONDS_BETWEEN_LINES:
            self._printed = now
            left = round((now - self._started) * (total - done) / done)
            click.echo(f"{phase}: {_amount(done, total)}, about {left // 60}:{left % 60:02} left", err=True)


def _amount(done: int, total: int) -> str:
    return f"{decimal(done)} of {decimal(total)}"
