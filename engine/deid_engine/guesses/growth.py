"""Models stop short. These take in the rest of a name or an address."""

import re
from collections.abc import Iterator

from deid_engine.guesses.languages import Language
from deid_engine.lexicon import (
    CALENDAR,
    LETTER_FRAME,
    TITLES,
    fold,
    is_a_given_name,
    is_ordinary,
    is_ordinary_abroad,
    is_proper,
    is_region,
)

_NAME_WORD = r"[^\W\d_a-z][^\W\d_A-Z]++(?:[A-Z][a-z]++)?"
_NEXT_IN_A_NAME = re.compile(
    rf"(?:(?: [A-Z]\b\.?)?+ (?:(?:van|von|der|de|del|la|di|da|bin|al) ){{0,2}}|(?<=\b[A-Z])\. |[-'’])"
    rf"({_NAME_WORD})(?![\w@:/]|\.\w)"
)
_EARLIER_IN_A_NAME = re.compile(rf"(?<![\w@./])({_NAME_WORD})(?:(?: [A-Z]\.?)? |-)$")
_LAST_INITIAL = re.compile(r" [A-HJ-Z](?=\.(?!\w)| *[;,(\r\n]| *$)")
_FIRST_INITIALS = re.compile(r"(?<![\w.])(?:[A-Z]\. ?){1,3}$")
_MOST_WORDS_ADDED = 2

_ADDRESS_PART = re.compile(
    r"(?P<gap>[ \t,.#()/ºª°-]*+(?:\r?\n[ \t>?,]*+){0,2})(?P<part>s/n\b|[^\W_]++(?:['’-][^\W_]++|(?!))*+)"
)
_HOUSE_NUMBERS = re.compile(r"(?<![\w$€£:./-])(?:\d{1,6}[A-Za-z]?,? ){1,2}$")
_AT_A_CORNER = re.compile(r"\b(?:corner|junction|intersection) of $")
_CROSSING = re.compile(rf"\.? (?:and|&)(?: (?:{_NAME_WORD}|\d+(?:st|nd|rd|th))){{1,3}}")
_LETTERS, _YEAR = re.compile(r"\D+"), re.compile(r"(?:19|20)\d\d")
_UNITS = frozenset(
    [
        "apartment",
        "apt",
        "bldg",
        "box",
        "building",
        "eb",
        "esc",
        "fl",
        "flat",
        "floor",
        "km",
        "n",
        "no",
        "piso",
        "planta",
        "portal",
        "rm",
        "room",
        "ste",
        "suite",
        "unit",
    ]
)
_POSTCODE = re.compile(r"(?:[A-Z]{1,3}-)?\d{4,6}(?:-\d{3,4})?|\d\d-\d{3}|\d[A-Z]{2}|\d[A-Z]\d")
_SHORT_NUMBER = re.compile(
    r"[A-Z]{0,3}\d{1,4}[A-Za-zºª]{0,2}|s/?n|(?i:izq(?:da|uierda)?|d(?:cha|er|erecha)|bajo)"
)
_GOES_ON = re.compile(r":|@|\.\w|[./ -]\d{3}[. -]\d|\) ?\d{3}|/\d")  # A label, a link, a phone or a date.
_ENDS_A_SENTENCE = re.compile(r"\.\s")
_SMALL_WORDS = frozenset(
    [
        "a",
        "am",
        "an",
        "apt",
        "bei",
        "d",
        "da",
        "das",
        "de",
        "del",
        "der",
        "des",
        "di",
        "do",
        "dos",
        "du",
        "el",
        "en",
        "i",
        "im",
        "la",
        "las",
        "le",
        "los",
        "na",
        "nad",
        "no",
        "of",
        "pod",
        "sur",
        "u",
        "suite",
        "ste",
        "unit",
        "floor",
        "upon",
        "van",
        "y",
    ]
)
_MOST_PARTS, _MOST_WORDS_IN_A_ROW = 18, 6


def whole_name(text: str, start: int, end: int, language: Language) -> tuple[int, int]:
    for _ in range(_MOST_WORDS_ADDED):
        if (after := _NEXT_IN_A_NAME.match(text, end)) and _may_join(after[1], language):
            end = after.end()
        before = _EARLIER_IN_A_NAME.search(text, max(0, start - 40), start)
        if before and _is_listed(fold(before[1])) and _may_join(before[1], language):
            start = before.start()
    if initial := _LAST_INITIAL.match(text, end):
        end = initial.end()
    initials = _FIRST_INITIALS.search(text, max(0, start - 10), start)
    return initials.start() if initials else start, end


def _is_listed(folded_word: str) -> bool:
    return is_proper(folded_word) or is_a_given_name(folded_word)


def _may_join(word: str, language: Language) -> bool:
    folded = fold(word)
    if (
        not word[0].isupper()
        or folded in CALENDAR
        or folded in LETTER_FRAME
        or folded in TITLES
        or is_region(word)
    ):
        return False
    if language.capitalises_nouns:
        return is_proper(folded) and not language.has_word(folded)
    return is_proper(folded) or not (is_ordinary(folded) or language.has_word(folded))


def whole_address(text: str, start: int, end: int) -> tuple[int, int]:
    """On to the last thing that can close an address: a unit's number, a postcode, a state or a country."""
    numbers = None if text[start].isdecimal() else _HOUSE_NUMBERS.search(text, max(0, start - 16), start)
    words: list[str] = []
    is_lower_case = text[max(0, start - 16) : end + 16].islower()
    for part in _parts_after(text, end, is_lower_case):
        value = part["part"]
        earlier = words if part.start() > end else []  # Since the last thing that could close it.
        words = [*words, value] if _LETTERS.fullmatch(value) else []
        is_spelled_as_one = value.isupper() or (len(value) > 2 and (is_lower_case or value.istitle()))
        is_a_region = is_spelled_as_one and any(is_region(" ".join(words[at:])) for at in range(len(words)))
        is_a_postcode = _POSTCODE.fullmatch(value) and not (earlier and _YEAR.fullmatch(value))
        is_a_unit = _SHORT_NUMBER.fullmatch(value) and (not earlier or fold(earlier[-1]) in _UNITS)
        if not (words or is_a_postcode or is_a_unit):
            break
        if is_a_region or is_a_postcode or is_a_unit:
            end, words = part.end(), words[-3:]
        elif len(words) > _MOST_WORDS_IN_A_ROW:
            break
    corner = _AT_A_CORNER.search(text, max(0, start - 24), numbers.start() if numbers else start)
    if corner and (crossing := _CROSSING.match(text, end)):
        end = crossing.end()
    return min(each.start() for each in (corner, numbers) if each) if corner or numbers else start, end


def _parts_after(text: str, position: int, is_lower_case: bool) -> Iterator[re.Match[str]]:
    is_closed = False
    for _ in range(_MOST_PARTS):
        part = _ADDRESS_PART.match(text, position)
        if not part or _GOES_ON.match(text, part.end()):
            return
        value, gap = part["part"], part["gap"]
        is_number = bool(_POSTCODE.fullmatch(value) or _SHORT_NUMBER.fullmatch(value))
        is_a_word = not any(map(str.isdecimal, value))
        if not is_number and (
            not is_a_word
            or (value.islower() and value not in _SMALL_WORDS and not (is_lower_case and _is_a_place(value)))
        ):
            return
        # Past a postcode or a blank line, a new line is more often the next thing than the country.
        is_apart = gap.count("\n") > (0 if is_closed else 1) or (
            _ENDS_A_SENTENCE.match(gap) and text[max(0, position - 5) : position].isalnum()
        )
        if is_apart and not (_POSTCODE.fullmatch(value) or _opens_a_region(text, part.start("part"))):
            return
        is_closed = is_closed or (len(value) >= 5 and bool(_POSTCODE.fullmatch(value)))
        position = part.end()
        yield part


def _is_a_place(word: str) -> bool:
    return is_region(word) or not (is_ordinary(fold(word)) or is_ordinary_abroad(fold(word)))


def _opens_a_region(text: str, start: int) -> bool:
    words = text[start : start + 40].split()[:3]
    return any(is_region(" ".join(words[:count])) for count in (1, 2, 3))
