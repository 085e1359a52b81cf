"""Writes spoken forms as they would be typed, so that the text detectors know them."""

import re
from collections.abc import Iterator

from scrubgate.media.sound.numerals import long_numbers, numerals, numerals_of_other_languages
from scrubgate.media.sound.words import Change, Word, rewritten, text_of

_LETTER = r"(?:double[ -])?[^\W\d_](?![\w'’])(?:,? (?:as in|for|like) [^\W\d_]+)?"
_SPELLED = re.compile(rf"(?i)(?<![\w'’]){_LETTER}(?:(?:-|[,.]? |\.){_LETTER}){{2,}}")
# Whisper also writes spelled letters as one word in capitals, or in clumps.
_SAID_TO_BE_SPELLED = re.compile(
    r"\b(?i:spel(?:l|led|t|ling))(?: (?:it|that|is|as))*[,:.]? ([A-Z][A-Z, .-]+[A-Z])\b"
)
_LEAST_LETTERS = 4

_SIGNS = {
    "dot": ".",
    "period": ".",
    "punto": ".",
    "punkt": ".",
    "underscore": "_",
    "dash": "-",
    "hyphen": "-",
    "plus": "+",
}
_SIGN = rf"(?:{'|'.join(_SIGNS)})"
_ENDING = r"(?:com|org|net|edu|gov|io|co|us|uk|ca|au|de|fr|es|nl|eu|info|biz|health|example|test)\b"
_COMMON = (
    "a about address again also am an and are as at available be but by can e-mail email find for from go he her "
    "here him his i in is it it's its look mail me more my now of on online or our out page please reach s she "
    "site so that that's the them there they this to today up us visit was we website which with work works you "
    "your"
)
_PART = rf"(?!(?:{'|'.join(_COMMON.split())})(?![\w.@-]|,? {_SIGN}\b))\w[\w'’.+-]{{0,40}}"
_HOST = rf"\w[\w-]{{0,40}}(?:[,.]? {_PART}){{0,3}}?(?:\.\w{{1,30}})*(?:\.|,? (?:dot|punto|punkt),? |\. (?=com\b|org\b)){_ENDING}"
_MORE_HOST = rf"(?:(?:\.| dot ){_ENDING})?"
_ADDRESS = re.compile(
    rf"(?i)(?<![\w'’.+-])(?P<parts>(?:{_PART},? ){{0,8}}{_PART})"
    rf"(?:,? (?:at(?: sign)?|arroba|arobase),? | ?@ ?)(?P<host>{_HOST}{_MORE_HOST})"
)
_MAIL = re.compile(r"(?i)mail|address|correo|courriel")
# The `at` can be lost, or heard as part of a word.
_AFTER_THE_WORD_MAIL = re.compile(
    rf"(?i)\be-?mail(?: address)?(?: is| to| me at| us at|[?:])[,:]? (?:it's |it is )?"
    rf"((?:[^\s@]+ ){{0,6}}?[^\s@]*(?:\.| dot ){_ENDING})"
)
_CUE_CHARS = 120


def as_typed(words: list[Word]) -> list[Word]:
    # Letters come first, since O is also a digit. Addresses may hold both.
    for find in (
        _spelled,
        _clumps,
        numerals,
        numerals_of_other_languages,
        _addresses,
        _garbled,
        long_numbers,
    ):
        words = rewritten(words, find(text_of(words)))
    return words


def _spelled(text: str) -> Iterator[Change]:
    for match in _SPELLED.finditer(text):
        said = re.findall(rf"(?i){_LETTER}", match[0])
        letters = "".join(each[7] * 2 if each.lower().startswith("double") else each[0] for each in said)
        if len(letters) >= _LEAST_LETTERS and len(set(letters.lower())) > 1:
            # People spell what the listener cannot guess, and that is nearly always a name.
            yield Change(*match.span(), letters.capitalize(), "name")


def _clumps(text: str) -> Iterator[Change]:
    for match in _SAID_TO_BE_SPELLED.finditer(text):
        yield Change(*match.span(1), "".join(filter(str.isalpha, match[1])).capitalize(), "name")


def _addresses(text: str) -> Iterator[Change]:
    for match in _ADDRESS.finditer(text):
        parts = list(re.finditer(r"[^\s,]+", match["parts"]))
        # A name that Whisper does not know comes as several words. Without a cue, only signs join words.
        if not _MAIL.search(text, max(0, match.start() - _CUE_CHARS), match.start()):
            first = len(parts) - 1
            while first > 1 and parts[first - 1][0].lower() in _SIGNS:
                first -= 2
            parts = parts[first:]
        start = match.start() + parts[0].start()
        yield Change(
            start,
            match.end(),
            f"{_joined(text[start : match.end('parts')])}@{_joined(match['host'])}",
            "email",
        )


def _garbled(text: str) -> Iterator[Change]:
    for match in _AFTER_THE_WORD_MAIL.finditer(text):
        yield Change(*match.span(1), _joined(match[1]), "id")


def _joined(said: str) -> str:
    return "".join(_SIGNS.get(word, word) for word in re.split(r"[\s,'’]+", said.lower())).replace("..", ".")
