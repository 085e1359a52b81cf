"""The form of a text that rules read: one byte for each code point, with stand-ins blanked out.

Offsets in it are offsets in the text, and a pattern needs no Unicode tables, which keeps RE2's
automata small. Latin-1 stays as it is; any other character becomes the byte of its class.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache

import re2

from deid_engine.stand_ins import SHAPE

BLANK = "\x1a"
FIELD_START = "\x02"

_CLASSES = {"Lu": "\x81", "Lt": "\x81", "Ll": "\x82", "Mn": "\x82", "Lo": "\x83", "Lm": "\x83", "Mc": "\x83"}
_CLASSES |= {"Zs": " ", "Zl": "\n", "Zp": "\n", "Pd": "-"}
_PUNCTUATION = {"‘": "'", "’": "'", "′": "'", "“": '"', "”": '"', "„": '"', "″": '"', "—": "\x84", "：": ":"}

_BEYOND_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*+")  # Spelled so, it is sought quickly.
_SHAPE = re2.compile(SHAPE.pattern.encode())
_STAND_IN = re2.compile(rf"{SHAPE.pattern}|\b\d{{3}}XX\b".encode())


@lru_cache(maxsize=8192)
def _class_of(character: str) -> str:
    if character < "\x80" or "\xa0" < character <= "\xff":
        return character
    return _PUNCTUATION.get(character) or _CLASSES.get(unicodedata.category(character), "\x84")


def shape_of(text: str) -> bytes:
    if not text.isascii():
        text = _BEYOND_ASCII.sub(lambda run: "".join(map(_class_of, run[0])), text)
    return text.encode("latin-1")


def without_stand_ins(text: str, sparing: Collection[tuple[int, int]] = ()) -> str:
    """The same length of text, with each stand-in overwritten by BLANK."""
    if not may_hold_a_stand_in(text):
        return text
    return _overwritten(text, (each for each in _stand_ins(text) if each not in sparing), BLANK)


def without_capped_ages(text: str, cap: int) -> str:
    """`90+` stands in for a high age, and is no part of a number before it."""
    return re.sub(rf"(\d[A-Za-z]*+ ){cap}\+(?![\d(])", r"\g<1>" + BLANK * len(f"{cap}+"), text)


def with_spaces_for_stand_ins(text: str) -> str:
    """Whatever has a stand-in's shape, even at the start of a longer word."""
    if not may_hold_a_stand_in(text):
        return text
    return _overwritten(
        text, (match.span() for match in _SHAPE.finditer(text.encode("ascii", "replace"))), " "
    )


def _overwritten(text: str, stretches: Iterable[tuple[int, int]], filler: str) -> str:
    pieces = []
    copied = 0
    for start, end in stretches:
        pieces += [text[copied:start], filler * (end - start)]
        copied = end
    return "".join(pieces) + text[copied:]


def doubtful_stand_ins(text: str) -> list[tuple[int, int]]:
    """Those such as `ACCOUNT_0123456789`, which is far more often someone's data than a stand-in."""
    return [(start, end) for start, end in _stand_ins(text) if text[start:end].rpartition("_")[2].isdigit()]


def may_hold_a_stand_in(text: str) -> bool:
    return "_" in text or ".invalid" in text or "XX" in text


@lru_cache(2)  # The rules, the libraries and the residual gate ask about the same text in turn.
def _stand_ins(text: str) -> list[tuple[int, int]]:
    if not may_hold_a_stand_in(text):
        return []
    plain = text.encode("ascii", "replace")
    return [
        (start, end)
        for start, end in (match.span() for match in _STAND_IN.finditer(plain))
        # Not the start of a longer value.
        if not (plain[start : start + 1].isupper() and plain[end : end + 1].isalnum())
    ]


@lru_cache(4096)
def labelled(label: str) -> str:
    """What goes before a field's text, so that "Phone 2 (home)" reads as "Phone:" does."""
    words = label[-80:].partition("(")[0].rstrip("0123456789 _-.:*?[]\t\r\n")
    return f"{without_stand_ins(words)}:{FIELD_START}" if words else ""
