"""The re-check and the residual gate, over bytes that are about to ship."""

import functools
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from deid_engine import dates
from deid_engine.kinds import Kind
from deid_engine.owner.spellings import is_only_common_words
from scrubgate.file_formats import FIXED_TERM
from scrubgate.holds import Reason
from scrubgate.orchestrator import fixed_terms
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import GateHit, Held, Item
from scrubgate.orchestrator.lookalikes import Lookalikes
from scrubgate.orchestrator.overlap import answered, buffered
from scrubgate.policy import KEEP
from scrubgate.spans import stretches_of
from scrubgate.v1.common_pb2 import ROLE_CODE, SegmentBatch, SpanBatch
from scrubgate.v1.detector_pb2 import ResidualRequest
from scrubgate.v1.recheck_pb2 import CheckResponse
from scrubgate.wire import FileFailure, Segment, hints_of, unpack

_KINDS = frozenset({*Kind, "health_id"})
_DATE_KINDS = frozenset({Kind.DATE, Kind.DOB})
_LONGEST_DATE = 64
_SPACES, _EDGE = re.compile(r"\s+"), re.compile(r"(?<!\w)|(?!\w)")
_LONGEST_SURROGATE, _MOST_SURROGATE_WORDS = 80, 6
_WORD = re.compile(r"[^\W_]+")
_DATES_REMEMBERED = 1 << 16


def gate_hits(
    context: Context,
    item: Item,
    clean: Iterable[bytes],
    lookalikes: Lookalikes,
    on_read: Callable[[CheckResponse], None] = lambda untrusted: None,
) -> Iterator[GateHit]:
    written = _Written(lookalikes, cuts_dates=context.profile.dates == "year")
    return _unexcused(context, item, _all_hits(context, item, clean, written, on_read), written)


def unexcused(
    context: Context, item: Item, hits: Iterable[GateHit], lookalikes: Lookalikes
) -> Iterator[GateHit]:
    """`lookalikes` are the replacements written into this item that look like real values."""
    return _unexcused(context, item, hits, _Written(lookalikes, cuts_dates=context.profile.dates == "year"))


def _unexcused(
    context: Context, item: Item, hits: Iterable[GateHit], written: "_Written"
) -> Iterator[GateHit]:
    guesses = functools.lru_cache(1)(dates.guesses)
    names = [each.name for each in item.family()] if context.policy.fields else []
    for hit in hits:
        text = hit.reading.text
        if (
            hit.reason == Reason.OWNER_IDENTITY
            or not (
                written.covers(text[hit.start : hit.end], hit.kind)
                or written.surrounds(text, hit.start, hit.end)
                or (context.invented and written.hides(text, hit.start, hit.end, context.invented))
                or hit.kind in context.profile.kept_kinds
                or _is_part_of_a_fixed_term(hit)
                or fixed_terms.is_a_maker(context, hit.reading.hint, hit.kind)
                or context.field_rules.action(hit.reading.hint, names) == KEEP
                or context.exemptions.within(text)(hit.start, hit.end)
                # The parser may have had a label that this reading lacks, and seen that the number is an id.
                or (_may_be_a_guess(hit) and (hit.start, hit.end) in guesses(text, hit.reading.hint.label))
                or written.is_part_of_a_date(
                    text[hit.start : hit.end], hit.kind
                )  # Last, since it is a search.
            )
        ):
            yield hit


def _is_part_of_a_fixed_term(hit: GateHit) -> bool:
    text, hint = hit.reading.text, hit.reading.hint
    is_fixed = hit.reason == Reason.RESIDUAL and hint[:2] == (ROLE_CODE, FIXED_TERM)
    return is_fixed and fixed_terms.may_stay(hit.kind, text[hit.start : hit.end], hint.path)


def _may_be_a_guess(hit: GateHit) -> bool:
    return hit.reason == Reason.RESIDUAL and hit.kind == Kind.DATE


def residual_hits(context: Context, batch: SegmentBatch, readings: list[Segment]) -> Iterator[GateHit]:
    """Each hit holds the very reading that it is in, since two frames may read the same."""
    for index, start, end, kind in _of_known_kinds(_residual_in(context, batch), batch.texts[:]):
        yield GateHit(Reason.RESIDUAL, kind, readings[index], start, end)


def _residual_in(context: Context, batch: SegmentBatch) -> SpanBatch:
    workers = context.workers
    hits: SpanBatch = workers.ask(workers.detector.Residual, ResidualRequest(readings=batch)).hits
    return hits


def _of_known_kinds(untrusted: SpanBatch, texts: Sequence[str]) -> Iterator[tuple[int, int, int, str]]:
    for index, start, end, kind in stretches_of(untrusted, texts):
        if kind not in _KINDS:
            raise Held(Reason.RECHECK_UNREADABLE)
        yield index, start, end, kind


def _hits(
    reason: Reason, untrusted: SpanBatch, readings: SegmentBatch, written: "_Written"
) -> Iterator[GateHit]:
    """Without those that are plainly replacements: a log has one on every line."""
    texts, hints = readings.texts[:], hints_of(readings)
    for index, start, end, kind in _of_known_kinds(untrusted, texts):
        if not written.has(texts[index][start:end], kind):
            reading = Segment(texts[index], hints[index], readings.records[index])
            yield GateHit(reason, Kind.MRN if kind == "health_id" else kind, reading, start, end)


def _all_hits(
    context: Context,
    item: Item,
    clean: Iterable[bytes],
    written: "_Written",
    on_read: Callable[[CheckResponse], None],
) -> Iterator[GateHit]:
    checked = buffered(context.store, item.stream("readings"), _checked(context, item, clean))
    replies = map(CheckResponse.FromString, checked)
    try:
        calls = context.workers.detector_calls
        for untrusted, residual in answered(
            lambda each: _residual_in(context, each.readings), replies, calls
        ):
            yield from _owner_hits(context, untrusted)
            yield from _hits(Reason.RESIDUAL, residual, untrusted.readings, written)
            yield from _hits(Reason.RECHECK_HIT, untrusted.findings, untrusted.readings, written)
            on_read(untrusted)
    except FileFailure:
        raise Held(Reason.RECHECK_UNREADABLE) from None
    finally:
        checked.close()


def _checked(context: Context, item: Item, clean: Iterable[bytes]) -> Iterator[bytes]:
    check = functools.partial(context.workers.check, item, clean, context.owner_terms)
    try:
        key = item.clean_digest.hex()
        for untrusted in context.repeats.once(f"check/{key}", check, CheckResponse) if key else check():
            yield untrusted.SerializeToString()
    except Held as held:
        is_telling = held.code.startswith(("limit_", "missing_"))
        raise Held(held.code if is_telling else Reason.RECHECK_UNREADABLE) from None


def _owner_hits(context: Context, untrusted: CheckResponse) -> Iterator[GateHit]:
    """Nothing excuses a term. What comes close to one may be another word, or kept by the policy."""
    readings = unpack(untrusted.readings) if untrusted.owner.segments else []
    for index, start, end, kind in stretches_of(untrusted.owner, untrusted.readings.texts):
        text = readings[index].text
        if kind != "owner_near" or not (
            is_only_common_words(text[start:end]) or context.exemptions.within(text)(start, end)
        ):
            yield GateHit(Reason.OWNER_IDENTITY, Kind.ORG, readings[index], start, end)


class _Written:
    def __init__(self, lookalikes: Lookalikes, *, cuts_dates: bool = False) -> None:
        self._lookalikes = lookalikes
        self._cuts_dates = cuts_dates
        self._parts: dict[str, bool] = {}

    def has(self, value: str, kind: str) -> bool:
        """A quick test, for the hits that a log has on every line."""
        return (kind in _DATE_KINDS and self._parts.get(value)) or value in self._lookalikes

    def covers(self, value: str, kind: str) -> bool:
        value = " ".join(value.split())
        return value in self._lookalikes or (kind in _DATE_KINDS and self._is_a_cut_date(value))

    def is_part_of_a_date(self, value: str, kind: str) -> bool:
        """The re-check reports a date without the weekday, time and zone that were written with it."""
        if kind not in _DATE_KINDS:
            return False
        if value not in self._parts:
            if len(self._parts) == _DATES_REMEMBERED:
                self._parts.clear()
            self._parts[value] = self._lookalikes.has_a_part(" ".join(value.split()))
        return self._parts[value]

    def _is_a_cut_date(self, value: str) -> bool:
        """A typed date that is cut to its year is written as 1 January."""
        year = dates.new_year_in(value)
        return year in self._lookalikes if year else year == "" and self._cuts_dates

    def surrounds(self, text: str, start: int, end: int) -> bool:
        """Whether it is a word of a replacement that stands here, as `ET` is of a date with its zone."""
        value = text[start:end]
        if not value.isalpha():
            return False
        before = _SPACES.sub(" ", text[max(0, start - _LONGEST_DATE) : start])
        after = _SPACES.sub(" ", text[end : end + _LONGEST_DATE])
        return any(
            before[first.start() :] + value + after[: last.start()] in self._lookalikes
            for first in _EDGE.finditer(before)
            for last in _EDGE.finditer(after)
        )

    def hides(self, text: str, start: int, end: int, invented: Collection[str]) -> bool:
        """Whether it is mostly surrogates that were written here: a rule may take a part of one, or more."""
        window = (max(0, start - _LONGEST_SURROGATE), end + _LONGEST_SURROGATE)
        words = [word.span() for word in _WORD.finditer(text, *window)]
        showing = {at for at in range(start, end) if text[at].isalnum()}
        for number, (first, _) in enumerate(words):
            for _, last in words[number : number + _MOST_SURROGATE_WORDS] if first < end else ():
                if (value := " ".join(text[first:last].split())) in invented and value in self._lookalikes:
                    showing.difference_update(range(first, last))
        return 2 * len(showing) < sum(map(str.isalnum, text[start:end]))
