"""What a column header, JSON key or mail header says about the dates under it."""

from functools import cached_property
from itertools import pairwise
from typing import Any

from deid_engine.dates.words import compiled, fold, listed

_LONGEST = 128  # Of a long key path, the end is what names the value.

FUSED_DATE = r"(?:\b|[^pin]|[^u]p|[^a]n)date"  # "shipdate", but not "update", "validate" or "mandate".
_BIRTH = compiled(
    rf"\b(?:{listed('birth_names')}|born|geboren|nee? le|nat[oa] il|d o b)\b|birth ?d|ofbirth|dob\b"
    "|geburtsd|naissance|nacimiento|nascita|nascimento|geboorted"
)
_DATE = compiled(rf"\b{listed('date_names')}\b|{FUSED_DATE}\b|datum\b| on$")
_PLAIN_DATE = compiled(rf"\b{listed('plain_date_names')}\b|{FUSED_DATE}\b|datum\b")
_QUANTITY = compiled(rf"\b{listed('quantity_names')}\b")
_TIME = compiled(rf"\b{listed('time_names')}\b|time\b|timestamp|date\b|datum\b| (?:at|on)$|edat$|^t$")
_NUMBER = compiled(rf"\b{listed('number_names')}$")
_VERSION = compiled(rf"\b{listed('version_names')}$")
_ONLY_LETTERS = bytes(code if bytes([code]).isalpha() else ord(" ") for code in range(256))


class Label:
    def __init__(self, label: str) -> None:
        label = label[-_LONGEST:]
        humps = (
            f" {this}" if last.islower() and this.isupper() else this for last, this in pairwise(f" {label}")
        )
        self._words = b" ".join(fold("".join(humps)).translate(_ONLY_LETTERS).split())
        self.birth = self._says(_BIRTH)

    def _says(self, pattern: Any) -> bool:
        return bool(self._words and pattern.search(self._words))

    @cached_property
    def number(self) -> bool:
        return self._says(_NUMBER) or (self._says(_QUANTITY) and not self.plain_date)

    @cached_property
    def plain_date(self) -> bool:
        return self.birth or (self._says(_PLAIN_DATE) and not self._says(_NUMBER))

    @cached_property
    def version(self) -> bool:
        return self._says(_VERSION)

    @cached_property
    def date(self) -> bool:
        return self.plain_date or (self._says(_DATE) and not self.number)

    @cached_property
    def time(self) -> bool:
        return self.date or (self._says(_TIME) and not self.number)
