"""Has the media service read a picture, sound or video, and clean it until a fresh reading shows nothing."""

import functools
import hashlib
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from deid_engine.sensitive import Category
from scrubgate import holds
from scrubgate.holds import Reason
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.gates import gate_hits, residual_hits, unexcused
from scrubgate.orchestrator.items import MAX_CLEAN_BYTES, GateHit, Held, Item
from scrubgate.orchestrator.leftovers import Removed, misreadings_of
from scrubgate.orchestrator.lookalikes import Lookalikes
from scrubgate.orchestrator.plans import Outcome
from scrubgate.v1.common_pb2 import SegmentBatch
from scrubgate.v1.media_pb2 import (
    CleanRequest,
    CleanResponse,
    MediaFacts,
    MediaSettings,
    ReadResponse,
    WholeReading,
)
from scrubgate.v1.parser_pb2 import EditBatch
from scrubgate.wire import MAX_MESSAGE_BYTES, Segment, unpack

Readings = list[list[Segment]]  # Batch by batch.

ROUNDS = 3
_MAX_READING_BYTES = 256 << 20
_MOST_REPAIRS = 50
_CLASSES: dict[str, str] = {Reason.IMAGE_SEXUAL: Reason.IMAGE_SEXUAL.value} | {
    each: holds.sensitive_code(each) for each in Category
}


def read(context: Context, item: Item) -> Iterator[SegmentBatch]:
    """Ends in a hold if the profile forbids what the file shows or says."""
    context.repeats.count(item.digest)
    for untrusted in _first_reading(context, item):
        item.media.MergeFrom(untrusted.facts)
        item.media.unclassified &= not item.is_radiograph
        if untrusted.segments.texts:
            yield untrusted.segments
    if codes := [code for code in _objections(context, item.media) if code not in context.claim.release]:
        raise Held(min(codes, key=holds.RELEASABLE.__contains__))


def _first_reading(context: Context, item: Item) -> Iterator[ReadResponse]:
    return context.repeats.once(f"read/{_key(item)}", functools.partial(_read, context, item), ReadResponse)


def _read(context: Context, item: Item) -> Iterator[ReadResponse]:
    """By an earlier job, if one read these very bytes."""
    settings, findings = _settings(context, item), context.media_findings
    if findings is None:
        yield from context.workers.read_media(item, settings)
        return
    slot = findings.slot(item.digest + settings.SerializeToString())
    [earlier] = findings.shelf.get([slot])
    if earlier is not None:
        yield from WholeReading.FromString(earlier).replies
        return
    whole, size = WholeReading(), 0
    for untrusted in context.workers.read_media(item, settings):
        if (size := size + untrusted.ByteSize()) <= _MAX_READING_BYTES:
            whole.replies.append(untrusted)
        yield untrusted
    if size <= _MAX_READING_BYTES:
        findings.shelf.put({slot: whole.SerializeToString()})


def _key(item: Item) -> str:
    return item.digest.hex() + "/radiograph" * item.is_radiograph


def _settings(context: Context, item: Item) -> MediaSettings:
    profile = context.profile
    return MediaSettings(
        format=item.format,
        keep_faces=profile.faces == "keep" or item.is_radiograph,
        is_radiograph=item.is_radiograph,
        hold_voices=profile.voices == "hold",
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
    for number in range(1, ROUNDS + 1):
        again = _write(context, item, rounds)
        readings = [unpack(batch) for batch in again.batches]
        hits = list(_still_shown(context, item, again, readings, removed, outcome.lookalikes))
        if not (hits or again.facts.codes or again.facts.faces):
            if item.format == "picture" and number < ROUNDS:
                hits = _seen_by_the_other_engine(context, item, readings, outcome.lookalikes)
            if not hits:
                _count(context, item, outcome)
                return
        again.edits.append(_edits(hits, readings))
        rounds.append(again)
    item.first_gate_hit = hits[0] if hits else None
    raise Held(Reason.RESIDUAL)


def _write(context: Context, item: Item, rounds: list[_Round]) -> _Round:
    call = functools.partial(context.workers.clean_media, item, _settings(context, item), _requests(rounds))
    replies: Iterable[CleanResponse]
    if context.repeats.copies[item.digest] > 1:
        edits = hashlib.sha256(repr([each.edits for each in rounds]).encode()).hexdigest()
        replies = context.repeats.once(f"clean/{_key(item)}/{edits}", call, CleanResponse)
    else:
        replies = call()
    context.store.drop(item.stream("clean"))
    again, digest, size, reading_size = _Round(), hashlib.sha256(), 0, 0
    for untrusted in replies:
        size += len(untrusted.chunk)
        reading_size += untrusted.ByteSize() - len(untrusted.chunk)
        if size > MAX_CLEAN_BYTES or reading_size > _MAX_READING_BYTES:
            raise Held(Reason.LIMIT_SIZE)
        if untrusted.chunk:
            digest.update(untrusted.chunk)
            context.store.append(item.stream("clean"), untrusted.chunk)
        again.add(untrusted.reading)
        # They travel on in one message.
        if item.is_page and untrusted.ByteSize() < MAX_MESSAGE_BYTES // 2:
            item.texts = list(untrusted.texts)
    if not (size and again.layout):  # Even a reading of no words has a layout.
        raise Held(Reason.PARSER_CRASHED)
    item.clean_digest = digest.digest()
    return again


def _requests(rounds: list[_Round]) -> Iterator[CleanRequest]:
    for number, each in enumerate(rounds, 1):
        yield CleanRequest(round=number)
        yield from (CleanRequest(layout_chunk=chunk) for chunk in each.layout)
        yield from (CleanRequest(edits=edits) for edits in each.edits)


def _still_shown(
    context: Context, item: Item, again: _Round, readings: Readings, removed: Removed, lookalikes: Lookalikes
) -> Iterator[GateHit]:
    """The models are not asked again: they would find something new each time."""
    for batch, segments in zip(again.batches, readings, strict=True):
        hits = itertools.chain(residual_hits(context, batch, segments), *map(removed.hits_in, segments))
        yield from unexcused(context, item, hits, lookalikes)


def _seen_by_the_other_engine(
    context: Context, item: Item, readings: Readings, lookalikes: Lookalikes
) -> list[GateHit]:
    """One misread letter should not cost a whole scan. What is painted for it meets the gates anew."""
    objections = list(gate_hits(context, item, context.store.read(item.stream("clean")), lookalikes))
    segments = list(itertools.chain.from_iterable(readings))
    return [hit for each in objections[:_MOST_REPAIRS] for hit in misreadings_of(each, segments)]


def _edits(hits: list[GateHit], readings: Readings) -> EditBatch:
    numbers = {id(each): number for number, each in enumerate(itertools.chain.from_iterable(readings))}
    batch = EditBatch()
    for segment, start, end, kind in sorted(
        (numbers[id(hit.reading)], hit.start, hit.end, hit.kind) for hit in hits
    ):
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
