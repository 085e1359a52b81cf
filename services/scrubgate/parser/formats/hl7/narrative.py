"""Text that a message spreads over several values."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate

from scrubgate.parser.escaped import rewrite_escaped
from scrubgate.parser.formats.hl7.syntax import Syntax
from scrubgate.parser.formats.markup.blobs import edits_with_blobs
from scrubgate.parser.walk import Edit, Visitor
from scrubgate.wire import Hint


def rewritten_together(
    raws: Sequence[str], glue: str, hint: Hint, syntax: Syntax, visitor: Visitor
) -> list[str]:
    """Shows the values as one text. A name that runs over two of them goes from both."""
    texts = list(map(syntax.decoded, raws))
    starts = list(accumulate((len(text) + len(glue) for text in texts), initial=0))
    edits: list[list[Edit]] = [[] for _ in raws]
    for start, end, replacement in edits_with_blobs(glue.join(texts), hint, visitor):
        first, last = bisect_right(starts, start) - 1, min(bisect_right(starts, end), len(raws)) - 1
        rest = replacement.split(glue)
        for index in range(first, last + 1):
            low, high = max(start - starts[index], 0), min(end - starts[index], len(texts[index]))
            share = len(rest) if index == last else texts[index].count(glue, low, high) + 1
            edits[index].append(Edit(low, high, glue.join(rest[:share])))
            del rest[:share]
    return [
        rewrite_escaped(raw, syntax.escapes, syntax.unescape, syntax.escape, _always(own)) if own else raw
        for raw, own in zip(raws, edits, strict=True)
    ]


def _always(edits: list[Edit]) -> Callable[[str], list[Edit]]:
    return lambda text: edits
