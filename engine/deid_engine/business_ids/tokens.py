"""Writes the tokens of business objects, and reads them back out of shipped text."""

import re
from typing import NamedTuple

from deid_engine.business_classes import CLASSES, JOINING_DIGITS, IdClass
from deid_engine.hits import Detector
from deid_engine.stand_ins import LOWEST_NUMBER

# A span's sources carry its class.
SOURCES = {name: (f"{Detector.RULES}:business_id.{name}",) for name in CLASSES}
CLASS_OF_A_TOKEN: dict[tuple[str, ...], IdClass] = {
    SOURCES[name]: each for name, each in CLASSES.items() if each.has_own_token
}
_BY_LABEL = {each.label: each for each in CLASSES.values() if each.is_object or each.has_own_token}
_TOKEN = re.compile(rf"({'|'.join(_BY_LABEL)})_([0-9a-f]{{16}}|[0-9a-f]{{10}})(?![0-9a-f])")
_NUMBER = re.compile(r"(9[0-9]{14})(?:\.0+)?")


class Token(NamedTuple):
    id_class: IdClass
    digits: str  # A typed number holds only the first ten.

    @property
    def key(self) -> str:
        """The same for a token and for the typed number of its object."""
        return self.digits[:JOINING_DIGITS]

    @property
    def number(self) -> str:
        """For a field that must stay a number. A watermark leaves the digits that it is made of."""
        return str(LOWEST_NUMBER + int(self.key, 16))

    def text(self, *, brackets: bool) -> str:
        tag = f"{self.id_class.label}_{self.digits}"
        return f"[{tag}]" if brackets else tag


def tokens_in(text: str) -> list[Token]:
    """With or without brackets. A customer's is not among them: it is an ordinary `[ID_…]`."""
    return [Token(_BY_LABEL[label], digits) for label, digits in _TOKEN.findall(text)] if "_" in text else []


def token_of_number(text: str, id_class: IdClass) -> Token | None:
    if (found := _NUMBER.fullmatch(text)) and (number := int(found[1]) - LOWEST_NUMBER) < 16**JOINING_DIGITS:
        return Token(id_class, f"{number:0{JOINING_DIGITS}x}")
    return None
