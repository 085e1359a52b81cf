"""What a number format makes of a number, and the text that a format itself carries."""

import re
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

_BUILT_IN_DATES = {*range(14, 23), *range(27, 37), 45, 47, *range(50, 59), *range(71, 78), 81}
_LITERAL = r'"[^"]*"|\\.'
_SECTION = re.compile(rf"(?:{_LITERAL}|[_*].|[^;])+")
_NO_CODE = re.compile(rf"{_LITERAL}|[_*].|\[[^\]]*\]|general|[0#.]e[+-]", re.IGNORECASE)
_ELAPSED = re.compile(r"\[(?:h+|m+|s+)\]", re.IGNORECASE)
_CONDITION = re.compile(r"\[<=?(\d{1,15})\]")
_MASK_TOKEN = re.compile(rf"{_LITERAL}|\[[^\]]*\]|.")
# Digits that something divides, a row of zeros, or letters and then zeros. `\0` is an optional digit.
_IDENTIFIER = re.compile(".*[\0\1][^\0\1]+[\0\1].*|\1{5,}|[A-Za-z]+[- #]?\1{4,}")
_THOUSANDS = re.compile("[^\0\1]*\0{1,3}(?:[ .,'’]\0{3})*[ .,'’]\0\0[\0\1][^\0\1]*")
_TEXT = re.compile(rf"(?P<text>(?:{_LITERAL}|(?<=.) )+)|[_*].|\[\$(?P<currency>[^-\]]*)[^\]]*\]")
_MAX_FORMAT_CHARS = 255


class Shows(Enum):
    NUMBER = auto()
    DATE = auto()
    IDENTIFIER = auto()


class NumberFormat(NamedTuple):
    shows: Shows = Shows.NUMBER
    # For an identifier: the highest number that each mask is for. Digits are \0 (optional) and \1.
    masks: tuple[tuple[float, str], ...] = ()

    def masked(self, digits: str) -> str:
        """`531228410` as `000-00-0000` shows it."""
        mask = next((mask for highest, mask in self.masks if int(digits) <= highest), self.masks[-1][1])
        first = min(mask.index(place) for place in "\0\1" if place in mask)
        left, shown = list(digits), []
        for index in reversed(range(len(mask))):
            if mask[index] not in "\0\1":
                shown.append(mask[index])
            elif left:
                shown.append("".join(left) if index == first else left.pop())
            elif mask[index] == "\1":
                shown.append("0")
        return "".join(reversed(shown)).strip()


def number_format(format_id: int, code: str | None) -> NumberFormat:
    """A clock's format counts as a date's, since it may hide the day of a whole timestamp."""
    if code is None:
        return NumberFormat(Shows.DATE if format_id in _BUILT_IN_DATES else Shows.NUMBER)
    sections = _SECTION.findall(code)
    if not sections or _ELAPSED.search(code):
        return NumberFormat()
    codes = _NO_CODE.sub("", sections[0])
    if re.search("(?i)[dmyhs]", codes) and not re.search(r"[#?]|(?<![.,0])0", codes):  # As in `0.00 USD`.
        return NumberFormat(Shows.DATE)
    masks = []
    for section in sections:
        condition = _CONDITION.search(section)
        masks.append((float(condition[1] if condition else "inf"), _mask(section)))
        if not condition:
            break
    return NumberFormat(Shows.IDENTIFIER, tuple(masks)) if all(mask for _, mask in masks) else NumberFormat()


def _mask(section: str) -> str:
    mask = ""
    for token in _MASK_TOKEN.findall(section):
        if token in ("#", "0"):
            mask += "\0" if token == "#" else "\1"
        elif token[0] in '"\\' or token in "-+() ":
            mask += _unquoted(token)
        elif token[0] != "[":
            return ""
    return mask if _IDENTIFIER.fullmatch(mask) and not _THOUSANDS.fullmatch(mask) else ""


def _unquoted(literals: str) -> str:
    return re.sub(r'"([^"]*)"|\\(.)', lambda found: found[1] or found[2] or "", literals)


def cleaned_code(code: str, clean: Callable[[str], str]) -> str:
    """A format such as `0.00" per Oriel Vance"`, with its words cleaned."""

    def rewritten(found: re.Match[str]) -> str:
        text = _unquoted(found["text"]) if found["text"] else found["currency"] or ""
        if sum(map(str.isalnum, text)) < 2 or (new := clean(text)) == text:
            return found[0]
        return '"' + new.replace('"', '"\\""') + '"'

    result = _TEXT.sub(rewritten, code)
    return result if len(result) <= _MAX_FORMAT_CHARS else "General"
