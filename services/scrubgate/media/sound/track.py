"""One sound track, of a sound file or a video, given as its decoded frames.

Times count samples from the first frame and ignore time stamps, so `read` and `toned` need the same frames.
A round is the track's own layout, and its edits with segments counted from the track's first.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from av import AudioFrame

from scrubgate.media.medium import Marked, Reading
from scrubgate.media.sound import tones
from scrubgate.media.sound.addresses import with_addresses
from scrubgate.media.sound.frames import spooled
from scrubgate.media.sound.hearing import heard, overheard
from scrubgate.media.sound.spoken import as_typed
from scrubgate.media.sound.voice import Channel, windows
from scrubgate.media.sound.words import Range, Word, merged, overlap, text_of
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_PROSE
from scrubgate.v1.media_pb2 import MediaFacts
from scrubgate.wire import Hint, Segment

STAND_IN = "stand-in"
_SEGMENT_CHARS = 16_000
_LONGEST_PAUSE_IN_A_SENTENCE = 2.0
_AROUND_A_TONE = 2.0
_SENTENCE_ENDS = tuple(".?!。？！")


def read(frames: Iterable[AudioFrame], *, hold_voices: bool = False) -> Reading:
    channels = [Channel(samples) for samples in spooled(frames).T]
    said: list[list[Word]] = [[] for _ in channels]
    for number, words in _hear(channels):
        said[number] += words
        if words and hold_voices:
            break
    return _reading(said)


def toned(frames: Iterable[AudioFrame], rounds: Sequence[Marked]) -> Iterator[AudioFrame]:
    return tones.toned(frames, tones.ranges(rounds))


def read_again(frames: Iterable[AudioFrame], rounds: Sequence[Marked]) -> Reading:
    """Of the clean track. Only speech around a tone is heard, and with no tone the frames are not decoded."""
    ranges = tones.ranges(rounds)
    if not ranges:
        return _reading([])
    channels = [Channel(samples, muted=ranges) for samples in spooled(frames).T]
    said = [_stand_ins(rounds, ranges) for _ in channels]
    for number, words in _hear(channels, ranges):
        # Whisper fills a gap with what it expects there.
        said[number] += [word for word in words if not _is_within(word, ranges)]
    return _reading([sorted(words, key=lambda word: word.start + word.end) for words in said])


def _hear(channels: list[Channel], near: list[Range] | None = None) -> Iterator[tuple[int, list[Word]]]:
    def wanted(number: int, stretch: Range) -> bool:
        if near and all(overlap(stretch, tone) < -_AROUND_A_TONE for tone in near):
            return False
        return not any(channels[number].echoes(other, stretch) for other in channels[:number])

    for find, hear in ((Channel.utterances, heard), (Channel.other_sounds, overheard)):
        for number, channel in enumerate(channels):
            for window in windows(stretch for stretch in find(channel) if wanted(number, stretch)):
                yield number, hear(channel, window)


def _stand_ins(rounds: Sequence[Marked], ranges: list[Range]) -> list[Word]:
    replacements: dict[int, str] = {}
    starts = [start for start, _ in ranges]
    for marked in rounds:
        for edit in marked.edits:
            for start, _ in tones.times_of(edit, marked):
                replacements.setdefault(bisect_right(starts, start) - 1, edit.replacement)
    return [Word(f" {text}", [ranges[number]], STAND_IN) for number, text in replacements.items()]


def _is_within(word: Word, ranges: list[Range]) -> bool:
    return all(any(first <= start and end <= last for first, last in ranges) for start, end in word.times)


def _reading(said: list[list[Word]]) -> Reading:
    """A sentence a line, the channels in turn, so that an answer follows its question."""
    unheard = merged(time for words in said for word in words if not word.text for time in word.times)
    typed = [as_typed([word for word in words if word.text]) for words in said]
    sentences = sorted(
        (each for words in typed for each in _sentences(words)), key=lambda each: each[0].start
    )
    words = with_addresses(
        [
            word
            for first, *rest in sentences
            for word in (first._replace(text=f"\n{first.text.lstrip()}"), *rest)
        ]
    )
    passages = list(_passages(words))
    values = [[word] for word in words if word.kind and word.kind != STAND_IN]
    return Reading(
        [
            *(Segment(text_of(words), Hint(ROLE_PROSE)) for words in passages),
            *(Segment(word.text.strip("\n .,?!"), Hint(ROLE_FIELD, kind=word.kind)) for (word,) in values),
        ],
        {
            "segments": [[(len(word.text), word.times) for word in words] for words in passages + values],
            "unheard": unheard,
        },
        MediaFacts(has_speech=any(word.kind != STAND_IN for words in said for word in words)),
    )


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
