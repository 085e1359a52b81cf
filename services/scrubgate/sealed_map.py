"""The identity map as it is stored: sealed under two keys that come from the deal's, and cut into parts."""

import base64
import hmac
import json
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from deid_engine.identity.map import IdentityMap, NewerMap
from scrubgate.deal_keys import LookupKey, deal_id_of, salt_of
from scrubgate.errors import JobFailure

PART_BYTES = 2_500_000

_VERSION, _ALGORITHM, _NONCE_BYTES = 1, "A256GCM", 12
_PIECE_BYTES = 3 << 18  # Like the nonce, a multiple of three, so that base64 pads only the last.
# Everything that users have stored depends on these labels.
_LABEL = "scrubgate identity map v1"


class DealKeys:
    def __init__(self, data_key: bytes) -> None:
        self.salt, self.deal_id = salt_of(data_key), deal_id_of(data_key)
        self._ciphers = {
            "map": AESGCM(hmac.digest(data_key, b"scrubgate map key v1", "sha256")),
            "lookup": _lookup_cipher(self.salt),
        }

    def sealed(self, section: str, content: bytes) -> Iterator[bytes]:
        """In base64, piece by piece."""
        nonce = secrets.token_bytes(_NONCE_BYTES)
        sealed = memoryview(self._ciphers[section].encrypt(nonce, content, _slot(self.deal_id, section)))
        pieces = (sealed[at : at + _PIECE_BYTES] for at in range(0, len(sealed), _PIECE_BYTES))
        return chain([base64.b64encode(nonce)], map(base64.b64encode, pieces))

    def opened(self, section: str, sealed: str) -> bytes:
        return _decrypted(self._ciphers[section], sealed, _slot(self.deal_id, section))


def _lookup_cipher(salt: bytes) -> AESGCM:
    """From the salt, so that whoever answers deletion requests needs no data key."""
    return AESGCM(hmac.digest(salt, b"scrubgate lookup key v1", "sha256"))


def _slot(deal_id: str, section: str) -> bytes:
    return f"{_LABEL}|{deal_id}|{section}".encode()


def _decrypted(cipher: AESGCM, sealed: str, slot: bytes) -> bytes:
    content = memoryview(base64.b64decode(sealed, validate=True))
    return cipher.decrypt(content[:_NONCE_BYTES], content[_NONCE_BYTES:], slot)


def sealed_parts(identity: IdentityMap, keys: DealKeys) -> Iterator[bytes]:
    waiting = bytearray()
    for piece in chain(
        [b'{"v":%d,"alg":"%s","map":"' % (_VERSION, _ALGORITHM.encode())],
        keys.sealed("map", identity.state()),
        [b'","lookup":"'],
        keys.sealed("lookup", identity.lookup()),
        [b'"}'],
    ):
        waiting += piece
        if len(waiting) > PART_BYTES:
            yield bytes(waiting[:PART_BYTES])
            del waiting[:PART_BYTES]
    yield bytes(waiting)


def opened(blobs: Iterable[bytes], keys: DealKeys, mode: str = "") -> IdentityMap:
    """All of these maps in one, the first foremost. With none it is empty."""
    identity = None
    with _failures():
        for each in (_one_map(blob, keys) for blob in blobs):
            if each.mode != (mode := mode or each.mode):
                raise JobFailure(
                    f"This deal has {each.mode} stand-ins, and the job asks for {mode} ones: "
                    "use another deal."
                )
            identity.absorb(each) if identity else (identity := each)
    return identity or IdentityMap(mode)


def lookup_section(blob: bytes, key: LookupKey) -> bytes:
    """As `IdentityMap.lookup` gave it."""
    with _failures():
        return _decrypted(_lookup_cipher(key.salt), _sections(blob)["lookup"], _slot(key.deal_id, "lookup"))


@contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except NewerMap:
        raise JobFailure("The deal's identity map was made by a later release: upgrade Scrubgate.") from None
    except (InvalidTag, ValueError, KeyError, TypeError):
        raise JobFailure(
            "The deal's identity map does not open under its key: it is damaged or another deal's, "
            "so restore the deal from a backup."
        ) from None


def _sections(blob: bytes) -> dict[str, Any]:
    sections: dict[str, Any] = json.loads(blob)
    if sections["v"] > _VERSION:
        raise NewerMap
    if (sections["v"], sections["alg"]) != (_VERSION, _ALGORITHM):
        raise ValueError
    return sections


def _one_map(blob: bytes, keys: DealKeys) -> IdentityMap:
    sections = _sections(blob)
    keys.opened("lookup", sections.pop("lookup"))  # It is written afresh, but damage must not pass unseen.
    return IdentityMap.from_state(keys.opened("map", sections.pop("map")))
