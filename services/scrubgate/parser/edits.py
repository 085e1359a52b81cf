"""Moves edits, joins them, and shares them out among the pieces that a text was read from."""

from collections.abc import Iterable

from scrubgate.parser.walk import Edit


def shifted(edits: Iterable[Edit], offset: int) -> list[Edit]:
    if not offset:
        return list(edits)
    return [Edit(start + offset, end + offset, replacement) for start, end, replacement in edits]


def merged(edits: Iterable[Edit]) -> list[Edit]:
    """Overlapping edits become one that covers them all.

    The longest gives the replacement, because the others saw a value cut short by their window.
    """
    result: list[Edit] = []
    longest = 0
    for edit in sorted(dict.fromkeys(edits)):
        length = edit.end - edit.start
        if result and edit.start < result[-1].end:
            last = result[-1]
            replacement = edit.replacement if length > longest else last.replacement
            result[-1] = Edit(last.start, max(last.end, edit.end), replacement)
            longest = max(longest, length)
        else:
            result.append(edit)
            longest = length
    return result


def take_share(pending: list[Edit], start: int, end: int) -> list[Edit]:
    """The edits of one piece, from `pending`, which has the earliest last."""
    share = []
    while pending and pending[-1].start < end:
        low, high, replacement = pending.pop()
        share.append(Edit(max(low - start, 0), max(min(high, end) - start, 0), replacement))
        if high > end:
            pending.append(Edit(end, high, ""))
    return share
