"""From each channel's words to the segments that the detectors read."""

from collections.abc import Callable, Iterator
from itertools import groupby

from scrubgate.media.medium import Reading
from scrubgate.media.sound.addresses import with_addresses
from scrubgate.media.sound.spoken import as_typed
from scrubgate.media.sound.words import Range, Word, text_of
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_PROSE
from scrubgate.v1.media_pb2 import MediaFacts
from scrubgate.wire import Hint, Segment

STAND_IN = "stand-in"  # The kind of a word that stands where a tone is.

_SEGMENT_CHARS = 16_000
_LONGEST_PAUSE_IN_A_SENTENCE = 2.0
_SENTENCE_ENDS = tuple(".?!。？！")


def conversation(said: list[list[Word]]) -> list[Word]:
    """A sentence a line, the channels in turn, so that an answer follows its question."""
    sentences: list[list[Word]] = []
    for words in said:
        in_order = sorted((word for word in words if word.text), key=lambda word: word.start + word.end)
        sentences += _sentences(_between_stand_ins(as_typed, in_order))
    lines = (
        (first._replace(text=f"\n{first.text.lstrip()}"), *rest)
        for first, *rest in sorted(sentences, key=lambda sentence: sentence[0].start)
    )
    return _between_stand_ins(with_addresses, [word for line in lines for word in line])


def reading_of(words: list[Word], always_toned: list[Range]) -> Reading:
    """The running text, then each value that goes for the way it was said as a segment of its own."""
    passages = list(_passages(words))
    values = [[word] for word in words if word.kind not in ("", STAND_IN)]
    return Reading(
        [
            *(Segment(text_of(passage), Hint(ROLE_PROSE)) for passage in passages),
            *(Segment(word.text.strip("\n .,?!"), Hint(ROLE_FIELD, kind=word.kind)) for (word,) in values),
        ],
        {
            "segments": [[(len(word.text), word.times) for word in each] for each in passages + values],
            "passages": len(passages),
            "always_toned": always_toned,
        },
        MediaFacts(has_speech=bool(always_toned) or any(word.kind != STAND_IN for word in words)),
    )


def _between_stand_ins(change: Callable[[list[Word]], list[Word]], words: list[Word]) -> list[Word]:
    runs = groupby(words, lambda word: word.kind == STAND_IN)
    return [word for is_stand_in, run in runs for word in (run if is_stand_in else change(list(run)))]


def _passages(words: list[Word]) -> Iterator[list[Word]]:
    passage: list[Word] = []
    size = 0
    for word in words:
        if size > _SEGMENT_CHARS * (1 if word.text.startswith("\n") else 2):
            yield passage
            passage, size = [], 0
        passage.append(word if passage else word._replace(text=word.text.lstrip()))
        size += len(word.text)
    if passage:
        yield passage


def _sentences(words: list[Word]) -> Iterator[list[Word]]:
    sentence: list[Word] = []
    for word in words:
        if sentence and (
            sentence[-1].text.endswith(_SENTENCE_ENDS)
            or abs(word.start - sentence[-1].end) > _LONGEST_PAUSE_IN_A_SENTENCE
        ):
            yield sentence
            sentence = []
        sentence.append(word)
    if sentence:
        yield sentence
