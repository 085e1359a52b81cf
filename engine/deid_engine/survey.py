"""One job's detection: survey every text, freeze what was learned, then resolve and check."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from deid_engine import columns, ensemble, guesses, sensitive, stand_ins
from deid_engine.ensemble import Span, Stretch
from deid_engine.evidence import Evidence
from deid_engine.exemptions import Exemptions
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from deid_engine.known import Collector, KnownValues
from deid_engine.lexicon import WORD, is_region
from deid_engine.memo import remembering
from deid_engine.owner.matcher import Owner
from deid_engine.passage import Passage, Role

_SHORTEST_DEFINITION = 16
_WITHOUT_MENTIONS = (Role.CODE, Role.KEY, Role.IDENTIFIER)
_RELABELLED = (Kind.NAME, Kind.ORG, Kind.LOCATION, Kind.ACCOUNT)


@dataclass(frozen=True, kw_only=True)
class Settings:
    countries: Collection[str] = ("us", "uk", "ca", "au", "in")
    kept_kinds: Collection[Kind] = ()
    age_cap: int | None = 90
    fallback_allowed: bool = False
    full_read: bool = False
    deny_terms: Sequence[str] = field(default=(), repr=False)
    allow_terms: Sequence[str] = field(default=(), repr=False)
    owner_terms: Sequence[str] = field(default=(), repr=False)
    keep_patterns: Sequence[str] = field(default=(), repr=False)
    extra_patterns: Sequence[tuple[str, Kind]] = field(default=(), repr=False)


class Detected(NamedTuple):
    spans: list[Sequence[Span]]
    near_misses: list[Sequence[Hit]]
    failed: set[Detector]
    languages: Counter[str]


class Resolved(NamedTuple):
    spans: Sequence[Span]
    sensitive: Sequence[sensitive.Mention]
    allowed: int


class Survey:
    def __init__(
        self,
        settings: Settings,
        models: Mapping[Detector, guesses.Model],
        language_of: Callable[[str], str | None],
    ) -> None:
        self._settings = settings
        self._evidence = Evidence(settings.countries, settings.extra_patterns, settings.age_cap)
        self._exemptions = Exemptions(settings.allow_terms, settings.keep_patterns)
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
        self._collector = Collector()
        self._known: KnownValues | None = None
        self._owner: Owner | None = None
        self._hits_in = remembering(self._evidence.find)
        self._resolved_without_spans = remembering(lambda passage: self._resolved(passage, ()))
        self._residual_in = remembering(self._residual)

    def classify(self, samples_by_column: Sequence[Sequence[Passage]]) -> list[Kind | None]:
        hits = iter(self._read([sample for column in samples_by_column for sample in column]).hits)
        return [
            columns.infer(
                [(sample.text, _as_hits(ensemble.merge(sample.text, next(hits))[0])) for sample in column]
            )
            or (Kind.PHONE if self._evidence.are_all_phone_numbers(column) else None)
            for column in samples_by_column
        ]

    def detect(self, passages: Sequence[Passage]) -> Detected:
        reading = self._read(passages)
        detected = Detected([()] * len(passages), [()] * len(passages), reading.failed, reading.languages)
        for index, hits in enumerate(reading.hits):
            text = passages[index].text
            if len(text) > _SHORTEST_DEFINITION:
                self._collector.learn_definitions(text)
            if not hits:
                continue
            wanted = [hit for hit in hits if not self._is_kept(hit)]
            spans, detected.near_misses[index] = ensemble.merge(
                text, wanted, reading.read and reading.read[index]
            )
            detected.spans[index] = spans
            self._learn(text, spans)
            if len(wanted) < len(hits):
                # Kept kinds are learned too: they outvote the one mistake that takes a town for a person.
                self._learn(text, ensemble.merge(text, filter(self._is_kept, hits))[0])
        return detected

    def freeze(self) -> int:
        settings = self._settings
        self._known = self._collector.freeze(self._kept_kinds, settings.deny_terms, settings.allow_terms)
        self._owner = Owner(settings.owner_terms, self._collector.aliases) if settings.owner_terms else None
        self._collector = Collector()
        return len(self._known)

    def resolve(self, passage: Passage, surveyed: Sequence[Span]) -> Resolved:
        if not surveyed:
            return self._resolved_without_spans(passage)
        if len(surveyed) == 1 and _goes_whole(passage, surveyed) and not (self._owner or self._exemptions):
            return Resolved(surveyed, (), 0)
        return self._resolved(passage, surveyed)

    def residual(self, passage: Passage) -> list[Hit]:
        """What is still there in text that is about to ship. Shifted dates and stand-in IPs are included."""
        if stand_ins.SHAPE.fullmatch(passage.text):
            return []
        return self._residual_in(passage)

    def _resolved(self, passage: Passage, surveyed: Sequence[Span]) -> Resolved:
        spans = [self._as_the_job_sees_it(span) for span in surveyed]
        goes_whole = bool(spans) and _goes_whole(passage, spans)
        if not goes_whole:
            spans += map(ensemble.span_of, self._frozen().find(passage))
        if not spans and not self._owner:
            return Resolved([], _mentions(passage, []), 0)
        is_exempt = self._exemptions.within(passage.text)
        exempt = {(span.start, span.end) for span in spans if is_exempt(span.start, span.end)}
        spans = [span for span in spans if (span.start, span.end) not in exempt]
        if self._owner:
            spans += map(ensemble.span_of, self._owner.find(passage, is_exempt))
        final = ensemble.unite(passage.text, spans)
        return Resolved(final, [] if goes_whole and not exempt else _mentions(passage, final), len(exempt))

    def _residual(self, passage: Passage) -> list[Hit]:
        hits = self._evidence.of_rules(passage) + self._frozen().find(passage, unambiguous_only=True)
        hits = hits and [hit for hit in hits if not self._is_kept(hit)]
        if not hits:
            return []
        masked = stand_ins.SHAPE.sub(lambda found: " " * len(found[0]), passage.text)
        return [hit for hit in hits if _shows_through(hit, passage.text, masked)]

    def _read(self, passages: Sequence[Passage]) -> guesses.Reading:
        found = list(map(self._hits_in, passages))
        if not self._reader.models:
            return guesses.Reading(found, [])
        # A cell of a kind that is kept stays, so the models must still look for a person in it.
        certain = [[hit for hit in hits if not self._is_kept(hit)] for hits in found]
        unsettled = [
            index
            for index, passage in enumerate(passages)
            if not _is_settled(passage, certain[index]) and guesses.is_worth_reading(passage)
        ]
        reading = self._reader.read(
            [passages[each] for each in unsettled], [certain[each] for each in unsettled]
        )
        read: list[list[Stretch]] = [[] for _ in passages]
        for index, guessed, stretches in zip(unsettled, reading.hits, reading.read, strict=True):
            # A new list, since the old one may be remembered for another cell.
            found[index], read[index] = found[index] + _beside_the_header(found[index], guessed), stretches
        return replace(reading, hits=found, read=read)

    def _learn(self, text: str, spans: list[Span]) -> None:
        is_exempt = self._exemptions.within(text)
        for span in spans:
            if not is_exempt(span.start, span.end):
                self._collector.learn(span.kind, span.value, sure=not span.is_guess)
                if span.kind is Kind.ORG:
                    self._collector.learn_aliases(text, span.end, span.value)

    def _is_kept(self, hit: Hit) -> bool:
        if hit.kind not in self._may_be_kept:
            return False
        if hit.kind is Kind.DOMAIN and hit.detector is Detector.STRUCTURE:
            return False  # A relay's host name may be a person's own machine.
        return hit.kind in self._kept_kinds or (hit.kind is Kind.LOCATION and is_region(hit.value))

    def _as_the_job_sees_it(self, span: Span) -> Span:
        """One value gets one stand-in, even where a model took it for another kind."""
        if span.is_guess and span.kind in _RELABELLED and (known := self._frozen().verdict_on(span.value)):
            return span._replace(kind=known.kind, value=known.value or span.value)
        return span

    def _frozen(self) -> KnownValues:
        if self._known is None:
            raise RuntimeError("the survey has not been frozen")
        return self._known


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
    if passage.declared or passage.role in _WITHOUT_MENTIONS:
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
