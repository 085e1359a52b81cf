"""Stand-ins: within a deal the same value always gives the same one, and nothing else does."""

import hashlib
import hmac
import ipaddress
import re
import secrets
from functools import lru_cache

from deid_engine.business_classes import JOINING_DIGITS, LABELS, TOKEN_DIGITS
from deid_engine.identity.digests import KEY_BYTES, DigestTable
from deid_engine.keys import checked_key
from deid_engine.kinds import Kind
from deid_engine.lexicon import fused
from deid_engine.normal import ip_address, is_below_its_domain, normalized, registered_domain

DIGIT_CHOICES = (16, 10)
_NUMBER_DIGITS = 15  # More would be rounded by a reader that uses floating point.
LOWEST_NUMBER: int = 9 * 10 ** (_NUMBER_DIGITS - 1)
_RESERVED_V4 = ipaddress.IPv4Network("240.0.0.0/4")
_RESERVED_V6 = ipaddress.IPv6Network("2001:db8::/32")

_HEX = "(?:[0-9a-f]{16}|[0-9a-f]{10})"
_TAG = f"(?:(?:{'|'.join(kind.upper() for kind in Kind)})_{_HEX}|(?:{'|'.join(LABELS)})_{TOKEN_DIGITS})"
SHAPE = re.compile(rf"\[{_TAG}\]|{_TAG}|(?:(?:user_)?{_HEX}(?:@|%40))?(?:{_HEX}\.){{1,2}}invalid")

_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_NORMAL_V4 = re.compile(rf"{_OCTET}(?:\.{_OCTET}){{3}}", re.ASCII)
_TAGS = {kind: kind.upper() for kind in Kind}
_WITH_A_FORM_OF_THEIR_OWN = frozenset({Kind.EMAIL, Kind.MESSAGE_ID, Kind.DOMAIN, Kind.IP})
_BLOCK_BYTES = 64


class _KeyedHash:
    """HMAC-SHA256 with the key's two blocks hashed once, which is most of the work on a short value."""

    def __init__(self, key: bytes) -> None:
        block = (hashlib.sha256(key).digest() if len(key) > _BLOCK_BYTES else key).ljust(_BLOCK_BYTES, b"\0")
        self._inner, self._outer = (
            hashlib.sha256(bytes(byte ^ pad for byte in block)) for pad in (0x36, 0x5C)
        )

    def digest(self, message: bytes) -> bytes:
        inner, outer = self._inner.copy(), self._outer.copy()
        inner.update(message)
        outer.update(inner.digest())
        return outer.digest()


class StandIns:
    def __init__(self, salt: bytes, digits: int = 16, drawn: DigestTable | None = None) -> None:
        """With `drawn` they are random: each is drawn once, and kept there."""
        if digits not in DIGIT_CHOICES:
            raise ValueError("stand-ins have 16 or 10 digits")
        self._salt = checked_key(salt)
        self._drawn = drawn
        self._hash = _KeyedHash(salt)
        self._digits = digits
        self._domain = lru_cache(4096)(self._stand_in_for_domain)

    @property
    def weeks(self) -> int:
        """The date offset: 1 to 52 weeks, either way."""
        digest = hmac.digest(self._salt, b"scrub date offset v1", "sha256")
        return (int.from_bytes(digest[:4]) % 52 + 1) * (1 if digest[4] & 1 else -1)

    def draw(self, subject: str) -> int:
        """A large number that is always the same for one subject. It is never shown whole."""
        return int.from_bytes(self._hash.digest(f"draw:{subject}".encode(errors="replace")))

    def text(self, kind: Kind, value: str, *, brackets: bool = True, written: str = "") -> str:
        """Only a surrogate takes after the way in which the value was `written`."""
        if kind in _WITH_A_FORM_OF_THEIR_OWN and (stand_in := self._in_its_own_form(kind, value)):
            return stand_in
        tag = f"{_TAGS[kind]}_{self._hex(kind, value)}"
        return f"[{tag}]" if brackets else tag

    def number(self, kind: Kind, value: str) -> str:
        """Starts with 9, which no card and no timestamp of this century does."""
        return str(LOWEST_NUMBER + self._number(kind, value) % 10 ** (_NUMBER_DIGITS - 1))

    def business_digits(self, core: str) -> str:
        """Whatever the class, so that an order and an invoice with one number share them."""
        digits = self._digest("business_id", core).hex()[: self._digits]
        return "abcdef"[int(digits[0]) % 6] + digits[1:] if digits[:JOINING_DIGITS].isdecimal() else digits

    def _in_its_own_form(self, kind: Kind, value: str) -> str | None:
        match kind:
            case Kind.EMAIL:
                return f"user_{self._hex(kind, value)}@{self._domain(value.rpartition('@')[2])}"
            case Kind.MESSAGE_ID:
                return f"{self._hex(kind, value)}@{self._domain(value.rpartition('@')[2])}"
            case Kind.DOMAIN:
                is_host = is_below_its_domain(value)
                return f"{self._hex(kind, value)}." * is_host + self._domain(value)
        if _NORMAL_V4.fullmatch(value):  # `ipaddress` would take ten times as long to say so.
            number = _reserved(_RESERVED_V4, int.from_bytes(self._digest(kind, value)))
            return ".".join(map(str, number.to_bytes(4)))
        if address := ip_address(value.strip()):
            network = _RESERVED_V4 if address.version == 4 else _RESERVED_V6
            return str(type(address)(_reserved(network, self._number(kind, value))))
        return None

    def _stand_in_for_domain(self, host: str) -> str:
        # Keyed as a company's name is, so that a company and its domain share their digits.
        owner = fused(registered_domain(host).partition(".")[0])
        return f"{self._digest(Kind.ORG, owner).hex()[: self._digits]}.invalid"

    def _hex(self, kind: Kind, value: str) -> str:
        return self._digest(kind, normalized(kind, value)).hex()[: self._digits]

    def _number(self, kind: Kind, value: str) -> int:
        return int.from_bytes(self._digest(kind, normalized(kind, value)))

    def _digest(self, kind: str, normal_value: str) -> bytes:
        # A message id names no person, and threads must join even across runs that overlapped.
        if self._drawn is None or kind is Kind.MESSAGE_ID:
            return self._hash.digest(":".join((kind, normal_value)).encode())
        index = self._index(kind, normal_value)
        while not (tokens := self._drawn.get(index)):  # Of two threads that draw, the first is used by both.
            self._drawn.add(index, secrets.token_bytes(KEY_BYTES))
        return tokens[0]

    def _index(self, kind: str, normal_value: str) -> bytes:
        return self._hash.digest(f"rnd:{kind}:{normal_value}".encode())[:KEY_BYTES]


def _reserved(network: ipaddress.IPv4Network | ipaddress.IPv6Network, number: int) -> int:
    # Not the top of 240/4, where the netmasks and the broadcast address are.
    return int(network.network_address) + number % (network.num_addresses // 16 * 15)


def is_reserved_address(value: str) -> bool:
    """Whether it lies where the stand-ins of IP addresses do."""
    address = ip_address(value)
    return address is not None and (address in _RESERVED_V4 or address in _RESERVED_V6)
