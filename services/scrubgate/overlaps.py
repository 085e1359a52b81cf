"""Where the windows of a long text end, and how much of one the next repeats."""

from scrubgate.wire import MAX_SEGMENT_CHARS

# Any value this long lies whole in some window. An 8,192-bit private key takes about 6,400.
OVERLAP_CHARS = 8192
_CUT_SEARCH_CHARS = 1024
_BREAKS = (("\n\n", "\n\r\n", "\r\r"), ("\n",), ("\r",), (" ", "\t"), (",", ";"))


def cut_before(text: str, limit: int) -> int:
    for marks in _BREAKS:
        found = [(text.rfind(mark, limit - _CUT_SEARCH_CHARS, limit), len(mark)) for mark in marks]
        index, length = max(found)
        if index >= 0:
            return index + length
    return limit


def overlap_after(window: str) -> str:
    """What the next window begins with, if there is one. Empty for a text too short to have been cut."""
    if len(window) < MAX_SEGMENT_CHARS - _CUT_SEARCH_CHARS:
        return ""
    return window[cut_before(window, len(window) - OVERLAP_CHARS) :]
