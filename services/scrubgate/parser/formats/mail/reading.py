"""Hands the pieces of one header to the visitor."""

import re
from contextlib import AbstractContextManager
from email.utils import parsedate_tz

from scrubgate.parser.walk import VOCABULARY, Visitor
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_IDENTIFIER, Role
from scrubgate.wire import Hint

_ATOMS = r"[\w!#$%&'*+/=?^`{|}~-]{1,200}(?:\.[\w!#$%&'*+/=?^`{|}~-]{1,200}){0,20}"
_ADDRESS = re.compile(f"{_ATOMS}@{_ATOMS}", re.ASCII)
_MAX_ADDRESS_CHARS = 250
_VENDOR_HEADER = re.compile(r"x-(?:ms|microsoft|google|gm|gmail)-[a-z0-9-]++|x-originatororg", re.IGNORECASE)


class Reader:
    """Notes whether anything changed, since a header with no change is copied as it was."""

    def __init__(self, visitor: Visitor, header: str) -> None:
        self._visitor = visitor
        self._header = header
        self.changed = False

    def person(self) -> AbstractContextManager[None]:
        return self._visitor.person()

    def read(self, text: str, kind: str = "", role: Role.ValueType = ROLE_FIELD) -> str:
        if not any(map(str.isalnum, text)):
            return text
        clean = self._visitor.text(text, Hint(role, self._header, self._header, kind))
        self.changed |= clean != text
        return clean

    def read_date(self, text: str) -> str:
        """What was a date is still one, or else empty."""
        clean = self.read(text)
        if parsedate_tz(clean) or not parsedate_tz(text):
            return clean
        year = year_in(clean)
        return year and f"1 Jan {year} 00:00:00 -0000"


def year_in(text: str) -> str:
    """A date that was cut to its year is written as 1 January, so that it is still a date."""
    found = re.search(r"(?<![\w+-])(?:19|20)\d\d(?!\w)", text)
    return found[0] if found else ""


def valid_address(text: str) -> str:
    """The text if it is an address or a message id, and otherwise one made of its letters."""
    if len(text) <= _MAX_ADDRESS_CHARS and _ADDRESS.fullmatch(text) and "=?" not in text:
        return text
    return f"{re.sub(r'[^A-Za-z0-9_]', '', text)[:64] or 'unknown'}@invalid"


def clean_token(name: str, visitor: Visitor) -> str:
    """The name of a header or of a parameter."""
    clean = visitor.text(name, VOCABULARY if _VENDOR_HEADER.fullmatch(name) else Hint(ROLE_IDENTIFIER))
    return name if clean == name else re.sub(r"[^A-Za-z0-9_.-]", "", clean)[:200] or "X"
