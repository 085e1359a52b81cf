"""Keyed stand-ins: the same key and value always give the same one, and nothing else does."""

import hmac
import ipaddress
import re
from functools import lru_cache

from deid_engine.kinds import Kind
from deid_engine.lexicon import fused
from deid_engine.normal import ip_address, normalized, registered_domain

MIN_KEY_BYTES = 16
DIGIT_CHOICES = (16, 10)
_NUMBER_DIGITS = 15  # More would be rounded by a reader that uses floating point.
_RESERVED_V4 = ipaddress.IPv4Network("240.0.0.0/4")
_RESERVED_V6 = ipaddress.IPv6Network("2001:db8::/32")

_HEX = "(?:[0-9a-f]{16}|[0-9a-f]{10})"
_TAG = f"(?:{'|'.join(kind.upper() for kind in Kind)})_{_HEX}"
SHAPE = re.compile(rf"\[{_TAG}\]|{_TAG}|(?:(?:user_)?{_HEX}(?:@|%40))?(?:{_HEX}\.){{1,2}}invalid")


class StandIns:
    def __init__(self, salt: bytes, digits: int = 16) -> None:
        if len(salt) < MIN_KEY_BYTES or digits not in DIGIT_CHOICES:
            raise ValueError("stand-ins need a key of 16 bytes or more, and 16 or 10 digits")
        self._salt = salt
        self._digits = digits
        self._domain = lru_cache(4096)(self._stand_in_for_domain)

    @property
    def weeks(self) -> int:
        """The date offset: 1 to 52 weeks, either way."""
        digest = hmac.digest(self._salt, b"scrub date offset v1", "sha256")
        return (int.from_bytes(digest[:4]) % 52 + 1) * (1 if digest[4] & 1 else -1)

    def text(self, kind: Kind, value: str, *, brackets: bool = True) -> str:
        match kind:
            case Kind.EMAIL:
                return f"user_{self._hex(kind, value)}@{self._domain(value.rpartition('@')[2])}"
            case Kind.MESSAGE_ID:
                return f"{self._hex(kind, value)}@{self._domain(value.rpartition('@')[2])}"
            case Kind.DOMAIN:
                is_host = registered_domain(value).count(".") < value.strip(". ").count(".")
                return f"{self._hex(kind, value)}." * is_host + self._domain(value)
            case Kind.IP if address := ip_address(value.strip()):
                network = _RESERVED_V4 if address.version == 4 else _RESERVED_V6
                # Not the top of 240/4, where the netmasks and the broadcast address are.
                return str(network[self._number(kind, value) % (network.num_addresses // 16 * 15)])
        tag = f"{kind.upper()}_{self._hex(kind, value)}"
        return f"[{tag}]" if brackets else tag

    def number(self, kind: Kind, value: str) -> str:
        """Starts with 9, which no card and no timestamp of this century does."""
        lowest = 9 * 10 ** (_NUMBER_DIGITS - 1)
        return str(lowest + self._number(kind, value) % 10 ** (_NUMBER_DIGITS - 1))

    def _stand_in_for_domain(self, host: str) -> str:
        # Keyed as a company's name is, so that a company and its domain share their digits.
        owner = fused(registered_domain(host).partition(".")[0])
        return f"{self._digest(Kind.ORG, owner).hex()[: self._digits]}.invalid"

    def _hex(self, kind: Kind, value: str) -> str:
        return self._digest(kind, normalized(kind, value)).hex()[: self._digits]

    def _number(self, kind: Kind, value: str) -> int:
        return int.from_bytes(self._digest(kind, normalized(kind, value)))

    def _digest(self, kind: Kind, normal_value: str) -> bytes:
        return hmac.digest(self._salt, f"{kind}:{normal_value}".encode(), "sha256")
