"""One spelling for each value. Stand-ins are keyed on it, so a change here changes what users hold."""

import ipaddress
import re
import unicodedata
from collections.abc import Callable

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
        is_north_american = len(digits) == 11 and kind is Kind.PHONE
        return digits.removeprefix("1") if is_north_american else digits
    return _SPELLINGS.get(kind, _in_lower_case)(value)


def _in_lower_case(value: str) -> str:
    return " ".join(value.casefold().split())


_SPELLINGS: dict[Kind, Callable[[str], str]] = {
    **dict.fromkeys(_COMPACT_KINDS, lambda value: _SEPARATORS.sub("", value.casefold())),
    **dict.fromkeys((Kind.ADDRESS, Kind.LOCATION), lambda value: " ".join(words_of(value)) or value),
    **dict.fromkeys((Kind.SECRET, Kind.MESSAGE_ID), lambda value: value),
    Kind.NAME: lambda value: " ".join(name_words(value)) or value,
    Kind.ORG: lambda value: fused(companies.core(value)) or value,
    Kind.IP: lambda value: str(ip_address(value) or _in_lower_case(value)),
}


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


def is_below_its_domain(host: str) -> bool:
    return registered_domain(host).count(".") < host.strip(". ").count(".")


def ip_address(value: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(value)
    except ValueError:
        return None
