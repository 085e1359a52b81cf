"""The classes of business ids. Their labels are in what users hold, so they never change."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from deid_engine import data

TABLES = data.load("bizids")
FUNCTIONS: tuple[str, ...] = tuple(TABLES["functions"])


class Scope(StrEnum):
    INTERNAL = "internal"
    PUBLIC = "public"  # Anyone can look it up, so every job removes it.
    PARTY = "party"
    PRODUCT = "product"


class IdClass(NamedTuple):
    name: str
    scope: str = Scope.INTERNAL
    function: str = ""
    words: Sequence[str] = ()
    marked_words: Sequence[str] = ()  # `payment 1500` is an amount, so these need a `#` or a `no.`.
    headers: Sequence[str] = ()
    prefixes: Sequence[str] = ()
    patterns: Sequence[str] = ()

    @property
    def label(self) -> str:
        return "ID" if self.scope == Scope.PARTY else self.name.upper()

    @property
    def is_object(self) -> bool:
        """Customers and products ride along in a record, and join nothing."""
        return self.scope in (Scope.INTERNAL, Scope.PUBLIC)

    @property
    def has_own_token(self) -> bool:
        return self.scope in (Scope.INTERNAL, Scope.PRODUCT)


CLASSES = {name: IdClass(name, **fields) for name, fields in TABLES["classes"].items()}
LABELS = tuple(each.label for each in CLASSES.values() if each.has_own_token)

JOINING_DIGITS = 10  # Of a token's digits, those that its typed number holds.
# One of those is a letter, so that no gate takes the source's own `ORDER_4111111111111111` for a token.
_WITH_A_LETTER = (f"[0-9]{{{at}}}[a-f][0-9a-f]{{{JOINING_DIGITS - 1 - at}}}" for at in range(JOINING_DIGITS))
TOKEN_DIGITS = f"(?:{'|'.join(_WITH_A_LETTER)})(?:[0-9a-f]{{6}})?"
