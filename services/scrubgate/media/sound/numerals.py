"""Spoken numbers, as they would be typed."""

import re
from collections.abc import Iterator

from scrubgate.media.sound.words import Change

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), 2)
}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 1_000_000}
_REPEATS = {"double": 2, "triple": 3, "treble": 3}
_ZEROS = ("oh", "o", "nought")
_OTHER_LANGUAGES = (
    "cero uno dos tres cuatro cinco seis siete ocho nueve",
    "zéro un deux trois quatre cinq six sept huit neuf",
    "null eins zwei drei vier fünf sechs sieben acht neun",
    "zero uno due tre quattro cinque sei sette otto nove",
    "zero um dois três quatro cinco seis sete oito nove",
    "nul een twee drie vier vijf zes zeven acht negen",
)
_OTHER_DIGITS = {word: value for words in _OTHER_LANGUAGES for value, word in enumerate(words.split())}

_ITEM = rf"(?:\d+|{'|'.join([*_VALUES, *_SCALES, *_REPEATS, *_ZEROS])})(?![\w'’])"
_IN_WORDS = re.compile(rf"(?i)(?<![\w'’]){_ITEM}(?:(?:[ ,-]+|(?<=hundred) and |(?<=thousand) and ){_ITEM})*")
_OTHER_DIGIT = rf"\b(?:{'|'.join(_OTHER_DIGITS)})\b"
_IN_OTHER_WORDS = re.compile(rf"(?i){_OTHER_DIGIT}(?:[ ,.-]+{_OTHER_DIGIT}){{3,}}")

# What comes between the groups of a number: punctuation, the speaker's hesitation, the listener's nods.
_ASIDE = (
    r"(?:dash|hyphen|space|u[hm]+|er|then|and then|ok|okay|yes|yeah|yep|right|uh-huh|m+-?h?m+|to|too|for)"
)
_RUN = re.compile(
    rf"(?i)(?<![\d/:])(?:\+|\bplus |\()?\d+(?:[-–., ()?]{{1,4}}(?:{_ASIDE}[-,.? ]+){{0,2}}\d+(?![\d/:]))*"
)
_LEAST_DIGITS = 6
_YEAR = r"(?:19|20)\d\d"
_NOT_A_CODE = re.compile(
    r"(?i)\d{1,3}(?:,\d{3}){1,2}(?:\.\d+)?|[\d,. ]+000[,. ]?000|\d{1,4}[.,]\d\d|\d\.\d+"  # Quantities
    rf"|(?:\d\d?,? )?{_YEAR}(?:(?:[-–,. ]+| to | for )(?:{_YEAR}|\d\d?))*"  # Years, with a day or a count
    r"|[\d,.]{1,7}(?: (?:to|for) [\d,.]{1,7})|[1-9]\d*0(?:,? (?:to )?[1-9]\d*0)+"  # Ranges and round figures
    r"|\d\d?-\d\d?-\d{4}|\d{4}-\d\d-\d\d"  # Dates are the rules' to judge.
)
_COUNTING = "12345678910111213141516171819201098765432110"
_MONEY_BEFORE = re.compile(r"[$€£¥₹] ?$")
_UNIT_AFTER = re.compile(r"(?i) ?(?:%|percent|dollars|euros|pounds|cents|units|miles|people)")
_WHOLE_AMOUNT = re.compile(r"\d+(?:[,.]\d{3})*(?:[.,]\d+)?(?:, [\d,.]+)?")
_SOCIAL = re.compile(r"(?i)\b(?:social|ssn)\b")
_CUE_CHARS = 80


def numerals(text: str) -> Iterator[Change]:
    for match in _IN_WORDS.finditer(text):
        items = [item for item in re.findall(r"\w+", match[0].lower()) if item != "and"]
        words = [item for item in items if not item.isdigit()]
        # Alone, these are more often words than numbers.
        is_prose = items in (["one"], ["zero"]) or (len(items) == 2 and match[0].lower().startswith("oh,"))
        has_number = any(item.isdigit() or item in _VALUES for item in items)
        is_quantity = len(items) == 2 and items[0].isdigit() and items[1] in _SCALES
        if words and has_number and not is_prose and not is_quantity:
            yield Change(*match.span(), " ".join(_groups(items)))


def numerals_of_other_languages(text: str) -> Iterator[Change]:
    for match in _IN_OTHER_WORDS.finditer(text):
        digits = (_OTHER_DIGITS.get(word, "") for word in re.findall(r"\w+", match[0].lower()))
        yield Change(*match.span(), " ".join(map(str, digits)))


def long_numbers(text: str) -> Iterator[Change]:
    """Whisper groups digits as it likes and mishears some, so a long run goes whatever its shape."""
    for match in _RUN.finditer(text):
        digits = re.sub(r"\D", "", match[0])
        before = text[max(0, match.start() - _CUE_CHARS) : match.start()]
        has_unit = _MONEY_BEFORE.search(before) or _UNIT_AFTER.match(text, match.end())
        is_social = len(digits) == 9 and _SOCIAL.search(before)
        if len(digits) < _LEAST_DIGITS or (has_unit and _WHOLE_AMOUNT.fullmatch(match[0])):
            if re.fullmatch(r"\d(?:(?:,? |-)\d){2,}", match[0]) and digits not in _COUNTING:
                yield Change(*match.span(), digits)
        elif is_social:
            yield Change(*match.span(), f"{digits[:3]}-{digits[3:5]}-{digits[5:]}", "ssn")
        elif not _NOT_A_CODE.fullmatch(match[0]) and not (", " in match[0] and digits in _COUNTING):
            yield Change(*match.span(), *_shaped(digits, abroad=match[0][0] in "+pP"))


def _shaped(digits: str, *, abroad: bool) -> tuple[str, str]:
    if phone := re.fullmatch(r"1?([2-9]\d\d)(\d{3})(\d{4})", digits):
        return "({}) {}-{}".format(*phone.groups()), "phone"
    if abroad:
        return f"+{digits}", "phone"
    if len(digits) == 16:
        return " ".join(re.findall("....", digits)), "card"
    return digits, "id"


def _groups(items: list[str]) -> Iterator[str]:
    """`forty two` is one group, `four two` and `nineteen eighty` are two."""
    total, room, repeat = 0, 0, 1  # What is less than `room` still adds to the total.
    for item in items:
        value = _VALUES.get(item, 0)
        if item in _SCALES and room:
            # In `two thousand five hundred`, only the five is multiplied.
            room = _SCALES[item]
            total += total % 1000 * (room - 1)
        elif 0 < value < room:
            total, room = total + value, 10 if value >= 20 else 1
        else:
            if room:
                yield str(total)
            total, room = 0, 0
            if item in _REPEATS:
                repeat = _REPEATS[item]
            elif item.isdigit() or repeat > 1 or not value:
                group = item if item.isdigit() else str(_SCALES.get(item, value))
                yield group[0] * (repeat - 1) + group
                repeat = 1
            else:
                total, room = value, 10 if value >= 20 else 1
    if room:
        yield str(total)
