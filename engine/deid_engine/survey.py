"""One job's detection: survey every text, freeze what was learned, then resolve and check."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import MAXYEAR
from itertools import accumulate, chain, compress
from operator import not_
from typing import NamedTuple

from deid_engine import columns, ensemble, guesses, sensitive, stand_ins, view
from deid_engine.ensemble import Span, Stretch
from deid_engine.evidence import Evidence, holds_dates
from deid_engine.exemptions import Exemptions
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import SPREADING_KINDS, Kind
from deid_engine.known import Collector, KnownValues, Lessons
from deid_engine.lexicon import WORD, is_region
from deid_engine.memo import Work, by_column
from deid_engine.owner.matcher import Owner
from deid_engine.passage import Passage, Role
from deid_engine.rules.shape import with_spaces_for_stand_ins, without_capped_ages
from deid_engine.uncovered import uncovered_by

_ONLY_STAND_INS = re.compile(
    rf'["<]?(?>{stand_ins.SHAPE.pattern})(?:[", <>]++(?>{stand_ins.SHAPE.pattern})|(?!))*+[">]?'
)
_SHORTEST_DEFINITION = 16
_WITHOUT_MENTIONS = (Role.CODE, Role.KEY, Role.IDENTIFIER)
_RELABELLED = (Kind.NAME, Kind.ORG, Kind.LOCATION, Kind.ACCOUNT)


@dataclass(frozen=True, kw_only=True)
class Settings:
    countries: Collection[str] = ("us", "uk", "ca", "au", "in")
    kept_kinds: Collection[Kind] = ()
    age_cap: int | None = 90
    this_year: int = MAXYEAR  # Unless it is given, any year of birth may be over the cap.
    rule_groups: Collection[str] = ()
    fallback_allowed: bool = False
    full_read: bool = False
    deny_terms: Sequence[str] = field(default=(), repr=False)
    marked_misses: Sequence[str] = field(default=(), repr=False)
    allow_terms: Sequence[str] = field(default=(), repr=False)
    owner_terms: Sequence[str] = field(default=(), repr=False)
    keep_patterns: Sequence[str] = field(default=(), repr=False)
    extra_patterns: Sequence[tuple[str, Kind]] = field(default=(), repr=False)


class Detected(NamedTuple):
    spans: list[Sequence[Span]]
    near_misses: list[Sequence[Hit]]
    failed: set[Detector]
    languages: Counter[str]
    lessons: Lessons


class Resolved(NamedTuple):
    spans: Sequence[Span]
    sensitive: Sequence[sensitive.Mention]
    allowed: int


_NOTHING = Resolved((), (), 0)


class Survey:
    def __init__(
        self,
        settings: Settings,
        models: Mapping[Detector, guesses.Model],
        language_of: Callable[[str], str | None],
    ) -> None:
        self._settings = settings
        self._evidence = Evidence(
            settings.countries,
            settings.extra_patterns,
            settings.age_cap,
            settings.rule_groups,
            settings.this_year,
        )
        self._exemptions = Exemptions(settings.allow_terms, settings.keep_patterns)
        self._has_exemptions = bool(self._exemptions)
        self._kept_kinds = {*settings.kept_kinds}
        if Kind.ORG in self._kept_kinds:
            self._kept_kinds.add(Kind.DOMAIN)
        self._reader = guesses.Reader(
            models=models,
            language_of=language_of,
            kept_kinds=self._kept_kinds,
            full_read=settings.full_read,
            fallback_allowed=settings.fallback_allowed,
        )
        self._may_be_kept = {*self._kept_kinds, Kind.LOCATION}
        self._collector, self._earlier = Collector(), Collector()
        self.recalled = 0
        self.has_a_model_failed = False
        self._known: KnownValues | None = None
        self._aliases: Mapping[str, str] = {}
        self._owner: Owner | None = None
        self._hits_in = by_column(self._evidence.find_in_column)
        self._resolved_without_spans = by_column(self._resolved_in_column)
        self._left_by_rules = by_column(self._rules_in_column)
        self._left_of_known = by_column(self._known_in_column)

    def classify(self, samples_by_column: Sequence[Sequence[Passage]]) -> list[Kind | None]:
        hits = iter(self._read([sample for column in samples_by_column for sample in column]).hits)
        return [self._kind_of(column, [next(hits) for _ in column]) for column in samples_by_column]

    def _kind_of(self, column: Sequence[Passage], found: Sequence[list[Hit]]) -> Kind | None:
        samples = zip((sample.text for sample in column), found, strict=True)
        if kind := columns.infer([(text, _as_hits(ensemble.merge(text, hits)[0])) for text, hits in samples]):
            return kind
        if self._evidence.are_all_phone_numbers(column):
            return Kind.PHONE
        return Kind.DATE if holds_dates(column, found) else None

    def detect(self, passages: Sequence[Passage]) -> Detected:
        [detected] = self.examine([passages])
        self.learn(detected.lessons)
        return detected

    def examine(self, batches: Sequence[Sequence[Passage]]) -> list[Detected]:
        """The part of `detect` that any survey with the same settings and models can do."""
        reading = self._read(list(chain.from_iterable(batches)))
        starts = accumulate(map(len, batches), initial=0)
        return [self._examined(batch, reading, start) for batch, start in zip(batches, starts, strict=False)]

    def _examined(self, passages: Sequence[Passage], reading: guesses.Reading, start: int) -> Detected:
        lessons, numbers = Lessons(), range(start, start + len(passages))
        found: list[Sequence[Span]] = [()] * len(passages)
        near_misses: list[Sequence[Hit]] = [()] * len(passages)
        taught: list[Span] = []
        is_plain = not (self._reader.models or self._has_exemptions)
        for index, hits in enumerate(reading.hits[start : numbers.stop]):
            text = passages[index].text
            if len(text) > _SHORTEST_DEFINITION:
                lessons.note_definitions(text)
            if not hits:
                continue
            if (
                len(hits) == 1
                and is_plain
                and hits[0].end == len(text)
                and hits[0].kind not in self._may_be_kept
            ):
                found[index] = spans = [ensemble.span_of(hits[0])]  # Most cells of a table of people.
                taught += spans
                continue
            wanted = self._unless_kept(hits)
            read = reading.read[start + index] if reading.read else ()
            spans, near_misses[index] = ensemble.merge(text, wanted, read)
            found[index] = spans
            if len(wanted) < len(hits):
                # Kept kinds are learned too: they outvote the one mistake that takes a town for a person.
                spans = spans + ensemble.merge(text, filter(self._is_kept, hits))[0]
            taught += self._noted(text, spans, lessons)
        lessons.values.update(
            (span.kind, span.value, not span.is_guess) for span in taught if span.kind in SPREADING_KINDS
        )
        languages: Counter[str] = Counter()
        for number in filter(reading.languages.__contains__, numbers):
            languages.update(reading.languages[number])
        return Detected(found, near_misses, reading.failed, languages, lessons)

    def reread(self, texts: Sequence[str], second_opinion: guesses.Model | None = None) -> list[list[Hit]]:
        """What the models alone would remove from shipped text."""
        found = self._reader.read([Passage(text) for text in texts], [()] * len(texts)).hits
        others = second_opinion(texts) if second_opinion else [[] for _ in texts]
        return [
            _as_hits(ensemble.merge(text, self._unless_kept(hits + more))[0])
            for text, hits, more in zip(texts, found, others, strict=True)
        ]

    def learn(self, lessons: Lessons) -> None:
        self._collector.absorb(lessons)

    def recall(self, lessons: Lessons) -> None:
        """Of values that earlier runs of the deal removed, as this job's text spells them."""
        for kind, value, sure in lessons.values:
            self._earlier.learn(
                kind, view.decode(value).text if view.may_be_encoded(value) else value, sure=sure
            )

    def freeze(self) -> int:
        settings = self._settings
        known = self._collector.freeze(
            self._kept_kinds, settings.deny_terms, settings.allow_terms, self._earlier, settings.marked_misses
        )
        self.recalled = self._collector.recalled
        self.adopt(known, self._collector.aliases)
        return len(known)

    def adopt(self, known: KnownValues, aliases: Mapping[str, str]) -> None:
        """In place of `freeze`: what a survey with the same settings gave by `frozen`."""
        terms = self._settings.owner_terms
        self._known, self._aliases = known, aliases
        self._owner = Owner(terms, aliases) if terms else None
        self._collector, self._earlier = Collector(), Collector()

    def frozen(self) -> tuple[KnownValues, Mapping[str, str]]:
        return self._frozen(), self._aliases

    def resolve(self, passage: Passage, surveyed: Sequence[Span]) -> Resolved:
        return self.resolve_all([passage], [surveyed])[0]

    def resolve_all(self, passages: Sequence[Passage], surveyed: Sequence[Sequence[Span]]) -> list[Resolved]:
        rows = list(zip(passages, surveyed, strict=True))
        without_spans = iter(self._resolved_without_spans([passage for passage, spans in rows if not spans]))
        has_no_terms = not (self._owner or self._has_exemptions)
        return [
            next(without_spans)
            if not spans
            else Resolved(spans, (), 0)
            if has_no_terms and len(spans) == 1 and _goes_whole(passage, spans)
            else self._resolved(passage, spans)
            for passage, spans in rows
        ]

    def residual(self, passage: Passage) -> list[Hit]:
        """What is still there in text that is about to ship. Shifted dates and stand-in IPs are included."""
        return self.residual_of_rules([passage])[0] + self.residual_of_known([passage])[0]

    def residual_of_rules(self, passages: Sequence[Passage]) -> list[list[Hit]]:
        """The part of `residual` that needs no frozen survey."""
        return _unless_stand_ins(self._left_by_rules, passages)

    def residual_of_known(self, passages: Sequence[Passage]) -> list[list[Hit]]:
        return _unless_stand_ins(self._left_of_known, passages)

    def _resolved_in_column(self, cells: Sequence[Passage]) -> list[Resolved]:
        texts = [cell.text for cell in cells]
        if self._owner or len(cells) == 1 or sensitive.may_find(texts, cells[0].label):
            return [self._resolved(cell, ()) for cell in cells]
        suspects = zip(cells, self._frozen().may_find(texts), strict=True)
        return [self._resolved(cell, ()) if is_suspect else _NOTHING for cell, is_suspect in suspects]

    def _resolved(self, passage: Passage, surveyed: Sequence[Span]) -> Resolved:
        spans = [self._as_the_job_sees_it(span) if span.kind in _RELABELLED else span for span in surveyed]
        goes_whole = bool(spans) and _goes_whole(passage, spans)
        if not goes_whole:
            spans += map(ensemble.span_of, self._frozen().find(passage))
        if not spans and not self._owner:
            return Resolved([], _mentions(passage, []), 0)
        is_exempt = self._exemptions.within(passage.text)
        exempt = (
            {span[:2] for span in spans if is_exempt(span.start, span.end)} if self._has_exemptions else set()
        )
        if exempt:
            spans = [span for span in spans if span[:2] not in exempt]
        if self._owner:
            spans += map(ensemble.span_of, self._owner.find(passage, is_exempt))
        final = ensemble.unite(passage.text, spans)
        if not goes_whole and (uncovered := self._unless_kept(uncovered_by(final, passage, self._evidence))):
            wanted = (ensemble.span_of(hit) for hit in uncovered if not is_exempt(hit.start, hit.end))
            final = ensemble.unite(passage.text, [*final, *wanted])
        return Resolved(final, [] if goes_whole and not exempt else _mentions(passage, final), len(exempt))

    def _rules_in_column(self, cells: Sequence[Passage]) -> list[list[Hit]]:
        cap = self._settings.age_cap
        read = [
            cell._replace(text=without_capped_ages(cell.text, cap)) if cap and "+" in cell.text else cell
            for cell in cells
        ]
        found = zip(cells, self._evidence.of_rules_in_column(read), strict=True)
        return [hits and self._showing(cell.text, hits) for cell, hits in found]

    def _known_in_column(self, cells: Sequence[Passage]) -> list[list[Hit]]:
        known = self._frozen()
        return [
            self._showing(cell.text, known.find(cell, unambiguous_only=True)) if is_suspect else []
            for cell, is_suspect in zip(cells, known.may_find([cell.text for cell in cells]), strict=True)
        ]

    def _showing(self, text: str, hits: list[Hit]) -> list[Hit]:
        if not (hits := self._unless_kept(hits)):
            return []
        masked = with_spaces_for_stand_ins(text)
        return [hit for hit in hits if _shows_through(hit, text, masked)]

    def _read(self, passages: Sequence[Passage]) -> guesses.Reading:
        found = self._hits_in(passages)
        if not self._reader.models:
            return guesses.Reading(found, [])
        # A cell of a kind that is kept stays, so the models must still look for a person in it.
        certain = list(map(self._unless_kept, found))
        unsettled = [
            index
            for index, passage in enumerate(passages)
            if not _is_settled(passage, certain[index]) and guesses.is_worth_reading(passage)
        ]
        reading = self._reader.read(
            [passages[each] for each in unsettled], [certain[each] for each in unsettled]
        )
        self.has_a_model_failed |= bool(reading.failed)
        read: list[list[Stretch]] = [[] for _ in passages]
        for index, guessed, stretches in zip(unsettled, reading.hits, reading.read, strict=True):
            # A new list, since the old one may be remembered for another cell.
            found[index], read[index] = found[index] + _beside_the_header(found[index], guessed), stretches
        languages = {unsettled[number]: each for number, each in reading.languages.items()}
        return guesses.Reading(found, read, reading.failed, languages)

    def _noted(self, text: str, spans: list[Span], lessons: Lessons) -> list[Span]:
        """Those that the policy does not keep. The aliases of the companies among them are noted."""
        if self._has_exemptions:
            is_exempt = self._exemptions.within(text)
            spans = [span for span in spans if not is_exempt(span.start, span.end)]
        for span in spans:
            if span.end < len(text) and span.kind is Kind.ORG:
                lessons.note_aliases(text, span.end, span.value)
        return spans

    def _unless_kept(self, hits: list[Hit]) -> list[Hit]:
        return [hit for hit in hits if hit.kind not in self._may_be_kept or not self._is_kept(hit)]

    def _is_kept(self, hit: Hit) -> bool:
        if hit.kind not in self._may_be_kept:
            return False
        if hit.kind is Kind.DOMAIN and hit.detector is Detector.STRUCTURE:
            return False  # A relay's host name may be a person's own machine.
        return hit.kind in self._kept_kinds or (hit.kind is Kind.LOCATION and is_region(hit.value))

    def _as_the_job_sees_it(self, span: Span) -> Span:
        """One value gets one stand-in, even where a model took it for another kind."""
        if span.is_guess and (known := self._frozen().verdict_on(span.value)):
            return span._replace(kind=known.kind, value=known.value or span.value)
        return span

    def _frozen(self) -> KnownValues:
        if self._known is None:
            raise RuntimeError("the survey has not been frozen")
        return self._known


def _unless_stand_ins(work: Work[list[Hit]], passages: Sequence[Passage]) -> list[list[Hit]]:
    are_stand_ins = [_ONLY_STAND_INS.fullmatch(passage.text) for passage in passages]
    found = iter(work(list(compress(passages, map(not_, are_stand_ins)))))
    return [[] if is_stand_in else next(found) for is_stand_in in are_stand_ins]


def _is_settled(passage: Passage, hits: Sequence[Hit | Span]) -> bool:
    length = len(passage.text.strip())
    return any(hit.end - hit.start >= length for hit in hits)


def _goes_whole(passage: Passage, spans: Sequence[Span]) -> bool:
    """Such a cell has nothing left to find, and says nothing sensitive."""
    first = spans[0]
    return first.end - first.start >= len(passage.text.strip()) and not first.is_guess


def _beside_the_header(found: list[Hit], guessed: Iterable[Hit]) -> list[Hit]:
    """Under `city`, Charlotte is a town and no address. A full name is still a person."""
    if not any(hit.detector is Detector.STRUCTURE for hit in found):
        return list(guessed)
    return [hit for hit in guessed if hit.kind not in (Kind.NAME, Kind.ADDRESS) or _is_more_than_a_town(hit)]


def _is_more_than_a_town(hit: Hit) -> bool:
    return " " in hit.value if hit.kind is Kind.NAME else any(map(str.isdecimal, hit.value))


def _as_hits(spans: list[Span]) -> list[Hit]:
    return [Hit(span.start, span.end, span.kind, span.value) for span in spans]


def _mentions(passage: Passage, spans: list[Span]) -> list[sensitive.Mention]:
    # Programs have switches called `disabled` and `minor`.
    is_a_switch = passage.role is Role.NUMBER and passage.text in ("true", "false")
    if passage.declared or passage.role in _WITHOUT_MENTIONS or is_a_switch:
        return []
    people = [(span.start, span.end) for span in spans if span.kind is Kind.NAME]
    return sensitive.find(passage.text, passage.label, people)


def _shows_through(hit: Hit, text: str, masked: str) -> bool:
    if masked[hit.start : hit.end] == text[hit.start : hit.end]:
        return True
    # A rule that reads a stand-in and the words around it as one value has found nothing new.
    return hit.detector is not Detector.KNOWN and _is_mostly_unmasked(hit, masked)


def _is_mostly_unmasked(hit: Hit, masked: str) -> bool:
    return 2 * sum(map(len, WORD.findall(masked, hit.start, hit.end))) > hit.end - hit.start
