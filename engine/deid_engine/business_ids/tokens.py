"""Reads the tokens of business objects back out of shipped text."""

import re
from typing import NamedTuple

from deid_engine.business_classes import CLASSES, IdClass
from deid_engine.stand_ins import JOINING_DIGITS, LOWEST_NUMBER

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


def tokens_in(text: str) -> list[Token]:
    """With or without brackets. A customer's is not among them: it is an ordinary `[ID_…]`."""
    return [Token(_BY_LABEL[label], digits) for label, digits in _TOKEN.findall(text)] if "_" in text else []


def token_of_number(text: str, id_class: IdClass) -> Token | None:
    if (found := _NUMBER.fullmatch(text)) and (number := int(found[1]) - LOWEST_NUMBER) < 16**JOINING_DIGITS:
        return Token(id_class, f"{number:0{JOINING_DIGITS}x}")
    return None
