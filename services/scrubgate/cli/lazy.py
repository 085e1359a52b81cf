"""Commands are imported on use: `verify` and `keygen` must work where no service is installed."""

import importlib
from collections.abc import Sequence
from typing import Any

import click

from scrubgate.cli import system


class LazyGroup(click.Group):
    """The command NAME is the attribute NAME of the module `package.NAME`."""

    def __init__(self, *, package: str, names: Sequence[str], **settings: Any) -> None:
        super().__init__(**settings)
        self._package = package
        self._names = names

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._names:
            return None
        module_name = f"{self._package}.{cmd_name}"
        if not system.runs_here(module_name):
            return _refusing(cmd_name, system.NeedsLinux(), "Needs Linux.")
        try:
            module = importlib.import_module(module_name)
        except ModuleNotFoundError as error:
            return _refusing(cmd_name, error, "Needs the `all` extra.")
        command: click.Command = getattr(module, cmd_name)
        return command


def _refusing(name: str, error: Exception, summary: str) -> click.Command:
    """`--help` loads every command, also for a recipient who has installed only `verify`."""

    def refuse() -> None:
        raise error

    any_arguments = {"ignore_unknown_options": True, "allow_extra_args": True}
    return click.Command(name, any_arguments, refuse, help=summary)
