"""Envelope v1: Ed25519 over a signing domain followed by the payload's exact text."""

import base64
import hashlib
import json
from collections.abc import Iterable
from typing import NamedTuple

from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey

_DOMAIN = b"deid_report.v1\n"
_SIGNATURE_BYTES = 64
_KEY_ID_BYTES = 8


class MalformedEnvelope(ValueError):
    """The text is not, byte for byte, an envelope as `seal` writes it."""


class UnknownKey(ValueError):
    """None of the trusted keys has the envelope's key id."""

    def __init__(self, kid: str) -> None:
        super().__init__(kid)
        self.kid = kid


class BadSignature(ValueError):
    """The named key did not sign this payload."""


class Envelope(NamedTuple):
    kid: bytes
    payload: bytes
    signature: bytes

    def text(self) -> str:
        fields = {
            "v": 1,
            "alg": "Ed25519",
            "kid": self.kid.hex(),
            "payload": self.payload.decode(),
            "sig": base64.b64encode(self.signature).decode(),
        }
        return json.dumps(fields, separators=(",", ":"))


def public_key_of(seed: bytes) -> bytes:
    return bytes(SigningKey(seed).verify_key)


def key_id(public_key: bytes) -> str:
    return hashlib.sha256(public_key).digest()[:_KEY_ID_BYTES].hex()


def seal(payload: str, seed: bytes) -> str:
    signature = SigningKey(seed).sign(_DOMAIN + payload.encode()).signature
    return Envelope(bytes.fromhex(key_id(public_key_of(seed))), payload.encode(), signature).text()


def parse(untrusted_text: str) -> Envelope:
    """The envelope's parts. The signature is not checked."""
    try:
        fields = json.loads(untrusted_text)
        envelope = Envelope(
            bytes.fromhex(fields["kid"]), fields["payload"].encode(), base64.b64decode(fields["sig"])
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise MalformedEnvelope from None
    # The signature covers only the payload. Allowing one spelling pins every other byte: the
    # version, the algorithm, white space, escapes, and the spare bits at the end of the base64.
    sizes = (len(envelope.kid), len(envelope.signature))
    if envelope.text() != untrusted_text or sizes != (_KEY_ID_BYTES, _SIGNATURE_BYTES):
        raise MalformedEnvelope
    return envelope


def is_around(untrusted_text: str, payload: str) -> bool:
    try:
        return parse(untrusted_text).payload == payload.encode()
    except MalformedEnvelope:
        return False


def open_envelope(untrusted_text: str, public_keys: Iterable[bytes]) -> Envelope:
    """The envelope's parts, if one of the keys signed it."""
    envelope = parse(untrusted_text)
    public_key = next((key for key in public_keys if key_id(key) == envelope.kid.hex()), None)
    if public_key is None:
        raise UnknownKey(envelope.kid.hex())
    try:
        VerifyKey(public_key).verify(_DOMAIN + envelope.payload, envelope.signature)
    except BadSignatureError:
        raise BadSignature from None
    return envelope
