"""Keeps JSON valid where it stands inside a log line, a text or a cell."""

import re

from deid_engine.ensemble import Span
from deid_engine.passage import Role

ROLES = frozenset({Role.LOG, Role.PROSE, Role.FIELD})
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?")
_WHOLE_VALUE = re.compile(rf"({_NUMBER.pattern})\s{{0,40}}+[,}}\]]")
# The key's quote is escaped as often as the JSON was itself put in quotes. A list may have begun since.
_AFTER_A_KEY = re.compile(r"""\w(\\{0,7}+"|""|') ?:\s*+(?:\[[-\d.,\s]*+)?\Z""")
_FARTHEST_KEY = 400


def quoted_if_bare(text: str, span: Span, new: str) -> str:
    """Whatever takes the place of a bare number, and is none itself, must be a string."""
    old = _WHOLE_VALUE.match(text, span.start)
    if not old or old.end(1) != span.end or _NUMBER.fullmatch(new):
        return new
    key = _AFTER_A_KEY.search(text, max(0, span.start - _FARTHEST_KEY), span.start)
    return key[1] + new + key[1] if key else new
