"""Tests that a pattern's match must pass, by the names that the rule file uses."""

import ipaddress
import re
from collections.abc import Callable, Mapping
from types import MappingProxyType

_IBAN_COUNTRIES_BY_LENGTH = {
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU YE",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
# Visa, Mastercard, Discover, JCB and UnionPay; American Express; Diners Club.
_ISSUED_CARD = re.compile(
    r"(?=\d{16}$)(?:4|5[1-5]|2[3-6]|6011|65|35[2-8]|62)|(?=\d{15}$)3[47]|(?=\d{14}$)3[68]"
)


def _digits(value: str) -> str:
    return re.sub(r"[^0-9]", "", value)


def _passes_luhn(digits: str) -> bool:
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def _is_card(value: str) -> bool:
    digits = _digits(value)
    return _ISSUED_CARD.match(digits) is not None and _passes_luhn(digits)


def _is_iban(value: str) -> bool:
    compact = value.replace(" ", "")
    for length, countries in _IBAN_COUNTRIES_BY_LENGTH.items():
        if compact[:2] in countries and len(compact) >= length:
            return int("".join(str(int(char, 36)) for char in compact[4:length] + compact[:4])) % 97 == 1
    return False


def _is_ssn(value: str) -> bool:
    digits = _digits(value)
    area, group, serial = int(digits[:3]), int(digits[3:5]), int(digits[5:])
    return 0 < area < 900 and area != 666 and group > 0 and serial > 0 and len(set(digits)) > 1


def _is_npi(value: str) -> bool:
    return _passes_luhn("80840" + value)


def _is_nhs_number(value: str) -> bool:
    return sum(int(digit) * (10 - place) for place, digit in enumerate(_digits(value))) % 11 == 0


def _is_international_phone(value: str) -> bool:
    digits = _digits(value)
    return 11 <= len(digits) <= 14 and not digits.endswith("000000")


def _is_host_ipv4(value: str) -> bool:
    """Loopback, multicast, masks and whole networks are the same on every machine."""
    try:
        address = ipaddress.IPv4Address(value)
    except ValueError:
        return False
    host_bits = ~int(address) & 0xFFFFFFFF
    is_mask = host_bits & (host_bits + 1) == 0
    is_network = address.packed[0] == 0 or address.packed[2:] == b"\0\0"
    return not (is_mask or is_network or address.is_loopback or address.is_multicast or address.is_link_local)


def _is_unmistakable_ipv4(value: str) -> bool:
    """Four small numbers are as likely to be a version or a clause of a contract."""
    if not _is_host_ipv4(value):
        return False
    octets = [int(octet) for octet in value.split(".")]
    return octets[0] > 31 or octets[:2] == [10, 0] or (octets[0] > 9 and max(octets) > 31)


def _is_host_ipv6(value: str) -> bool:
    try:
        return int(ipaddress.IPv6Address(value)) & ((1 << 96) - 1) != 0
    except ValueError:
        return False


def _is_calendar_day(value: str) -> bool:
    """A numeric date names a real month and day in some order."""
    numbers = [int(number) for number in re.findall(r"[0-9]+", value)]
    month, day = sorted(numbers[1:] if numbers[0] > 31 else numbers[:2])
    return 1 <= month <= 12 and day <= (29 if month == 2 else 30 if month in (4, 6, 9, 11) else 31)


def _has_letter_and_digit(value: str) -> bool:
    return any(map(str.isalpha, value)) and any(map(str.isdigit, value))


CHECKS: Mapping[str, Callable[[str], bool]] = MappingProxyType(
    {
        "calendar_day": _is_calendar_day,
        "card": _is_card,
        "host_ipv4": _is_host_ipv4,
        "host_ipv6": _is_host_ipv6,
        "iban": _is_iban,
        "international_phone": _is_international_phone,
        "letter_and_digit": _has_letter_and_digit,
        "nhs_number": _is_nhs_number,
        "npi": _is_npi,
        "ssn": _is_ssn,
        "unmistakable_ipv4": _is_unmistakable_ipv4,
    }
)
