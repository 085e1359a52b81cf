"""One spelling for each value. Stand-ins are keyed on it, so a change here changes what users hold."""

import ipaddress
import re
import unicodedata

from deid_engine import companies
from deid_engine.kinds import Kind
from deid_engine.lexicon import TITLES, fold, fused, words_of

_DIGIT_KINDS = frozenset(
    {Kind.CARD, Kind.SSN, Kind.CA_SIN, Kind.AU_TFN, Kind.IN_AADHAAR, Kind.NPI, Kind.ROUTING, Kind.PHONE}
)
_COMPACT_KINDS = frozenset(
    {Kind.IBAN, Kind.UK_NINO, Kind.IN_PAN, Kind.GOV_ID, Kind.MRN, Kind.ACCOUNT, Kind.MAC, Kind.DEVICE}
    | {Kind.VIN, Kind.PLATE, Kind.TRACKING, Kind.POSTCODE}
)
_SECOND_LEVELS = frozenset({"ac", "co", "com", "edu", "gov", "net", "org"})
_SEPARATORS = re.compile(r"[\s.:-]")


def normalized(kind: Kind, value: str) -> str:
    value = unicodedata.normalize("NFKC", value).strip()
    if kind in _DIGIT_KINDS and (digits := _digits(value)):
        is_north_american = kind is Kind.PHONE and len(digits) == 11
        return digits.removeprefix("1") if is_north_american else digits
    if kind in _COMPACT_KINDS:
        return _SEPARATORS.sub("", value.casefold())
    match kind:
        case Kind.NAME:
            return " ".join(name_words(value)) or value
        case Kind.ORG:
            return fused(companies.core(value)) or value
        case Kind.ADDRESS | Kind.LOCATION:
            return " ".join(words_of(value)) or value
        case Kind.IP if address := ip_address(value):
            return str(address)
        case Kind.SECRET | Kind.MESSAGE_ID:
            return value
    return " ".join(value.casefold().split())


def _digits(value: str) -> str:
    digits = "".join(filter(str.isdecimal, value))
    return digits if digits.isascii() else "".join(str(int(digit)) for digit in digits)


def name_words(name: str) -> list[str]:
    """Folded, without titles, and with `Family, Given` turned round."""
    family, _, given = name.partition(",")
    return [word for word in words_of(f"{given} {family}") if word not in TITLES]


def registered_domain(host: str) -> str:
    """`mail.acme.co.uk` belongs to `acme.co.uk`."""
    labels = fold(host).strip(". ").split(".")
    has_second_level = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS
    return ".".join(labels[-3 if has_second_level else -2 :])


def ip_address(value: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(value)
    except ValueError:
        return None
