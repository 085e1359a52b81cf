"""Writes spelled words and numbers as they would be typed, so that the text detectors know them."""

import re
from collections.abc import Iterator

from scrubgate.media.sound.numerals import long_numbers, numerals, numerals_of_other_languages
from scrubgate.media.sound.words import Change, Word, merged, rewritten, text_of

_LETTER = r"(?!(?-i:I [a-z]{2}))(?:double[ -])?[^\W\d_](?![\w'’])(?:,? (?:as in|for|like) [^\W\d_]+)?"
_SPELLED = re.compile(rf"(?i)(?<![\w'’]){_LETTER}(?:(?:-|[,.]? |\.){_LETTER}){{2,}}")
_LEAST_LETTERS = 4
# Whisper also writes spelled letters in clumps of capitals, with some of them as words.
_LIKE_LETTERS = r"and|the|are|be|see|you|why|oh|a|in"
_CLUMPS = re.compile(rf"\b[A-Z]{{2,}}(?:(?:[-., ]+(?:{_LIKE_LETTERS}))*[-., ]+(?!I [a-z]{{2}})[A-Z]+)*\b")
_LEAST_CLUMPED_LETTERS, _SECONDS_A_SPELLED_LETTER = 5, 0.25

_STRAYS = {
    "name": re.compile(rf"[A-Z]{{2,}}|[A-HJ-Z]|{_LIKE_LETTERS}"),
    "id": re.compile(r"(?i)[\d\W]*\d|one|won|to|too|for|ate|oh|o|zero"),
    **dict.fromkeys(("phone", "card", "ssn"), re.compile(r"(?i)[\d\W]*\d|one|zero")),
}
_LONGEST_PAUSE_IN_A_VALUE = 1.0

_STREET = re.compile(
    r"(?i)\b\d+,? (?:(?!(?:minute|hour|mile|lane|way|on|in|the|of|to|and|a)s?\b)[a-z]+ ){1,2}"
    r"(?:street|avenue|road|boulevard|lane|drive|terrace)\b"
)


def as_typed(words: list[Word]) -> list[Word]:
    """Of one channel. Letters come first, since O is also a digit."""
    words = rewritten(words, _spelled(text_of(words)))
    words = rewritten(words, _clumps(words))
    for find in (numerals, numerals_of_other_languages, long_numbers, _streets):
        words = rewritten(words, find(text_of(words)))
    return [
        _with_strays(words, number) if word.kind in _STRAYS else word for number, word in enumerate(words)
    ]


def _spelled(text: str) -> Iterator[Change]:
    for match in _SPELLED.finditer(text):
        said = re.findall(rf"(?i){_LETTER}", match[0])
        letters = "".join(each[7] * 2 if each.lower().startswith("double") else each[0] for each in said)
        if len(letters) >= _LEAST_LETTERS and len(set(letters.lower())) > 1:
            # People spell what the listener cannot guess, and that is nearly always a name.
            yield Change(*match.span(), letters.capitalize(), "name")


def _clumps(words: list[Word]) -> Iterator[Change]:
    """Only the time that it takes tells a spelled word from one like UNESCO."""
    seconds = [word.seconds / len(word.text) for word in words for _ in word.text]
    for match in _CLUMPS.finditer(text_of(words)):
        letters = "".join(filter(str.isupper, match[0]))
        taken = sum(seconds[max(0, match.start() - 1) : match.end() + 1])
        if len(letters) >= _LEAST_CLUMPED_LETTERS and taken > len(letters) * _SECONDS_A_SPELLED_LETTER:
            yield Change(*match.span(), letters.capitalize(), "name")


def _streets(text: str) -> Iterator[Change]:
    return (Change(*match.span(), match[0].title().replace(",", "")) for match in _STREET.finditer(text))


def _with_strays(words: list[Word], number: int) -> Word:
    """A misheard digit or letter splits a value. The pieces keep their text, but go when the value goes."""
    value = words[number]
    times = list(value.times)
    for side in (reversed(words[max(0, number - 8) : number]), words[number + 1 : number + 9]):
        last, bridge = value, list[Word]()
        for word in side:
            bare = word.text.strip(" .,?!")
            if max(word.start - last.end, last.start - word.end) > _LONGEST_PAUSE_IN_A_VALUE:
                break
            if _STRAYS[value.kind].fullmatch(bare) and not (bridge and bare.islower() and bare != "one"):
                times += [time for each in (*bridge, word) for time in each.times]
                bridge = []
            elif bridge:
                break
            else:
                bridge = [word]
            last = word
    return value._replace(times=merged(times))
