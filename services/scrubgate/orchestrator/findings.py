"""What the detectors answered, kept so that a refresh or a resumed job need not ask again."""

import hashlib
import hmac
from dataclasses import dataclass

from scrubgate.orchestrator.shelf import Shelf, Slot
from scrubgate.shelved import FINDINGS


@dataclass(frozen=True, repr=False)
class Findings:
    """An answer's name and key come from its question, so it opens only for one who has that very text."""

    shelf: Shelf
    key: bytes

    @classmethod
    def of_deal(cls, shelf: Shelf, data_key: bytes) -> "Findings":
        return cls(shelf, hmac.digest(data_key, b"scrubgate findings key v1", "sha256"))

    def under(self, *conditions: object) -> "Findings":
        """Nothing that was found under other conditions is in it."""
        return Findings(self.shelf, hmac.digest(self.key, repr(conditions).encode(), "sha256"))

    def slot(self, question: bytes) -> Slot:
        secret = hmac.digest(self.key, hashlib.sha256(question).digest(), "sha512")
        name = secret[:16].hex()
        return Slot(f"{FINDINGS}/{name[:2]}/{name[2:]}", secret[32:])
