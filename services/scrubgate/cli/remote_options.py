"""The flags of a remote source."""

import click

from scrubgate.cli.options import ANY_PATH, Command

_OPTIONS = (
    click.option(
        "--credential",
        "credential_file",
        type=ANY_PATH,
        metavar="FILE",
        help="Holds the source's password or token, or a bucket's access key.",
    ),
    click.option(
        "--ca-file", type=ANY_PATH, metavar="FILE", help="The authority of its certificate, in PEM."
    ),
    click.option("--no-tls", is_flag=True, help="Reach another machine without encryption."),
    click.option(
        "--launcher",
        type=click.Choice(["process", "docker"], case_sensitive=False),
        default="process",
        show_default=True,
        help="Run the fetcher as a confined process, or as a container that can reach only the source.",
    ),
)


def remote_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
