"""Text in which each planted value is marked, as in `Ask ⟦name¦Ilse Varnhagen⟧`."""

import re
from typing import NamedTuple

_MARK = re.compile("⟦(\\w+)¦([^⟧]*)⟧")


class Span(NamedTuple):
    start: int
    end: int
    kind: str


class Value(NamedTuple):
    kind: str
    text: str


def marked(kind, value):
    return f"⟦{kind}¦{value}⟧"


def plain(text):
    return _MARK.sub(r"\2", text)


def harmless(text):
    """All but the values."""
    return _MARK.sub("\n", text)


def spans_of(text):
    """Offsets are into `plain(text)`."""
    spans, marking = [], 0
    for found in _MARK.finditer(text):
        start = found.start() - marking
        spans.append(Span(start, start + len(found[2]), found[1]))
        marking += len(found[0]) - len(found[2])
    return spans


def values_of(text):
    """Each once, however often it is written."""
    return list(dict.fromkeys(Value(*found) for found in _MARK.findall(text)))
