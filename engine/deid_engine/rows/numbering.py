"""Numbers each label's values in the order in which they first appear."""

import re
from collections import defaultdict
from hashlib import blake2b

from deid_engine.kinds import Kind
from deid_engine.normal import normalized

# An address has one spelling already, in nearly every text, and parsing one is slow.
_KINDS = {kind.name: kind for kind in Kind if kind not in (Kind.IP, Kind.ID)}
_TOKEN = re.compile(rb"(<REDACTED-[A-Z0-9_]++-\d++>)")


class Numbering:
    """Holds a digest of each value, so that a long one costs no more than a short one."""

    def __init__(self) -> None:
        self._numbers: dict[str, dict[bytes, int]] = defaultdict(dict)
        self._undecided: list[str] = []

    def token(self, label: str, value: str, *, is_a_token: bool = False) -> str:
        if label in _KINDS and not is_a_token:
            value = normalized(_KINDS[label], value)
        digest = blake2b(value.encode("utf-8", "surrogatepass"), digest_size=16).digest()
        numbers = self._numbers[label]
        if (number := numbers.get(digest)) is None:
            number = numbers[digest] = len(numbers) + 1
            self._undecided.append(label)
        return f"<REDACTED-{label}-{number}>"

    def renumbered(self, text: bytes, own: "Numbering") -> bytes:
        """A text that has `own`'s tokens, as if its values had been numbered here."""
        self.roll_back()
        tokens = {}
        for label, digests in own._numbers.items():
            numbers, token = self._numbers[label], f"<REDACTED-{label}-%d>".encode()
            for digest, number in digests.items():
                tokens[token % number] = token % numbers.setdefault(digest, len(numbers) + 1)
        pieces = _TOKEN.split(text)
        pieces[1::2] = map(tokens.get, pieces[1::2], pieces[1::2])
        return b"".join(pieces)

    def commit(self) -> None:
        self._undecided.clear()

    def roll_back(self) -> None:
        """Frees the numbers given since the last commit: a gap would tell of a dropped row."""
        while self._undecided:
            self._numbers[self._undecided.pop()].popitem()
