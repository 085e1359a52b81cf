"""Runs every rule over a text and over its decoded view."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

import re2

from deid_engine import data
from deid_engine.hits import Hit
from deid_engine.kinds import Kind
from deid_engine.pattern_set import ColumnSearch, PatternSet
from deid_engine.rules.rule import Rule, options
from deid_engine.rules.shape import (
    BLANK,
    doubtful_stand_ins,
    labelled,
    may_hold_a_stand_in,
    shape_of,
    without_stand_ins,
)
from deid_engine.view import COLOUR_CODE, View, decode, may_be_encoded, may_each_be_encoded

_FILES = ("patterns_secrets", "patterns_numbers", "patterns_contact", "patterns_people")
_SET_MEMORY = 96 << 20
_SET_MEMORY_FOR_A_CORPUS = 16 << 20
_PATTERNS_IN_A_GROUP = 14
_LONGEST_STAND_IN = 64
_TERM = re.compile(r"<([A-Z_]+)>")
_SURROGATE = re.compile("[\ud800-\udfff]")


def compiled(rules: Iterable[Mapping[str, str]]) -> list[Rule]:
    """With each `<TERM>` spelled out."""
    terms = data.load("patterns")["terms"]

    def expand(pattern: str) -> str:
        return _TERM.sub(lambda term: expand(terms[term[1]]), pattern)

    return [Rule({name: expand(value) for name, value in fields.items()}) for fields in rules]


def rules_in(files: tuple[str, ...] = _FILES) -> list[Rule]:
    return compiled(fields for file in files for fields in data.load(file)["rules"])


class Catalogue:
    """Some rules, and the set that says which of them are worth running."""

    def __init__(self, rules: list[Rule], for_a_corpus: bool = False) -> None:
        """A corpus has no end of new prose, so its automata are kept small."""
        self.rules = rules
        patterns = [rule.pattern.pattern for rule in self.rules]
        self._conditions: list[set[int]] = []  # What else must be in the text, for each rule.
        for rule in self.rules:
            conditions = [each.pattern for each in (rule.context, rule.needs) if each]
            self._conditions.append(set(range(len(patterns), len(patterns) + len(conditions))))
            patterns += conditions
        memory = _SET_MEMORY_FOR_A_CORPUS if for_a_corpus else _SET_MEMORY
        self._set = PatternSet(patterns, options(memory), _PATTERNS_IN_A_GROUP, grows=not for_a_corpus)
        self._in_columns = ColumnSearch(patterns, options(_SET_MEMORY), _PATTERNS_IN_A_GROUP)

    def candidates(self, shape: bytes, wanted: frozenset[int]) -> list[Rule]:
        return [self.rules[index] for index in self._worth_running(wanted, self._set.matching(shape))]

    def candidates_of_each(self, shapes: Sequence[bytes], wanted: frozenset[int]) -> list[list[Rule]]:
        return [
            [self.rules[index] for index in self._worth_running(wanted, matched)] if matched else []
            for matched in self._set.matching_each(shapes)
        ]

    def have_candidates(self, shapes: Sequence[bytes], wanted: frozenset[int]) -> list[bool]:
        return self._in_columns.suspects(shapes, partial(self._worth_running, wanted))

    def _worth_running(self, wanted: frozenset[int], matched: list[int]) -> list[int]:
        return [index for index in matched if index in wanted and self._conditions[index].issubset(matched)]


@cache
def _catalogue(files: tuple[str, ...] = _FILES) -> Catalogue:
    return Catalogue(rules_in(files))


def _compile_extra(pattern: str, number: int) -> Any:
    quiet = re2.Options()
    quiet.log_errors = False
    try:
        return re2.compile(pattern, quiet)
    except re2.error:
        # RE2's message quotes the pattern, which may spell out the very value to be removed.
        raise ValueError(f"extra pattern {number} is not valid RE2 syntax") from None


def _with_decoded_value(hit: Hit) -> Hit:
    return hit._replace(value=decode(hit.value).text)


def _near_changes(
    rule: Rule, view: View, text: str, shape: bytes, offset: int
) -> Iterator[tuple[int, int, Kind]]:
    """Elsewhere, a rule that stays within a line finds what it found before the text was decoded."""
    reaches = (rule.looks_ahead + _LONGEST_STAND_IN, rule.looks_back + _LONGEST_STAND_IN)
    for start, end in view.lines_near_changes(*reaches):
        yield from rule.spans(text, shape, start and start + offset, end + offset)


class RuleSet:
    def __init__(
        self,
        countries: Collection[str] = ("us", "uk", "ca", "au", "in"),
        extra: Sequence[tuple[str, Kind]] = (),
        kinds: Collection[Kind] = frozenset(Kind),
        groups: Collection[str] = (),
    ) -> None:
        """A rule that finds none of `kinds` is left out. `groups` are those that only some profiles run."""
        catalogues = [_catalogue(), *(_catalogue((f"patterns_{group}",)) for group in sorted(groups))]
        everywhere_and_here = {None, *(country.lower().replace("gb", "uk") for country in countries)}
        self._rules = {
            catalogue: frozenset(
                index
                for index, rule in enumerate(catalogue.rules)
                if rule.country in everywhere_and_here and not rule.kinds.isdisjoint(kinds)
            )
            for catalogue in catalogues
        }
        self._extra = [
            (f"extra_{number}", _compile_extra(pattern, number), kind)
            for number, (pattern, kind) in enumerate(extra, 1)
            if kind in kinds
        ]

    def find(self, text: str, label: str = "") -> list[Hit]:
        """Hits in order of position; they may overlap. `label` is the header or key over the text."""
        written, text = text, without_stand_ins(text)
        prefix = labelled(label)
        hits = self._scan(text, prefix)
        if text != written:
            hits += self._in_doubtful_stand_ins(written, prefix)
        if may_be_encoded(text) and (view := decode(text)).changed:
            if "\x1b" in text:  # The end of a colour code passes for the start of an address.
                inside = {at for code in COLOUR_CODE.finditer(text) for at in range(*code.span())}
                hits = [hit for hit in hits if hit.start not in inside]
            hits = [_with_decoded_value(hit) if may_be_encoded(hit.value) else hit for hit in hits]
            hits += self._decoded_only(view, prefix, text, hits)
        if len(hits) < 2:
            return hits
        distinct = {(hit.start, hit.end, hit.kind, hit.value): hit for hit in reversed(hits)}
        return [distinct[key] for key in sorted(distinct)]

    def may_find(self, texts: Sequence[str], label: str) -> list[bool]:
        """A quick test of a column. Where it says no, `find` finds nothing."""
        if self._extra:
            return [True] * len(texts)
        prefix = labelled(label)
        shapes = [shape_of(prefix + text) for text in texts]
        matches, *others = (each.have_candidates(shapes, wanted) for each, wanted in self._rules.items())
        if others:
            matches = list(map(any, zip(matches, *others, strict=True)))
        return [
            is_matched or is_encoded or may_hold_a_stand_in(text)
            for text, is_matched, is_encoded in zip(texts, matches, may_each_be_encoded(texts), strict=True)
        ]

    def _in_doubtful_stand_ins(self, text: str, prefix: str) -> Iterator[Hit]:
        """Only hits that lie mostly inside one. The residual gate ignores those, so no file is held."""
        if doubtful := doubtful_stand_ins(text):
            for hit in self._scan(without_stand_ins(text, sparing=set(doubtful)), prefix):
                start, end = doubtful[bisect_left(doubtful, (hit.end, 0)) - 1]
                if 2 * (min(end, hit.end) - max(start, hit.start)) >= hit.end - hit.start:
                    yield hit

    def _decoded_only(self, view: View, prefix: str, text: str, plain: list[Hit]) -> list[Hit]:
        covered = {hit.kind: bytearray(len(text)) for hit in {hit.kind: hit for hit in plain}.values()}
        for hit in plain:
            covered[hit.kind][hit.start : hit.end] = b"\1" * (hit.end - hit.start)
        hits = []
        for hit in self._scan(without_stand_ins(view.text), prefix, view):
            start, end = view.original(hit.start, hit.end)
            if hit.kind not in covered or covered[hit.kind].find(0, start, end) >= 0:
                hits.append(hit._replace(start=start, end=end, rule=f"{hit.rule}+decoded"))
        return hits

    def _scan(self, text: str, prefix: str, view: View | None = None) -> list[Hit]:
        whole, offset = prefix + text, len(prefix)
        shape = shape_of(whole)
        hits = []
        for rule in [rule for each, wanted in self._rules.items() for rule in each.candidates(shape, wanted)]:
            if view and rule.is_within_a_line:
                spans = _near_changes(rule, view, whole, shape, offset)
            else:
                spans = rule.spans(whole, shape)
            for start, end, kind in spans:
                if start >= offset:
                    hits.append(Hit(start - offset, end - offset, kind, whole[start:end], rule=rule.id))
        for rule_id, pattern, kind in self._extra:
            for match in pattern.finditer(_SURROGATE.sub("\ufffd", text)):
                if match[0] and BLANK not in match[0]:
                    hits.append(Hit(match.start(), match.end(), kind, match[0], rule=rule_id))
        return hits
