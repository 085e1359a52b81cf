"""JSON as a stream of tokens that add up to the text."""

import re
from collections.abc import Callable, Iterator

from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE
from scrubgate.wire import CHUNK_BYTES, FileFailure

MAX_TOKEN_CHARS = 64 << 20
# The blank before a token, and the token. At the end of the text the token is empty.
Token = tuple[str, str]

# Joined files have marks between them, and some programs end a file with Ctrl-Z.
# Every branch that can run long ends in something optional, so none backtracks.
_TOKEN = re.compile(
    r"""([\s\ufeff\x1a]*)(
        "[^"\\\r\n]*(?:\\["\\/bfnrtu][^"\\\r\n]*)*"?
      | [\w.+-]+
      | //[^\r\n]* | /\*.*?(?:\*/|\Z)
      | . | \Z
    )""",
    re.VERBOSE | re.DOTALL,
)


def tokens_of(text: str) -> Iterator[Token]:
    return iter(_TOKEN.findall(text))


def streamed_tokens(read: Callable[[int], str]) -> Iterator[Token]:
    rest = ""
    # Reading as much again as is left over keeps a long token linear.
    while chunk := read(max(CHUNK_BYTES, len(rest))):
        tokens: list[Token] = _TOKEN.findall(rest + chunk)
        # The last few may be the pieces of one token that the chunk cuts.
        yield from tokens[:-3]
        rest = "".join(blank + token for blank, token in tokens[-3:])
        if len(rest) > MAX_TOKEN_CHARS:
            raise FileFailure(FAILURE_LIMIT_SIZE)
    yield from tokens_of(rest)
