"""Whisper's words for one window of a channel, with their times. What it skips, it is given again."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer

from scrubgate.media.sound.voice import Channel
from scrubgate.media.sound.words import Range, Word, merged, overlap
from scrubgate.speech.model import RATE, whisper

_SECONDS_A_STEP = 0.02
_TOKENS_A_SECOND = 12  # More than anybody says: it bounds the cost of a loop.
_MOST_TOKENS = 224
_LOOP = re.compile(r"(?s)(.{1,24}?)\1{11,}|(.{4,60}?)\2{4,}")
# A word that lasts longer than this, and than its letters and digits explain, hides speech that was skipped.
_SPARE_SECONDS = 0.7
_SECONDS_A_LETTER, _SECONDS_A_DIGIT = 0.1, 0.5
_NEAR_SECONDS = 2.5
_TRIES = 3
_LONG_ENOUGH_TO_HALVE = 3.0
_SURE_OF_A_VOICE = 0.8
_LEAST_UNHEARD_SECONDS = 1.0
_SLIVER_SECONDS = 0.1


class Guess(NamedTuple):
    words: list[Word]
    rest: list[Range]  # After the last word.
    silence: float  # The chance that nobody speaks.
    confidence: float  # The mean log probability of a token.


def heard(channel: Channel, window: list[Range], tries: int = _TRIES) -> list[Word]:
    """A voice that yields no words at any try becomes a word with no text."""
    said = guess(channel, window)
    is_doubtful = said.silence > 0.6 or _surely_voiced(channel, window) < _LEAST_UNHEARD_SECONDS
    if not said.words or (is_doubtful and said.confidence < -1.2):
        return _heard_in_parts(channel, window, tries - 1)
    *words, last = said.words
    words.append(last._replace(times=merged([*last.times, *said.rest])))
    for slow in [word for word in words if _hides_speech(word, channel)]:
        if tries == 1:
            words.append(Word("", slow.times))
        elif slow in words:
            part = [_to_near_ends(time, window) for time in slow.times]
            if again := heard(channel, merged(part), tries - 1):
                words = [word for word in words if not _is_mostly_in(word, part)] + again
    return sorted(words, key=lambda word: word.start)


def _hides_speech(word: Word, channel: Channel) -> bool:
    # Capitals and lone letters may have been spelled.
    slow = sum(map(len, re.findall(r"\d|[A-Z]{2,}|\b[A-Za-z]\b", word.text)))
    usual = slow * _SECONDS_A_DIGIT + (len(_bare(word)) - slow) * _SECONDS_A_LETTER
    return sum(map(channel.voiced_seconds, word.times)) > usual + _SPARE_SECONDS


def _to_near_ends(time: Range, window: list[Range]) -> Range:
    """The words on either side of a skip take some of its time."""
    start, end = max(window, key=lambda stretch: overlap(stretch, time))
    return (
        start if time[0] - start < _NEAR_SECONDS else time[0],
        end if end - time[1] < _NEAR_SECONDS else time[1],
    )


def _is_mostly_in(word: Word, part: list[Range]) -> bool:
    shared = [overlap(time, each) for time in word.times for each in part]
    return max(shared) >= 0 and sum(max(0, each) for each in shared) >= word.seconds / 2


def overheard(channel: Channel, window: list[Range]) -> list[Word]:
    """Where no voice was detected, Whisper invents short phrases. So it must be sure, and say more."""
    said = guess(channel, window)
    is_speech = said.silence < 0.3 and said.confidence > -0.8 and len(set(map(_bare, said.words))) > 4
    return said.words if is_speech else []


def _heard_in_parts(channel: Channel, window: list[Range], tries: int) -> list[Word]:
    if _surely_voiced(channel, window) < _LEAST_UNHEARD_SECONDS:
        return []
    if not tries or sum(end - start for start, end in window) < _LONG_ENOUGH_TO_HALVE:
        return [Word("", window)]
    stretches = window if len(window) > 1 else channel.halves(window[0])
    middle = len(stretches) // 2
    return heard(channel, stretches[:middle], tries) + heard(channel, stretches[middle:], tries)


def _surely_voiced(channel: Channel, window: list[Range]) -> float:
    return sum(channel.voiced_seconds(stretch, _SURE_OF_A_VOICE) for stretch in window)


def _bare(word: Word) -> str:
    return "".join(filter(str.isalnum, word.text)).lower()


def guess(channel: Channel, window: list[Range]) -> Guess:
    model = whisper()
    sounds = [channel.sound(stretch) for stretch in window]
    sound = np.concatenate([each * (0.5 / np.abs(each).max(initial=0.01)) for each in sounds])
    # Padded as sound, as in training. Padding the spectrogram makes Whisper run on past the end.
    encoded = model.encode(pad_or_trim(model.feature_extractor(np.pad(sound, (0, 30 * RATE - len(sound))))))
    language = model.model.detect_language(encoded)[0][0][0].strip("<|>")
    tokenizer = Tokenizer(model.hf_tokenizer, True, "transcribe", language)
    prompt = [*tokenizer.sot_sequence, tokenizer.no_timestamps]
    most = min(_MOST_TOKENS, 16 + len(sound) * _TOKENS_A_SECOND // RATE)
    (result,) = model.model.generate(
        encoded,
        [prompt],
        beam_size=1,
        max_length=2 * most,  # It writes half as many.
        return_scores=True,
        return_no_speech_prob=True,
    )
    tokens = _before_any_loop([token for token in result.sequences_ids[0] if token < tokenizer.eot])
    if not any(map(str.isalnum, tokenizer.decode(tokens))):
        return Guess([], window, 1, 0)
    (aligned,) = model.model.align(
        encoded, tokenizer.sot_sequence, [tokens], max(16, len(sound) * 100 // RATE)
    )
    token_numbers, steps = np.array(aligned.alignments).T
    starts = steps[np.searchsorted(token_numbers, range(len(tokens) + 1))] * _SECONDS_A_STEP
    starts[0] = 0
    words = [
        Word(text, _placed((starts[first], starts[after]), channel, window))
        for text, first, after in _words(tokenizer, tokens)
    ]
    rest = _placed((starts[-1], len(sound) / RATE), channel, window)
    return Guess(words, rest, result.no_speech_prob, result.scores[0])


def _before_any_loop(tokens: list[int]) -> list[int]:
    loop = _LOOP.search("".join(map(chr, tokens)))
    return tokens[: loop.start() + len(loop[1] or loop[2])] if loop else tokens


def _words(tokenizer: Tokenizer, tokens: list[int]) -> Iterator[tuple[str, int, int]]:
    """Each word's text, and its stretch of the tokens."""
    word, first, at = "", 0, 0
    for text, parts in zip(*tokenizer.split_tokens_on_unicode(tokens), strict=True):
        # From Thai on, most scripts are written without spaces.
        if word.strip() and (text[:1].isspace() or (text[:1] >= "\u0e00" and text[:1].isalpha())):
            yield word, first, at
            word, first = "", at
        word, at = word + text, at + len(parts)
    yield word, first, len(tokens)


def _placed(in_window: Range, channel: Channel, window: list[Range]) -> list[Range]:
    """The times in the recording. A word does not reach across a seam for the sake of some silence."""
    parts: list[Range] = []
    offsets = accumulate((end - start for start, end in window), initial=0.0)
    for (start, end), offset in zip(window, offsets, strict=False):
        moved = (float(in_window[0]) - offset + start, float(in_window[1]) - offset + start)
        if overlap(moved, (start, end)) >= 0:
            parts.append((round(max(moved[0], start), 3), round(min(moved[1], end), 3)))
    voiced = [part for part in parts if channel.voiced_seconds(part) > _SLIVER_SECONDS]
    return voiced or [max(parts, key=lambda part: part[1] - part[0], default=(window[-1][1],) * 2)]
