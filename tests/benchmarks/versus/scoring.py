"""Scores a redactor from its output alone, by lining its words up with the input's."""

import re
from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

WORD = re.compile(r"\w+")
# These identify someone on their own. A set that marks direct identifiers itself is scored on those.
IDENTIFYING = {
    *("name", "username", "address", "email", "phone", "ip", "dob"),
    *("card", "iban", "account", "ssn", "mrn", "gov_id", "secret"),
}
MAY_STAY = {
    *("mr", "mrs", "ms", "miss", "dr", "prof", "sir", "lord", "lady", "md", "jr", "sr"),
    *("the", "a", "an", "of", "and", "in", "on", "at", "to", "no", "nos", "s"),
}


class Score(NamedTuple):
    recall: float | None
    kept: float
    delivered: float


def score(documents, outputs):
    """`outputs` has None for a document that was held, whose values count as missed and its words as lost."""
    by_entity = any(span.get("entity") for document in documents for span in document["spans"])
    removed, harmless = {}, Counter()
    for number, (document, output) in enumerate(zip(documents, outputs, strict=True)):
        words = list(WORD.finditer(document["text"]))
        left = _left([word[0] for word in words], WORD.findall(output or ""))
        unlabelled = set(range(len(words)))
        for span in document.get("keep", []):
            unlabelled -= _under(span, words)
        for place, span in enumerate(document["spans"]):
            under = _under(span, words)
            unlabelled -= under
            telling = {at for at in under if words[at][0].lower() not in MAY_STAY}
            if telling and (span.get("direct") if by_entity else span["kind"] in IDENTIFYING):
                is_gone = not telling <= left if span["kind"] in ("date", "dob") else telling.isdisjoint(left)
                entity = number, span.get("entity") or place
                removed[entity] = removed.get(entity, True) and is_gone and output is not None
        harmless.update(at in left for at in unlabelled)
    return Score(
        sum(removed.values()) / len(removed) if removed else None,
        harmless[True] / harmless.total(),
        1 - outputs.count(None) / len(outputs),
    )


def _under(span, words):
    return {at for at, word in enumerate(words) if word.end() > span["start"] and word.start() < span["end"]}


def _left(before, after):
    runs = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    return {at for run in runs for at in range(run.a, run.a + run.size)}
