"""Has the media service read a picture, sound or video, and clean it until a fresh reading shows nothing."""

import functools
import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from deid_engine.kinds import Kind
from deid_engine.sensitive import Category
from scrubgate import holds
from scrubgate.holds import Reason
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.gates import residual_hits, unexcused
from scrubgate.orchestrator.items import MAX_FILE_BYTES, GateHit, Held, Item
from scrubgate.orchestrator.planning import Change, Outcome
from scrubgate.v1.common_pb2 import SegmentBatch
from scrubgate.v1.media_pb2 import CleanRequest, CleanResponse, MediaFacts, MediaSettings, ReadResponse
from scrubgate.v1.parser_pb2 import EditBatch
from scrubgate.wire import MAX_MESSAGE_BYTES, Segment, unpack

ROUNDS = 3
_MAX_READING_BYTES = 256 << 20
_SHORTEST_WORD = 3
_WORD = re.compile(r"\w+")
_CLASSES = {Reason.IMAGE_SEXUAL: Reason.IMAGE_SEXUAL.value} | {
    each: holds.sensitive_code(each) for each in Category
}


def read(context: Context, item: Item) -> Iterator[SegmentBatch]:
    """Ends in a hold if the profile forbids what the file shows or says."""
    context.repeats.count(item.digest)
    for untrusted in _first_reading(context, item):
        item.media.MergeFrom(untrusted.facts)
        if untrusted.segments.texts:
            yield untrusted.segments
    if codes := [code for code in _objections(context, item.media) if code not in context.claim.release]:
        raise Held(min(codes, key=holds.RELEASABLE.__contains__))


def _first_reading(context: Context, item: Item) -> Iterator[ReadResponse]:
    call = functools.partial(context.workers.read_media, item, _settings(context, item))
    return context.repeats.once(f"read/{item.digest.hex()}", call, ReadResponse)


def _settings(context: Context, item: Item) -> MediaSettings:
    profile = context.profile
    return MediaSettings(
        format=item.format, keep_faces=profile.faces == "keep", hold_voices=profile.voices == "hold"
    )


def _objections(context: Context, untrusted: MediaFacts) -> Iterator[str]:
    if untrusted.has_speech and context.profile.voices == "hold":
        yield Reason.VOICE
    if untrusted.unclassified and not context.profile.fallback_allowed:
        yield Reason.IMAGE_UNCLASSIFIED
    for name in untrusted.classes:
        if name not in _CLASSES:
            raise Held(Reason.PARSER_CRASHED)
        if name == Reason.IMAGE_SEXUAL or context.profile.holds(Category(name)):
            yield _CLASSES[name]


class Removed:
    """The values that the first reading lost wherever they stood. No later reading may have one."""

    def __init__(self) -> None:
        self._kinds: dict[str, Kind] = {}
        self._kept: list[str] = []

    def note(self, segment: Segment, changes: list[Change]) -> None:
        position = 0
        for span, replacement in changes:
            value = segment.text[span.start : span.end]
            self._kept += [_plain(segment.text[position : span.start]), _plain(replacement)]
            position = span.end
            for each in (value, *(_WORD.findall(value) if span.kind is Kind.NAME else ())):
                if len(plain := _plain(each)) >= _SHORTEST_WORD:
                    self._kinds[plain] = span.kind
        self._kept.append(_plain(segment.text[position:]))

    @functools.cached_property
    def _gone(self) -> dict[str, Kind]:
        kept = f" {' | '.join(self._kept)} "
        return {value: kind for value, kind in self._kinds.items() if f" {value} " not in kept}

    def hits_in(self, reading: Segment) -> Iterator[GateHit]:
        words = list(_WORD.finditer(reading.text))
        folded = [word[0].casefold() for word in words]
        for count in {value.count(" ") + 1 for value in self._gone}:
            for first in range(len(words) - count + 1):
                if kind := self._gone.get(" ".join(folded[first : first + count])):
                    yield GateHit(
                        Reason.RESIDUAL, kind, reading, words[first].start(), words[first + count - 1].end()
                    )


def _plain(text: str) -> str:
    return " ".join(word.casefold() for word in _WORD.findall(text))


@dataclass(repr=False)
class _Round:
    """A reading, and what must go of it."""

    layout: list[bytes] = field(default_factory=list)
    edits: list[EditBatch] = field(default_factory=list)
    batches: list[SegmentBatch] = field(default_factory=list)
    facts: MediaFacts = field(default_factory=MediaFacts)

    def add(self, untrusted: ReadResponse) -> None:
        self.layout += filter(None, [untrusted.layout_chunk])
        self.batches += [untrusted.segments] if untrusted.segments.texts else []
        self.facts.MergeFrom(untrusted.facts)


def clean(context: Context, item: Item, removed: Removed, outcome: Outcome) -> None:
    """Fills the item's `clean` stream."""
    rounds = [_Round(edits=list(map(EditBatch.FromString, context.store.read(item.stream("edits")))))]
    for untrusted in _first_reading(context, item):
        rounds[0].add(untrusted)
    for _ in range(ROUNDS):
        again = _write(context, item, rounds)
        hits = list(_still_shown(context, item, again, removed, outcome.lookalikes))
        if not (hits or again.facts.codes or again.facts.faces):
            _count(context, item, outcome)
            return
        again.edits.append(_edits(hits))
        rounds.append(again)
    item.first_gate_hit = hits[0][1] if hits else None
    raise Held(Reason.RESIDUAL)


def _write(context: Context, item: Item, rounds: list[_Round]) -> _Round:
    call = functools.partial(context.workers.clean_media, item, _settings(context, item), _requests(rounds))
    replies: Iterable[CleanResponse]
    if context.repeats.copies[item.digest] > 1:
        edits = hashlib.sha256(repr([each.edits for each in rounds]).encode()).hexdigest()
        replies = context.repeats.once(f"clean/{item.digest.hex()}/{edits}", call, CleanResponse)
    else:
        replies = call()
    context.store.drop(item.stream("clean"))
    again, digest, size, reading_size = _Round(), hashlib.sha256(), 0, 0
    for untrusted in replies:
        size += len(untrusted.chunk)
        reading_size += untrusted.ByteSize() - len(untrusted.chunk)
        if size > MAX_FILE_BYTES or reading_size > _MAX_READING_BYTES:
            raise Held(Reason.LIMIT_SIZE)
        if untrusted.chunk:
            digest.update(untrusted.chunk)
            context.store.append(item.stream("clean"), untrusted.chunk)
        again.add(untrusted.reading)
        # They travel on in one message.
        if item.is_page and untrusted.ByteSize() < MAX_MESSAGE_BYTES // 2:
            item.texts = list(untrusted.texts)
    item.clean_digest = digest.digest()
    return again


def _requests(rounds: list[_Round]) -> Iterator[CleanRequest]:
    for number, each in enumerate(rounds, 1):
        yield CleanRequest(round=number)
        yield from (CleanRequest(layout_chunk=chunk) for chunk in each.layout)
        yield from (CleanRequest(edits=edits) for edits in each.edits)


def _still_shown(
    context: Context, item: Item, again: _Round, removed: Removed, lookalikes: set[str]
) -> Iterator[tuple[int, GateHit]]:
    """By segment. The models are not asked again: they would find something new each time."""
    offset = 0
    for batch in again.batches:
        readings = unpack(batch)
        numbers = {id(reading): number for number, reading in enumerate(readings, offset)}
        hits = [
            *residual_hits(context, batch, readings),
            *(hit for each in readings for hit in removed.hits_in(each)),
        ]
        yield from ((numbers[id(hit.reading)], hit) for hit in unexcused(context, item, hits, lookalikes))
        offset += len(readings)


def _edits(hits: list[tuple[int, GateHit]]) -> EditBatch:
    batch = EditBatch()
    for segment, start, end, kind in sorted((number, hit.start, hit.end, hit.kind) for number, hit in hits):
        if batch.segments and batch.segments[-1] == segment and start < batch.ends[-1]:
            batch.ends[-1] = max(end, batch.ends[-1])
        else:
            batch.MergeFrom(
                EditBatch(segments=[segment], starts=[start], ends=[end], replacements=[f"[{kind.upper()}]"])
            )
    return batch


def _count(context: Context, item: Item, outcome: Outcome) -> None:
    tally = outcome.tally
    tally.figures["faces_blurred"] += item.media.faces
    tally.figures["codes_covered"] += item.media.codes
    for category in map(Category, item.media.classes):
        (tally.sensitive_released if context.profile.holds(category) else tally.sensitive_flagged)[
            category
        ] += 1
