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


class ScratchFull(TransientFailure):
    def __init__(self) -> None:
        super().__init__(
            "The disk for temporary files is full: free some space, or set TMPDIR to a larger one."
        )
