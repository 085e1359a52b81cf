"""The two ways a command ends badly. Each message is one sentence and quotes no file's content."""

import click


class UsageProblem(click.ClickException):
    """A wrong path, flag, claim or policy. Nothing has been written."""

    exit_code = 2


class JobFailure(click.ClickException):
    """A job or a verification failed."""

    exit_code = 1


class TransientFailure(JobFailure):
    """The same job may succeed if it is tried again."""
