"""What comes from a deal's data key and outlives it. All that users have stored depends on the labels."""

import hmac
from dataclasses import dataclass, field


@dataclass(frozen=True)
class LookupKey:
    """The salt of the stand-ins, with what it takes to spell them and to open the map's lookup section."""

    salt: bytes = field(repr=False)
    deal_id: str
    stand_in_digits: int


def salt_of(data_key: bytes) -> bytes:
    return hmac.digest(data_key, b"scrubgate stand-in salt v1", "sha256")


def deal_id_of(data_key: bytes) -> str:
    return hmac.digest(data_key, b"scrubgate deal id v1", "sha256").hex()[:32]
