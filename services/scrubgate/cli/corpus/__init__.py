import click

from scrubgate.cli.lazy import LazyGroup

_COMMANDS = ("scrub", "prepare", "verify", "audit")


@click.group(cls=LazyGroup, package=__name__, names=_COMMANDS)
def corpus() -> None:
    """Scrub, prepare, verify and audit a text data set."""
