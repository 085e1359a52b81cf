"""Works out what a job detected, by lining its output up with its input."""

import re
from difflib import SequenceMatcher
from itertools import accumulate, product

from tests.benchmarks.synthetic.marks import Span

_DIGITS = "[0-9a-f]{16}"
_STAND_IN = re.compile(
    rf"\[?(?P<tag>[A-Z]+(?:_[A-Z]+)?)_{_DIGITS}\]?"
    rf"|(?P<email>user_{_DIGITS}@{_DIGITS}\.invalid)"
    rf"|(?P<domain>(?:{_DIGITS}[.@])+invalid)"
    r"|(?P<ip>(?:24\d|25[0-4])(?:\.\d{1,3}){3}|2001:db8:[0-9a-f:]*[0-9a-f])"
)
_PLAIN_TOKEN = re.compile(r"[^\W_]+|.", re.DOTALL)
_TOKEN = re.compile(f"{_STAND_IN.pattern}|{_PLAIN_TOKEN.pattern}", re.DOTALL)


def detections(before, after, planted):
    """Spans of `before`, each with the kind that the job gave it.

    A shifted date or a shortened postcode shows no edges, so it counts as one detection of its planted span.
    """
    old, new = _PLAIN_TOKEN.findall(before), [token[0] for token in _TOKEN.finditer(after)]
    offsets = [0, *accumulate(map(len, old))]
    found = []
    for change, first, last, start, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if change == "equal":
            continue
        span = Span(offsets[first], offsets[last], _kind_of("".join(new[start:end])))
        if span.kind != "other":
            found.append(span)
        else:
            around = [each for each in planted if each.start <= span.end and span.start <= each.end]
            found += around or [span]
    return _parted_at_values(before, list(dict.fromkeys(found)), planted)


def _parted_at_values(text, found, planted):
    """The space between two stand-ins could be any space of the input, so their kinds decide."""
    for number, value in product(range(len(found) - 1), planted):
        left, right = found[number : number + 2]
        is_cut_short = (
            value.start < left.end < value.end < right.end and left.kind == value.kind != right.kind
        )
        if is_cut_short and text[left.end : right.start] == text[value.end] == " ":
            found[number : number + 2] = left._replace(end=value.end), right._replace(start=value.end + 1)
    return found


def _kind_of(replacement):
    stand_in = _STAND_IN.search(replacement)
    if not stand_in:
        return "other"
    return stand_in["tag"].lower() if stand_in["tag"] else stand_in.lastgroup
