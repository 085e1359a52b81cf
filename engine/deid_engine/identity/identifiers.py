"""One spelling for each identifier that only one person should have."""

import re
from collections.abc import Sequence
from contextlib import suppress

from deid_engine import data
from deid_engine.kinds import Kind
from deid_engine.lexicon import fused

STRONG_KINDS = (Kind.EMAIL, Kind.USERNAME, Kind.PHONE)  # The least often shared first.

_SHARED_MAILBOXES = frozenset(data.load("people")["shared_mailboxes"].split())
_EXTENSION = re.compile(r"(?i)\s*(?:ext\.?|x|#)\s*(?=\d{1,6}\W*$)")
_NORTH_AMERICAN = re.compile(r"1?([2-9]\d{9})")
_FEWEST_DIGITS = 7


def canonical(kind: Kind, value: str, countries: Sequence[str]) -> str:
    """Empty for one that is nobody's own."""
    value = value.strip().casefold()
    if kind is Kind.EMAIL:
        return _address(value)
    return _e164(value, countries) if kind is Kind.PHONE else value.removeprefix("@")


def spells(address: str, parts: Sequence[str]) -> bool:
    """Whether an email address is made from this name."""
    if len(parts) < 2:
        return False
    local, given, family = fused(address.partition("@")[0]), parts[0], fused(parts[1])
    return local.startswith((given, given[0] + family, family + given[0]))


def _address(value: str) -> str:
    local, _, domain = value.removeprefix("mailto:").rpartition("@")
    if domain != "users.noreply.github.com":  # There the plus stands between a number and a login.
        local = local.partition("+")[0]
    if domain in ("gmail.com", "googlemail.com"):
        local, domain = local.replace(".", ""), "gmail.com"
    return "" if not local or fused(local) in _SHARED_MAILBOXES else f"{local}@{domain}"


def _e164(value: str, countries: Sequence[str]) -> str:
    number, *extension = _EXTENSION.split(value, maxsplit=1)
    digits = "".join(filter(str.isdecimal, number.replace("(0)", "")))
    if len(digits) < _FEWEST_DIGITS or len(set(digits)) < 3:
        return ""
    if "+" in number[:6] or digits.startswith("00"):
        digits = digits.removeprefix("00")
    elif {"us", "ca"}.intersection(countries[:1]) and (found := _NORTH_AMERICAN.fullmatch(digits)):
        digits = f"1{found[1]}"
    else:
        digits = _with_its_country(digits, countries)
    return "x".join((digits, *map(fused, extension)))


def _with_its_country(digits: str, countries: Sequence[str]) -> str:
    import phonenumbers  # Slow to load, and most jobs link nobody.

    for country in countries:
        with suppress(phonenumbers.NumberParseException):
            number = phonenumbers.parse(digits, "GB" if country == "uk" else country.upper())
            if (
                phonenumbers.is_possible_number_with_reason(number)
                == phonenumbers.ValidationResult.IS_POSSIBLE
            ):
                return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)[1:]
    return digits
