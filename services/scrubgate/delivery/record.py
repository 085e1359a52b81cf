"""What a delivery leaves in `deliveries/<id>/` of its deal. Only the buyer's name is in the clear."""

import hmac
import json
import secrets
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from deid_engine.identity.carried import UnknownRecord
from deid_engine.identity.digests import DigestTable, digester
from deid_engine.watermark.marks import MARKED_DIGITS, Finder, Watermark

VERSION = 1
FOLDER = "deliveries"
FACTS_FILE = "delivery.json"
CARRIED_FILE = "carried.bin"
SPELLINGS_FILE = "spellings.bin"  # Opens with the lookup key.
MARKS_FILE = "marks.bin"  # Opens with the data key.
ENVELOPE_FILE = "envelope.json"  # The package's signed delivery.
FILES = (FACTS_FILE, ENVELOPE_FILE, CARRIED_FILE, SPELLINGS_FILE, MARKS_FILE)

_FINGERPRINT_BYTES = 8
_HEADER, _NONCE_BYTES, _ENDING_BYTES = b"scrubgate delivery 1\n", 12, 3
# Everything that users have stored or delivered depends on these labels.
_WATERMARK_LABEL = b"scrubgate watermark key v1"
_MARKS_LABEL = b"scrubgate marks key v1"
_SPELLINGS_LABEL = b"scrubgate spellings key v1"


def buyer_id(name: str) -> str:
    """`Acme Ltd` and `ACME  Ltd` are one buyer."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def watermark_key(data_key: bytes, buyer: str, released_root: str) -> bytes:
    deal_key = hmac.digest(data_key, _WATERMARK_LABEL, "sha256")
    return hmac.digest(deal_key, f"{released_root}:{buyer_id(buyer)}".encode(), "sha256")


def fingerprint(sha256: str) -> bytes:
    return bytes.fromhex(sha256)[:_FINGERPRINT_BYTES]


@dataclass(frozen=True, repr=False)
class Marks:
    """What `trace` and the buyer's next delivery need."""

    facts: dict[str, str | int]  # As in FACTS_FILE, which nothing authenticates.
    spellings: dict[str, str]
    fingerprints: bytes  # Of each file and record, to tell one buyer's versions apart.

    def each_fingerprint(self) -> Iterator[bytes]:
        starts = range(0, len(self.fingerprints), _FINGERPRINT_BYTES)
        return (self.fingerprints[at : at + _FINGERPRINT_BYTES] for at in starts)

    def sealed(self, data_key: bytes) -> bytes:
        content = json.dumps([self.facts, self.spellings], separators=(",", ":")).encode()
        return _sealed(data_key, _MARKS_LABEL, content + b"\n" + self.fingerprints)

    @classmethod
    def opened(cls, sealed: bytes, data_key: bytes) -> "Marks":
        content, _, fingerprints = _opened(data_key, _MARKS_LABEL, sealed).partition(b"\n")
        facts, spellings = json.loads(content)
        return cls(facts, spellings, fingerprints)


class Spellings:
    """How one delivery spells a stand-in. It answers for a given stand-in, and cannot be listed."""

    def __init__(self, salt: bytes, digits: int, packed: bytes = b"") -> None:
        self._salt = salt
        self._finder = Finder(digits)
        self._index, self._pad = digester(salt, "spelling"), digester(salt, "spelling pad")
        self._endings = DigestTable(_ENDING_BYTES, packed)

    def add(self, watermark: Watermark) -> None:
        # In no order that would tell of the digits.
        for index, digits in sorted((self._index(each), each) for each in watermark.spellings):
            if watermark.is_marked(digits):
                for spelling in (watermark.spellings[digits], *[digits] * (digits in watermark.split)):
                    ending = int(spelling[self._finder.kept :], 16) ^ self._pad_of(digits)
                    self._endings.add(index, ending.to_bytes(_ENDING_BYTES))

    def sealed(self) -> bytes:
        return _sealed(self._salt, _SPELLINGS_LABEL, bytes([self._finder.digits]) + self._endings.packed())

    def of(self, stand_in: str) -> list[str]:
        """One, unless the delivery also has it where it could not be marked."""
        spelled = [stand_in]
        for digits in sorted(self._finder.stand_ins(stand_in)):
            spelled = [each.replace(digits, new) for each in spelled for new in self._of_digits(digits)]
        return spelled

    def _of_digits(self, digits: str) -> list[str]:
        endings = (
            int.from_bytes(each) ^ self._pad_of(digits) for each in self._endings.get(self._index(digits))
        )
        start, width = digits[: self._finder.kept], MARKED_DIGITS[self._finder.digits]
        return [f"{start}{ending:0{width}x}" for ending in endings] or [digits]

    def _pad_of(self, digits: str) -> int:
        return int.from_bytes(self._pad(digits)[:_ENDING_BYTES])


def spellings_in(files: Mapping[str, bytes], salt: bytes) -> Spellings:
    content = _opened(salt, _SPELLINGS_LABEL, files.get(SPELLINGS_FILE, b""))
    return Spellings(salt, content[0], content[1:])


def _sealed(key: bytes, label: bytes, content: bytes) -> bytes:
    nonce = secrets.token_bytes(_NONCE_BYTES)
    return _HEADER + nonce + AESGCM(hmac.digest(key, label, "sha256")).encrypt(nonce, content, _HEADER)


def _opened(key: bytes, label: bytes, sealed: bytes) -> bytes:
    view, start = memoryview(sealed), len(_HEADER) + _NONCE_BYTES
    try:
        cipher = AESGCM(hmac.digest(key, label, "sha256"))
        return cipher.decrypt(view[len(_HEADER) : start], view[start:], view[: len(_HEADER)])
    except (InvalidTag, ValueError):
        raise UnknownRecord from None
