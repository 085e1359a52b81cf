"""The hashes of version 1. None depends on the Python that computes it."""

import hashlib
import json
from collections.abc import Mapping

_ACCUMULATOR_BYTES = 64
_NOT_IN_LINE_DIGEST = ("views", "line_sha256")


def digest_of(domain: str, text: str) -> str:
    return hashlib.sha256(f"mail-corpus/1/{domain}\0{text}".encode()).hexdigest()


def document_id(source_sha256: str) -> str:
    return digest_of("document", source_sha256)


def position_of(source_sha256: str, commitment: str) -> str:
    """What rows are sorted by.

    A scrubbed copy keeps its order. Were that the order of their own hashes, a record's place in the file
    would bear out a guess at its original.
    """
    return digest_of("position", commitment + source_sha256)


def line_digest(line: Mapping[str, object]) -> str:
    """Ties to a row what cannot be recomputed without the source. The views count by their hashes."""
    members = [value for name, value in line.items() if name not in _NOT_IN_LINE_DIGEST]
    return digest_of("line", json.dumps(members))


def json_document(content: Mapping[str, object]) -> bytes:
    return json.dumps(content, indent=2, allow_nan=False).encode() + b"\n"


class Commitment:
    """To a multiset of rows: their order does not matter, and how often each occurs does."""

    def __init__(self) -> None:
        self._sum = 0
        self.rows = 0

    def add(self, source_sha256: str, occurrences: int = 1) -> None:
        element = hashlib.sha512(b"mail-corpus/1/element\0" + bytes.fromhex(source_sha256)).digest()
        self._sum = (self._sum + int.from_bytes(element) * occurrences) % (1 << 8 * _ACCUMULATOR_BYTES)
        self.rows += occurrences

    def hexdigest(self) -> str:
        return digest_of("commitment", f"{self._sum.to_bytes(_ACCUMULATOR_BYTES).hex()}/{self.rows}")
