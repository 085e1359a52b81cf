from enum import IntEnum
from typing import NamedTuple

from deid_engine.kinds import Kind


class Role(IntEnum):
    """How a text is used in its file."""

    PROSE = 1
    CODE = 2
    LOG = 3
    FIELD = 4
    NUMBER = 5  # A field that must remain a number.
    KEY = 6
    IDENTIFIER = 7  # A name in which brackets are illegal.
    PATH = 8


RUNNING_TEXT_ROLES = frozenset({Role.PROSE, Role.FIELD})
MACHINE_ROLES = frozenset({Role.CODE, Role.LOG, Role.KEY, Role.IDENTIFIER})


class Passage(NamedTuple):
    """A text, and what its file says about it."""

    text: str
    role: Role = Role.PROSE
    label: str = ""
    path: str = ""
    declared: Kind | None = None  # The format or the policy is sure what the whole text is.
    sampled: Kind | None = None  # What other values of its column were.

    def __repr__(self) -> str:
        return f"Passage({len(self.text)} characters, {self.role.name})"
