"""Which stand-ins a copy carries, as keyed digests: enough to say yes or no for one, and no more."""

import hmac
import re
from collections.abc import Iterable, Iterator

from deid_engine.identity.digests import DigestTable, digester
from deid_engine.lexicon import words_of

_HEADER = b"carried stand-ins 1\n"
_HEX = "(?:[0-9a-f]{16}|[0-9a-f]{10})"
# In lower case: a tag or an address's digits, a number, and the two reserved networks.
_SHAPED = re.compile(
    rf"_({_HEX})|({_HEX})(?:@|%40|(?:\.{_HEX})?\.invalid)|(?<!\d)(9\d{{14}})(?!\d)"
    r"|(?<!\d)(2[45]\d(?:\.\d{1,3}){3})|(2001:db8(?::[0-9a-f]{0,4}){1,5}:[0-9a-f]{1,4})"
)
_MOST_SURROGATE_WORDS = 6


class UnknownRecord(ValueError):
    """It is damaged, or a later release wrote it."""


class Carried:
    def __init__(self, salt: bytes, surrogates: Iterable[str] = ()) -> None:
        """`surrogates` are all that the deal has drawn. Having no shape, they are known by their words."""
        self._digest = digester(salt, "carried")
        self._words = frozenset(word for each in surrogates for word in words_of(each))
        self._table = DigestTable(0)

    @classmethod
    def unpacked(cls, salt: bytes, packed: bytes) -> "Carried":
        carried, body = cls(salt), packed[len(_HEADER) : -16]
        if not packed.startswith(_HEADER) or packed[-16:] != carried._check(body):
            raise UnknownRecord
        carried._table = DigestTable(0, body)
        return carried

    def add(self, text: str) -> None:
        """Any text of the copy, a path included, as it was before a watermark."""
        for mark in {*_shaped(text), *(self._runs(text) if self._words else ())}:
            self._table.add(self._digest(mark), b"")

    def has(self, stand_in: str) -> bool:
        mark = next(_shaped(stand_in), None) or "".join(words_of(stand_in))
        return bool(self._table.get(self._digest(mark)))

    def packed(self) -> bytes:
        body = self._table.packed()
        return _HEADER + body + self._check(body)

    def _check(self, body: bytes) -> bytes:
        """A record that is cut short, or another deal's, must not read as one that carries nobody."""
        return hmac.digest(self._digest("record"), body, "sha256")[:16]

    def _runs(self, text: str) -> Iterator[str]:
        run: list[str] = []
        for word in words_of(text.replace("%20", " ").replace("%40", " ")):
            run = [*run[1 - _MOST_SURROGATE_WORDS :], word] if word in self._words else []
            yield from ("".join(run[first:]) for first in range(len(run)))


def _shaped(text: str) -> Iterator[str]:
    return ("".join(groups) for groups in _SHAPED.findall(text.lower()))
