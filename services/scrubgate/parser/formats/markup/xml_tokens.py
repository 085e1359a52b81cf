"""Cuts a stream of XML into tokens that add up to the source. Nothing is expanded or fetched."""

import re
from collections.abc import Iterator
from typing import IO

from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_MALFORMED
from scrubgate.wire import FileFailure

MAX_TOKEN_CHARS = 64 << 20
_READ_CHARS = 1 << 20

NAME = r"(?:[^\W\d]|:)[\w:.\u00b7\u0300-\u036f\u0900-\u0e7f-]*+"
LITERAL = r"""(?:"[^"]*+"|'[^']*+')"""
_ATTRIBUTES = r"""(?:[^<>=]++|=\s*+(?:"[^"]*+(?:"|\Z)|'[^']*+(?:'|\Z))|=|(?!))*+"""
# Every branch also matches when the buffer ends inside it, so a token that reaches the end may go on.
_TOKEN = re.compile(
    rf"""
    (?P<comment><!--.*?(?:-->|\Z))
  | (?P<cdata><!\[CDATA\[.*?(?:\]\]>|\Z))
  | (?P<instruction><\?.*?(?:\?>|\Z))
  | (?P<doctype><!(?i:DOCTYPE)
        (?:[^"'\[>]++|{LITERAL}|\[(?:<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|{LITERAL}|[^"'\]]|(?!))*+\]|(?!))*+
        (?:>|(?P<unclosed>.*+)))
  | (?P<tag></?(?P<name>{NAME})(?=[\s/>])(?P<attributes>{_ATTRIBUTES})>)
  | (?P<text></?{NAME}(?=[\s/]){_ATTRIBUTES}|<?[^<]*+)
    """,
    re.DOTALL | re.VERBOSE,
)
_ROOT = re.compile(
    r"(?s)(?:\s++|<!--.*?-->|<\?.*?\?>|<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*)?>|(?!))*+<(?:[\w.-]++:)?(?P<name>[\w.-]++)[^>]*+"
)
_ENDINGS = {"comment": "-->", "cdata": "]]>", "instruction": "?>"}


def tokens(reader: IO[str]) -> Iterator[re.Match[str]]:
    """Matches whose `lastgroup` says what they are."""
    buffer = ""
    while True:
        # Doubling the read keeps the rescans of one long token linear.
        more = reader.read(max(_READ_CHARS, len(buffer)))
        buffer += more
        for token in _TOKEN.finditer(buffer):
            if more and token.end() == len(buffer):
                buffer = token[0]
                break
            if token["unclosed"] is not None or not token[0].endswith(
                _ENDINGS.get(token.lastgroup or "", "")
            ):
                raise FileFailure(FAILURE_MALFORMED)
            if token[0]:
                yield token
        if not more:
            return
        if len(buffer) > MAX_TOKEN_CHARS:
            raise FileFailure(FAILURE_LIMIT_SIZE)


def as_ascii(head: bytes) -> str:
    """Enough to tell a format by, in any encoding that is read."""
    return head.replace(b"\0", b"").decode("ascii", "ignore")


def root_tag(head: str) -> re.Match[str] | None:
    """The first tag, with its `name` less any prefix."""
    return _ROOT.match(head)
