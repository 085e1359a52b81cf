"""Takes out of a text only what nobody sees, and what could split an identifier."""

import re
import unicodedata
from collections import Counter

from scrubgate.mail_rows import Rejected, Rejection, Transform

_LINE_END = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_REMOVED = {
    Transform.CONTROLS_REMOVED: re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f]"),
    Transform.BIDI_CONTROLS_REMOVED: re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]"),
    # Unicode's other default-ignorable code points, but for the two joiners.
    Transform.IGNORABLES_REMOVED: re.compile(
        "[\xad\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b\u2060-\u2065\u206a-\u206f\u3164\ufe00-\ufe0f"
        "\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
    ),
}
# Persian, the Indic scripts and emoji need theirs.
_JOINERS_IN_ASCII = re.compile("(?<=[!-~])[\u200c\u200d]++(?=[!-~])")
# Sorting a run of combining marks takes quadratic time, and no script has a long one.
_MOST_MARKS = 256
_LONG_RUN = re.compile(rf"[^\w\s\x00-\x7f]{{{_MOST_MARKS},}}+")
_ORDINARY = bytes([9, 10, *range(32, 127)])
_LEADING_BLANK_LINES = re.compile(r"\s*\n")

POLICY = (_LINE_END.pattern, *(each.pattern for each in _REMOVED.values()), "NFC", _JOINERS_IN_ASCII.pattern)


def cleaned_body(text: str, counts: Counter[Transform]) -> str:
    return trimmed(_cleaned(text, counts))


def cleaned_header(text: str, counts: Counter[Transform]) -> str:
    return " ".join(_cleaned(text, counts).split())


def trimmed(text: str) -> str:
    """The first line keeps its indent."""
    blank = _LEADING_BLANK_LINES.match(text)
    return text[blank.end() if blank else 0 :].rstrip()


def _cleaned(text: str, counts: Counter[Transform]) -> str:
    if text.isascii() and not text.encode().translate(None, _ORDINARY):
        return text
    text, line_ends = _LINE_END.subn("\n", text)
    counts[Transform.LINE_ENDS_NORMALIZED] += line_ends
    for transform, characters in _REMOVED.items():
        text, removed = characters.subn("", text)
        counts[transform] += removed
    for run in _LONG_RUN.findall(text):
        if "M" * _MOST_MARKS in "".join(unicodedata.category(each)[0] for each in run):
            raise Rejected(Rejection.UNCLEANABLE)
    composed = unicodedata.normalize("NFC", text)
    counts[Transform.TEXTS_COMPOSED] += composed != text
    text, joiners = _JOINERS_IN_ASCII.subn("", composed)
    counts[Transform.JOINERS_REMOVED] += joiners
    return text
