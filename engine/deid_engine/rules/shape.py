"""The form of a text that rules read: one byte for each code point, with stand-ins blanked out.

Offsets in it are offsets in the text, and a pattern needs no Unicode tables, which keeps RE2's
automata small. Latin-1 stays as it is; any other character becomes the byte of its class.
"""

import unicodedata
from functools import lru_cache

import re2

from deid_engine.kinds import Kind

BLANK = "\x1a"
FIELD_START = "\x02"

_CLASSES = {"Lu": "\x81", "Lt": "\x81", "Ll": "\x82", "Mn": "\x82", "Lo": "\x83", "Lm": "\x83", "Mc": "\x83"}
_CLASSES |= {"Zs": " ", "Zl": "\n", "Zp": "\n", "Pd": "-"}
_PUNCTUATION = {"‘": "'", "’": "'", "′": "'", "“": '"', "”": '"', "„": '"', "″": '"', "—": "\x84", "：": ":"}

_HEX = "[0-9a-f]{10}(?:[0-9a-f]{6})?"
_KINDS = "|".join(kind.name for kind in Kind)
_STAND_IN = re2.compile(
    rf"\[[A-Z][A-Z_]*_{_HEX}\]|(?:{_KINDS})_{_HEX}(?:\b|_)"
    rf"|(?:(?:user_)?{_HEX}@)?[0-9a-z]*[0-9a-f]{{6}}\.invalid\b"
    r"|\b\d{3}XX\b".encode()
)


@lru_cache(maxsize=8192)
def _class_of(character: str) -> str:
    if character < "\x80" or "\xa0" < character <= "\xff":
        return character
    return _PUNCTUATION.get(character) or _CLASSES.get(unicodedata.category(character), "\x84")


def shape_of(text: str) -> bytes:
    if not text.isascii():
        text = text.translate({ord(character): _class_of(character) for character in set(text)})
    return text.encode("latin-1")


def without_stand_ins(text: str) -> str:
    """The same length of text, with each stand-in overwritten by BLANK."""
    if "_" not in text and ".invalid" not in text and "XX" not in text:
        return text
    pieces = []
    copied = 0
    for match in _STAND_IN.finditer(text.encode("ascii", "replace")):
        start, end = match.span()
        pieces += [text[copied:start], BLANK * (end - start)]
        copied = end
    return "".join(pieces) + text[copied:]


def labelled(label: str) -> str:
    """What goes before a field's text, so that "Phone 2 (home)" reads as "Phone:" does."""
    words = label[-80:].partition("(")[0].rstrip("0123456789 _-.:*?[]\t\r\n")
    return f"{without_stand_ins(words)}:{FIELD_START}" if words else ""
