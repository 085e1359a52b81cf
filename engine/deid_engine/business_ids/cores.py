"""One spelling for each object. Tokens are keyed on it, so a change here changes what users hold."""

import re
from enum import IntEnum
from typing import NamedTuple

from deid_engine.business_classes import IdClass, Scope
from deid_engine.kinds import Kind
from deid_engine.normal import normalized

DASHES = "\u2010-\u2015-"  # Word processors turn a hyphen into any of these. It ends a character class.
PREFIX = "[A-Za-z]{1,7}+"
# Letters that are fused to a mix of letters and digits are part of a random id.
_DROPPED = re.compile(rf"{PREFIX}(?:[ _#/.{DASHES}]|(?=[\d/.{DASHES}]++\Z))")
_SEPARATORS = re.compile(r"[\W_]+")


class Cue(IntEnum):
    """Why a value is taken for an id."""

    WORD = 1  # Only a class word stands before it.
    MARK = 2  # A `#`, a `no.`, a prefix or a pattern.
    COLUMN = 3


class Reading(NamedTuple):
    start: int
    end: int
    id_class: IdClass
    value: str
    cue: Cue
    cue_start: int  # Where its class word starts.

    def __repr__(self) -> str:
        return f"Reading({self.start}, {self.end}, {self.id_class.name})"

    @property
    def core(self) -> str:
        if self.id_class.scope == Scope.PUBLIC:
            return normalized(Kind.TRACKING, self.value)
        if self.id_class.scope == Scope.INTERNAL:
            return core_of(self.value)
        # `AB-100` and `CD-100` are two products, or two customers.
        return _SEPARATORS.sub("", self.value).casefold().removeprefix("sku")


def core_of(value: str) -> str:
    """`SO-001234`, `#1234` and `1234.0` are all `1234`."""
    value = value.lstrip("# ").removesuffix(".0")
    if prefix := _DROPPED.match(value):
        value = value[prefix.end() :]
    return _SEPARATORS.sub("", value).casefold().lstrip("0")
