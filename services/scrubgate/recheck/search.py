"""Runs the rules over a batch of readings, as written and as decoded."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from scrubgate.recheck.decoding import decode
from scrubgate.recheck.rules import Rule, all_rules, one_byte_each
from scrubgate.recheck.standins import blanked
from scrubgate.v1.common_pb2 import ROLE_NUMBER
from scrubgate.wire import Segment

# Readings are searched as one text, since a call for each cell would cost more than the search.
# No pattern and no decoder crosses this character.
_SEPARATOR = "\0"
_MAX_STAND_IN_DIGITS = 15


class Finding(NamedTuple):
    reading: int
    start: int
    end: int
    kind: str


def findings_in(readings: Sequence[Segment]) -> list[Finding]:
    """Findings in order. Of several that start at one place, the earliest rule's is kept."""
    readings_by_rules: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
    for index, (text, hint, _) in enumerate(readings):
        # A number's stand-in is a number, and nothing tells the two apart.
        if hint.role != ROLE_NUMBER or len(text) > _MAX_STAND_IN_DIGITS:
            readings_by_rules[_rules_under(hint.label)].append(index)

    found: dict[tuple[int, int], Finding] = {}
    for rule_numbers, indexes in readings_by_rules.items():
        texts = [readings[index].text for index in indexes]
        offsets = list(accumulate((len(text) + 1 for text in texts), initial=0))
        rules = [all_rules()[number] for number in rule_numbers]
        for start, end, kind in _spans(_SEPARATOR.join(texts), rules):
            place = bisect_right(offsets, start) - 1
            finding = Finding(indexes[place], start - offsets[place], end - offsets[place], kind)
            found.setdefault((finding.reading, finding.start), finding)
    return sorted(found.values())


@lru_cache(maxsize=4096)
def _rules_under(label: str) -> tuple[int, ...]:
    return tuple(number for number, rule in enumerate(all_rules()) if rule.applies_under(label))


def _spans(text: str, rules: list[Rule]) -> Iterator[tuple[int, int, str]]:
    text = blanked(text)
    written = one_byte_each(text)
    decoded = decode(text)
    plain = one_byte_each(blanked(decoded.text)) if decoded.text != text else None
    for rule in rules:
        for start, end in rule.spans(written):
            yield start, end, rule.kind
        if plain is not None:
            for start, end in rule.spans(plain):
                yield *decoded.source_span(start, end), rule.kind
