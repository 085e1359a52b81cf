"""Runs the rules over a batch of readings, as written and as decoded."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from scrubgate.recheck.decoding import decode
from scrubgate.recheck.rules import all_rules, one_byte_each, rules_that_match
from scrubgate.recheck.standins import blanked
from scrubgate.v1.common_pb2 import ROLE_NUMBER
from scrubgate.wire import Segment

# Readings are searched as one text, since a call for each cell would cost more than the search.
# No pattern and no decoder crosses this character.
_SEPARATOR = "\0"
_MAX_STAND_IN_DIGITS = 15
# No rule reaches further than this beyond its line, so elsewhere decoding shows it nothing new.
_MARGIN = 256


class Finding(NamedTuple):
    reading: int
    start: int
    end: int
    kind: str


def findings_in(readings: Sequence[Segment]) -> list[Finding]:
    """Findings in order. Of several that start at one place, the earliest rule's is kept."""
    readings_by_label: defaultdict[str, list[int]] = defaultdict(list)
    for index, (text, hint, _) in enumerate(readings):
        # A number's stand-in is a number, and nothing tells the two apart.
        if hint.role != ROLE_NUMBER or len(text) > _MAX_STAND_IN_DIGITS:
            readings_by_label[hint.label].append(index)
    readings_by_rules: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
    for label, indexes in readings_by_label.items():
        readings_by_rules[_rules_under(label)] += indexes

    found: dict[tuple[int, int], Finding] = {}
    for rule_numbers, indexes in readings_by_rules.items():
        indexes.sort()
        texts = [readings[index].text for index in indexes]
        offsets = list(accumulate((len(text) + 1 for text in texts), initial=0))
        for start, end, kind in _spans(_SEPARATOR.join(texts), rule_numbers):
            place = bisect_right(offsets, start) - 1
            finding = Finding(indexes[place], start - offsets[place], end - offsets[place], kind)
            found.setdefault((finding.reading, finding.start), finding)
    return sorted(found.values())


@lru_cache(maxsize=4096)
def _rules_under(label: str) -> tuple[int, ...]:
    return tuple(number for number, rule in enumerate(all_rules()) if rule.applies_under(label))


def _spans(text: str, rule_numbers: Sequence[int]) -> Iterator[tuple[int, int, str]]:
    text = blanked(text)
    written = one_byte_each(text)
    in_written, in_plain = rules_that_match(written), set()
    if (decoded := decode(text)).text != text:
        plain = one_byte_each(blanked(decoded.text))
        in_plain, changed = rules_that_match(plain), decoded.changed_lines(_MARGIN)
    for number in rule_numbers:
        rule = all_rules()[number]
        if number in in_written:
            yield from ((start, end, rule.kind) for start, end in rule.spans(written))
        if number in in_plain:
            yield from ((*decoded.source_span(*span), rule.kind) for span in rule.spans(plain, changed))
