"""One sound track, of a sound file or a video, given as its decoded frames.

Times count samples from the first frame and ignore time stamps, so `read` and `toned` need the same frames.
A round is the track's own layout, and its edits with segments counted from the track's first.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from av import AudioFrame

from scrubgate.media.medium import Marked, Reading
from scrubgate.media.sound import tones, transcript
from scrubgate.media.sound.frames import spooled
from scrubgate.media.sound.hearing import heard, overheard
from scrubgate.media.sound.transcript import STAND_IN
from scrubgate.media.sound.voice import Channel, windows
from scrubgate.media.sound.words import Range, Word, merged, overlap

_AROUND_A_TONE = 2.0


def read(frames: Iterable[AudioFrame], *, hold_voices: bool = False) -> Reading:
    channels = [Channel(samples) for samples in spooled(frames).T]
    said: list[list[Word]] = [[] for _ in channels]
    for number, words in _hear(channels):
        said[number] += words
        if words and hold_voices:
            break
    reading = transcript.reading_of(transcript.conversation(said), _unheard(said))
    reading.layout["voice_level"] = max(channel.voice_level() for channel in channels)
    return reading


def toned(frames: Iterable[AudioFrame], rounds: Sequence[Marked]) -> Iterator[AudioFrame]:
    return tones.toned(frames, tones.ranges(rounds), rounds[0].layout.get("voice_level", 1))


def read_again(frames: Iterable[AudioFrame], rounds: Sequence[Marked]) -> Reading:
    """Of the clean track. Only speech around a tone is heard, and with no tone the frames are not decoded."""
    ranges = tones.ranges(rounds)
    channels = [Channel(samples, muted=ranges) for samples in spooled(frames if ranges else ()).T]
    said = [_stand_ins(rounds, ranges) for _ in channels]
    for number, words in _hear(channels, ranges):
        # Whisper fills a gap with what it expects there.
        said[number] += [word for word in words if not _is_within(word, ranges)]
    words = transcript.conversation(said)
    # No rule knows these by their text, so they are counted as still to be covered, as a barcode is.
    left = [time for word in _left_over(words, rounds[0]) for time in word.times]
    reading = transcript.reading_of(words, left)
    reading.facts.codes = len(left)
    return reading


def _unheard(said: list[list[Word]]) -> list[Range]:
    return merged(time for words in said for word in words if not word.text for time in word.times)


def _left_over(words: list[Word], first: Marked) -> Iterator[Word]:
    """Values that the first hearing missed. One that it found, and the policy kept, is kept again."""
    edited = {edit.segment for edit in first.edits}
    values = list(enumerate(first.layout["segments"]))[first.layout["passages"] :]
    kept = [tuple(time) for number, ((_, times),) in values if number not in edited for time in times]
    for word in words:
        if word.kind not in ("", STAND_IN) and all(
            overlap((word.start, word.end), each) <= 0 for each in kept
        ):
            yield word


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
