"""Detector B: phone numbers and national ids, checked by phonenumbers and python-stdnum."""

import re
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

import phonenumbers
import re2

from deid_engine import data
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from deid_engine.pattern_set import PatternSet
from deid_engine.rules.shape import BLANK, without_stand_ins

_CONTEXT_REACH = 40
_MOST_GROUPS = 7
_SHORTEST_NUMBER = 7
_LONG_TEXT = 256
_MOST_PHONE_CHARACTERS = 64
_A_SCHEME, _A_LONG_NUMBER, _A_PLUS, _A_PHONE_WORD = _ALL_CUES = range(4)

_WORDS = data.load("national_ids")
_SCHEME_PHRASES = sorted(
    {phrase for scheme in _WORDS["schemes"] for phrase in scheme["names"] + scheme.get("context", [])}
)
_HAS_NUMBER = re.compile(r"\d(?:\D{0,3}+\d){3}")
_AMOUNT = re.compile(r"\d{1,6}\.\d\d")
_PHONE = re.compile(r"(?<![\w.+/-])[+(]{0,2}\d(?:[ ()./-]{0,3}+\d|(?!)){6,}+(?![\w:])")
_DATE_OR_DECIMAL = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?\b|\d\d?([-/.])\d\d?\2\d{2,4}(?: |$)|\+?\d++\.\d++$")
_BEYOND_RE2 = re.compile("[İı\ud800-\udfff]")  # It folds no i to these two, and reads no half of a pair.
_GROUP = re.compile(r"[^\W_]++")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|_")


def _any_of(phrases: list[str]) -> re.Pattern[str]:
    alternatives = "|".join(re.escape(phrase).replace(r"\ ", "[ _-]?") for phrase in phrases)
    return re.compile(rf"(?<![^\W_])(?:{alternatives})(?![^\W\d_])", re.IGNORECASE)


_PHONE_WORD = _any_of(_WORDS["phone_context"])


@cache
def _schemes(countries: frozenset[str]) -> list[tuple[dict[str, str], re.Pattern[str]]]:
    """A scheme's own name, such as "codice fiscale", counts everywhere; a vaguer word only in its country."""
    return [
        (
            scheme,
            _any_of(scheme["names"] + (scheme.get("context", []) if scheme["country"] in countries else [])),
        )
        for scheme in _WORDS["schemes"]
    ]


@cache
def _any_scheme() -> re.Pattern[str]:
    return _any_of(sorted(_SCHEME_PHRASES, key=len, reverse=True))


def _any_word(phrases: list[str]) -> str:
    choice = "|".join(re2.escape(phrase).replace(r"\ ", "[ _-]?") for phrase in phrases)
    return rf"(?:{choice})(?:$|[^a-z\n])"


_DIGITS = r"\p{Nd}(?:[ ()./-]{0,3}\p{Nd}){6}"
# Quick tests, which pass whatever `_phones` or `_ids` can use.
_CUES = {
    _A_SCHEME: rf"(?im)(?:^|[^a-z0-9\n]){_any_word(_SCHEME_PHRASES)}",
    _A_LONG_NUMBER: _DIGITS,
    _A_PLUS: rf"\+\(?{_DIGITS}",
    # The text before a number may be cut at any letter, and so may start with the word.
    _A_PHONE_WORD: f"(?im){_any_word(_WORDS['phone_context'])}",
}
_ANY_CUE = PatternSet([_CUES[each].encode() for each in _ALL_CUES], re2.Options(), len(_CUES))


@cache
def _finder(*cues: int) -> Any:
    return re2.compile("|".join(f"(?:{_CUES[each]})" for each in cues))


def _near(finder: Any, pattern: re.Pattern[str], text: str, reach: int = 0) -> Iterator[re.Match[str]]:
    """`re` is slow, so it reads only the lines that have a cue, or start within `reach` after one."""
    if len(text) < _LONG_TEXT or _is_beyond_re2(text):
        yield from pattern.finditer(text)
        return
    done = 0
    for cue in finder.finditer(text):
        if cue.end() + reach >= done:
            start = max(done, text.rfind("\n", 0, cue.start()) + 1)
            done = text.find("\n", cue.end() + reach) + 1 or len(text)
            yield from pattern.finditer(text, start, done)


def may_find(text: str) -> bool:
    return len(text) >= _SHORTEST_NUMBER and bool(_HAS_NUMBER.search(text)) and not _AMOUNT.fullmatch(text)


def find(text: str, label: str, countries: Collection[str]) -> list[Hit]:
    """`label` is the header or key over the text, and `countries` are two-letter codes."""
    if not may_find(text):
        return []
    prefix = _prefix(label)
    whole = without_stand_ins(prefix + text)
    cues = _ALL_CUES if _is_beyond_re2(whole) else _ANY_CUE.matching(whole.encode())
    may_dial = _A_PLUS in cues or (_A_LONG_NUMBER in cues and _A_PHONE_WORD in cues)
    if not may_dial and _A_SCHEME not in cues:
        return []
    regions = frozenset(country.lower().replace("uk", "gb") for country in countries)
    found = (
        *(_phones(whole, regions) if may_dial else ()),
        *(_ids(whole, regions) if _A_SCHEME in cues else ()),
    )
    spans = {(start, end, kind): rule for start, end, kind, rule in found}
    return [
        Hit(start - len(prefix), end - len(prefix), kind, whole[start:end], Detector.LIBRARIES, rule=rule)
        for (start, end, kind), rule in sorted(spans.items())
        if start >= len(prefix)
    ]


def _is_beyond_re2(text: str) -> bool:
    return not text.isascii() and _BEYOND_RE2.search(text) is not None


@lru_cache(4096)
def _prefix(label: str) -> str:
    return f"{_HUMP.sub(' ', label[-80:])}: "


def is_phone_number(digits: str, countries: Collection[str]) -> bool:
    """Only North American numbers and those with a trunk 0: most digits are valid somewhere else."""
    if not digits.isdecimal() or not 10 <= len(digits) <= 11:
        return False
    regions = {"GB" if country == "uk" else country.upper() for country in countries}
    return any(
        phonenumbers.is_valid_number(phonenumbers.parse(digits, region))
        for region in regions & phonenumbers.SUPPORTED_REGIONS
        if region in ("US", "CA") or (digits[0] == "0" and digits[1] != "0")
    )


def _phones(text: str, regions: frozenset[str]) -> Iterator[tuple[int, int, Kind, str]]:
    for run in _near(_finder(_A_PLUS, _A_PHONE_WORD), _PHONE, text, _CONTEXT_REACH):
        if len(run[0]) > _MOST_PHONE_CHARACTERS or _DATE_OR_DECIMAL.match(run[0]):
            continue
        before = text[max(0, run.start() - _CONTEXT_REACH) : run.start()].rpartition(BLANK)[2]
        if "+" in run[0]:
            candidates = ["ZZ"]  # The library's "no region": the number names its own.
        elif _PHONE_WORD.search(before):
            candidates = sorted(region.upper() for region in regions)
        else:
            continue
        for region in candidates:
            if matches := list(phonenumbers.PhoneNumberMatcher(run[0], region)):
                for match in matches:
                    yield run.start() + match.start, run.start() + match.end, Kind.PHONE, "phonenumbers"
                break


def _ids(text: str, countries: frozenset[str]) -> Iterator[tuple[int, int, Kind, str]]:
    for word in _near(_finder(_A_SCHEME), _any_scheme(), text):
        named = [scheme for scheme, names in _schemes(countries) if names.fullmatch(word[0])]
        for start, end in _numbers_after(text, word.end()) if named else ():
            for scheme in named:
                if import_module(f"stdnum.{scheme['module']}").is_valid(text[start:end]):
                    yield (
                        start,
                        end,
                        Kind(scheme.get("kind", "gov_id")),
                        scheme["module"],
                    )


def _numbers_after(text: str, offset: int) -> Iterator[tuple[int, int]]:
    """Every way to end the first number after a context word, which may be written in groups."""
    window = text[offset : offset + 2 * _CONTEXT_REACH].partition(BLANK)[0]
    groups = list(_GROUP.finditer(window))
    first = next((index for index, group in enumerate(groups) if not group[0].isalpha()), None)
    if first is None or groups[first].start() > _CONTEXT_REACH:
        return
    # A country code or a series may stand apart from the digits.
    has_series = first > 0 and groups[first - 1][0].isupper() and len(groups[first - 1][0]) <= 4
    for opening in groups[first - has_series : first + 1]:
        for closing in groups[first : first + _MOST_GROUPS]:
            number = window[opening.start() : closing.end()]
            if (
                _SHORTEST_NUMBER <= len(number) <= 30
                and "\n" not in number
                and not _DATE_OR_DECIMAL.match(number)
            ):
                yield offset + opening.start(), offset + closing.end()
