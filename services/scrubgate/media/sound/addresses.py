"""Spoken email addresses, as they would be typed."""

import re
from collections.abc import Iterator

from scrubgate.media.sound.words import Change, Word, merged, rewritten, text_of

_SIGNS = {"underscore": "_", "dash": "-", "hyphen": "-", "plus": "+"}
_SIGNS |= dict.fromkeys(("dot", "period", "punto", "punkt"), ".")
_SIGN = rf"(?:{'|'.join(_SIGNS)})"
_ENDING = r"(?:com|org|net|edu|gov|io|co|us|uk|ca|au|de|fr|es|nl|eu|info|biz|health|example|test)\b"
_COMMON = (
    "a|about|address|again|also|am|an|and|are|as|at|available|be|but|by|can|e-mail|email|find|for|from|go|he|"
    "her|here|him|his|i|in|is|it|it's|its|look|mail|me|more|my|now|of|on|online|or|our|out|page|please|reach|"
    "she|site|so|that|that's|the|them|there|they|this|to|today|up|us|visit|was|we|website|which|with|work|"
    "works|you|your"
)
_PART = rf"(?!(?:{_COMMON})(?![\w.@'-]|,? {_SIGN}\b))\w[\w'’.+-]{{0,40}}"
_DOT = r"(?:\.|,? (?:dot|punto|punkt),? |\. (?=com\b|org\b))"
_HOST = rf"\w[\w-]{{0,40}}(?:,? {_PART}){{0,3}}?(?:\.\w{{1,30}}){{0,3}}{_DOT}{_ENDING}(?:{_DOT}{_ENDING})?"
_ADDRESS = re.compile(
    rf"(?i)(?<![\w'’.+-])(?P<name>{_PART}(?:,? {_SIGN},? {_PART}){{0,4}})"
    rf"(?:,? (?:at(?: sign)?|arroba|arobase),? | ?@ ?)(?P<host>{_HOST})"
)
_SITE = re.compile(rf"(?i)(?<![\w@.-])(?!www)\w[\w.-]{{0,80}}{_DOT}{_ENDING}(?![\w.-]*@)")
_CUE = re.compile(r"(?i)mail|correo|courriel|underscore|\bdot \w|\bsend (?:it|that|them) to")
_NOT_MAIL = re.compile(r"(?i)\b(?:go to|visit|website|site|log ?in|online)\b[^.?!\n]*$")
_CUE_WORDS = 20
# The last words before an address.
_OPENING = re.compile(r"(?i)(?:\b(?:is|it's|that's|be|(?:it|that|them|mail) to|(?:me|us) at)[,:]?|[.?!])$")
_MOST_WORDS_IN_A_NAME = 8


def with_addresses(words: list[Word]) -> list[Word]:
    """Of a conversation, since what marks an address is often the other speaker's question."""
    words = rewritten(words, _addresses(text_of(words)))
    words = rewritten(words, _garbled(text_of(words)))
    return [_whole(words, number) if _is_address(word) else word for number, word in enumerate(words)]


def _addresses(text: str) -> Iterator[Change]:
    for match in _ADDRESS.finditer(text):
        yield Change(*match.span(), f"{_joined(match['name'])}@{_joined(match['host'])}", "email")


def _garbled(text: str) -> Iterator[Change]:
    """The `at` can be lost, or heard as part of a word."""
    for match in _SITE.finditer(text):
        before = " ".join(text[max(0, match.start() - 200) : match.start()].split(" ")[-_CUE_WORDS:])
        if _CUE.search(before) and not _NOT_MAIL.search(before):
            yield Change(*match.span(), _joined(match[0]), "id")


def _is_address(word: Word) -> bool:
    return word.kind == "email" or (word.kind == "id" and any(map(str.isalpha, word.text)))


def _whole(words: list[Word], number: int) -> Word:
    """A name that Whisper does not know comes as several words. They go when the address goes."""
    before = words[max(0, number - _CUE_WORDS) : number]
    if not _CUE.search(text_of(before)):
        return words[number]
    counts = range(min(len(before), _MOST_WORDS_IN_A_NAME) + 1)
    count = next((n for n in counts if _OPENING.search(text_of(before[: len(before) - n]) or ".")), 2)
    times = (time for word in words[max(0, number - count) : number + 1] for time in word.times)
    return words[number]._replace(times=merged(times))


def _joined(said: str) -> str:
    words = re.split(r"[\s,'’]+", said.lower())
    return re.sub(r"\.+", ".", "".join(_SIGNS.get(word, word) for word in words)).strip(".")
