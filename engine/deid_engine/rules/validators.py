"""Checksums and structural tests. A match whose validator fails is not a hit."""

import ipaddress
import re
from collections.abc import Callable

from stdnum import luhn, verhoeff
from stdnum.au import tfn
from stdnum.gb import nhs
from stdnum.us import rtn

from deid_engine import clinical
from deid_engine.lexicon import fold, is_a_given_name, is_ordinary, is_proper
from deid_engine.rules.words import (
    COMMON,
    FILE_EXTENSIONS,
    NOT_A_HANDLE,
    NOT_A_NAME,
    NOT_A_STREET,
    NOT_A_VALUE,
    SHARED_LOGINS,
)

_NOT_DIGITS = re.compile("[^0-9]+")
_DRUG_CODE = re.compile(r"\d{4}-\d{4}-\d\d")  # An NDC.
# Issuer prefixes with their lengths. Timestamps start with 1 or 20, and no issuer here does.
_CARD = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5[0-8]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:35|6\d|8[12])\d{14}(?:\d{3})?"
)
_VIN_VALUES = dict(zip("0123456789ABCDEFGHJKLMNPRSTUVWXYZ", "012345678912345678123457923456789", strict=True))
_VIN_WEIGHTS = (8, 7, 6, 5, 4, 3, 2, 10, 0, 9, 8, 7, 6, 5, 4, 3, 2)
_DATE = re.compile(r"(?:19|20)\d\d([-/.])\d\d?\1\d\d?(?!\d)|\d\d?([-/.])\d\d?\2(?:19|20)?\d\d(?![\d.-])")
_YEARS = re.compile(r"(?:(?:19|20)\d\d[-/ ]?|(?!))++|(?:19|20)\d\d[-/]\d\d?")
_AMOUNT = re.compile(r"\d++\.\d\d?|\d{1,3}(?:st|nd|rd|th)")
_PLACEHOLDER = re.compile(
    r"(?i)\$\{.*|\$\(.*|\{\{.*|<%.*|#\{.*|\{[\w.\[\]]*+\}|<[^>]*+>|\[[a-z _-]*+\]|%\(\w++\)s|%[a-z_]++%"
    r"|(?:%[sdv]\W?)++"
    r"|(?-i:\$(?:[A-Z_]++\d?|[a-z_]++|\d))|[*xX#•.?_ -]++|(?:your|my|insert|enter)[ _-][a-z _-]++"
)
_CODE = re.compile(
    r"[&*$@:]?[A-Za-z_][\w.:>-]{0,80}+(?:\((?:[\"')a-z_]|$)|\[(?:[\"']|\w++\]|$)|<[A-Za-z]).*"
    r"|[bfru][\"'].*|0x[0-9a-fA-F]{1,8}"
    r"|(?:self|this|os|args|opts|options|config|cfg|conf|settings|env|process|req|request|params|var|data|user)\..*"
)
_DEFINITION = re.compile(r"/(?:StructureDefinition|CodeSystem|ValueSet|NamingSystem)/|\.(?:xsd|dtd|xslt?)$")
_SLACK_TOKEN = re.compile(r"xox.-\d{6,}+-")  # Its shape tells it, however little of it is random.
_CAMEL_CASE = re.compile(r"[a-z]*+(?:[A-Z][a-z]++|(?!))++")
_IDENTIFIER = re.compile(r"[&*$@:]?[A-Za-z_.]++")
_CREDENTIAL_WORD = re.compile(
    r"(?i)pass(?:w|phrase|$)|pwd?$|secret$|token|key$|user_?(?:name|id)?$|name$|_id$"
)


def _digits(value: str) -> str:
    return _NOT_DIGITS.sub("", value)


def _card(value: str) -> bool:
    digits = _digits(value)
    return bool(_CARD.fullmatch(digits)) and luhn.is_valid(digits)


def _luhn(value: str) -> bool:
    return luhn.is_valid(_digits(value)) and len(set(_digits(value))) > 1


def _ssn(value: str) -> bool:
    """Areas from 900 up are kept in: they are taxpayer numbers."""
    digits = _digits(value)
    return digits[:3] != "000" and digits[3:5] != "00" and digits[5:] != "0000"


def _vin(value: str) -> bool:
    total = sum(int(_VIN_VALUES[symbol]) * weight for symbol, weight in zip(value, _VIN_WEIGHTS, strict=True))
    return value[8] == "0123456789X"[total % 11] and not value[:8].isdigit()


def _identifier(value: str) -> bool:
    """A labelled id has digits, and is not the date, year or amount that often follows the same word."""
    return (
        len(value) >= 4
        and len(_digits(value)) >= 2
        and bool(_digits(value).strip("0"))
        and not (_DATE.match(value) or _YEARS.fullmatch(value) or _AMOUNT.fullmatch(value))
    )


def _no_score(value: str) -> bool:
    """`3/14` is a day. `4/5`, `2/6` and `7/10` grade a muscle, a murmur and a pain."""
    part, whole = map(int, value.split("/"))
    return part > whole or whole not in (1, 2, 3, 4, 5, 6, 10)


def _phone(value: str) -> bool:
    digits = _digits(value)
    is_address = value.count(".") == 3 and _ipv4(value)
    return 7 <= len(digits) <= 20 and _identifier(value) and not is_address


def _international_phone(value: str) -> bool:
    is_signed_decimal = value.count(".") == 1 and value.replace(".", "")[1:].isdigit() and value[2] != "."
    return len(_digits(value)) >= 9 and _phone(value) and not is_signed_decimal


def _not_a_range(value: str) -> bool:
    """Round numbers on both sides, as in "500-1000", are a range; "1-2001" is a month."""
    first, _, second = value.partition("-")
    return not (first.endswith("0") and second.endswith("00")) and not (
        len(first) == 1 and _YEARS.fullmatch(second)
    )


def _plate(value: str) -> bool:
    return 5 <= len(value) <= 11 and bool(_digits(value)) and not _DATE.match(value)


def _coordinates(value: str) -> bool:
    """Pairs of small numbers are scores or weights far more often than places in the Gulf of Guinea."""
    latitude, longitude = (abs(float(part)) for part in value.split(","))
    return latitude <= 80 and longitude <= 180 and max(latitude, longitude) > 10


def _reverse_dns(value: str) -> bool:
    address = re.search(r"(?<!\d)\d{1,3}([.-])\d{1,3}\1\d{1,3}\1\d{1,3}(?!\d)", value)
    is_file = value.rpartition(".")[2].lower() in FILE_EXTENSIONS
    return address is not None and _ipv4(address[0]) and not is_file


def _ipv4(value: str) -> bool:
    octets = [int(octet) for octet in re.findall(r"\d++", value)]
    if len(octets) != 4 or max(octets) > 255 or octets[0] in (0, 127):
        return False
    is_netmask = octets[0] == 255 and "01" not in "".join(f"{octet:08b}" for octet in octets)
    is_whole_network = octets[0] < 240 and not any(octets[1:])
    return not (is_netmask or is_whole_network)


def is_ipv6(value: str) -> bool:
    try:
        address = ipaddress.IPv6Address(value)
    except ValueError:
        return False
    if address.ipv4_mapped:
        return _ipv4(str(address.ipv4_mapped))
    # `Face::add` and the slice `a[1::2]` are valid addresses too.
    groups = [group for group in value.split(":") if group]
    return len(groups) >= 2 and len(groups[0]) == 4 and bool(_digits(groups[0]))


def _mac(value: str) -> bool:
    return len(set(value.lower()) - set(":-.")) > 1


def _email(value: str) -> bool:
    """`logo@2x.png` is a file, and `git@host` is nobody."""
    return value.rpartition(".")[2].lower() not in FILE_EXTENSIONS and not value.startswith("git@")


def _literal(value: str) -> bool:
    """A quoted or delimited value that is neither a placeholder nor a word about the value."""
    return value.lower().strip(" .!:") not in NOT_A_VALUE and not _PLACEHOLDER.fullmatch(value)


def _unquoted(value: str) -> bool:
    """A value without quotes, which may be code that fetches the real one."""
    is_variable = _IDENTIFIER.fullmatch(value) and _CREDENTIAL_WORD.search(value)
    has_substance = len(value) >= 3 and any(map(str.isalnum, value))
    return has_substance and _literal(value) and not is_variable and not _CODE.fullmatch(value)


def _unlike_a_word(value: str) -> bool:
    letters = value.replace("-", "").replace("'", "").replace("/", "").strip("()?!*_")
    is_word = letters.isalpha() and (letters[1:].islower() or letters.isupper())
    return len(value) >= 4 and _unquoted(value) and not is_word and not _DATE.match(value)


def _closing_word(value: str) -> bool:
    """The word that ends "the password is ...", unless it reads as an adjective."""
    return _unquoted(value) and not value.endswith(
        ("ed", "ing", "ble", "ive", "ly", "al", "ry", "ent", "ous")
    )


def _token(value: str) -> bool:
    humps = len(re.findall("[a-z][A-Z]", value))
    is_long_gibberish = len(value) >= 16 and value.isalpha() and not _CAMEL_CASE.fullmatch(value)
    is_random = bool(_digits(value)) or humps > len(value) / 5 or is_long_gibberish
    is_place = value.startswith(("http://", "https://", "/", "./", "~/")) and "." in value
    return len(value) >= 8 and is_random and _unquoted(value) and not is_place and not _DATE.match(value)


def _random(value: str) -> bool:
    """Generated keys switch between letters, capitals and digits far more often than names of things."""
    switches = len(re.findall(r"[a-z][A-Z\d]|[A-Z]\d|\d[A-Za-z]", value))
    return switches >= 3 or any(len(part) >= 20 for part in re.split("[-_/]", value) if _literal(part))


def _quoted_password(value: str) -> bool:
    """Quotes that close one string and open the next, as in `"Password: " + name + "!"`, hold code."""
    return _literal(value) and value == value.strip() and value[0] not in ",)"


def _username(value: str) -> bool:
    is_row_number = value.isdigit() and len(value) < 6
    is_shared = value.lower() in SHARED_LOGINS
    return _unquoted(value) and not (is_row_number or is_shared or _DATE.match(value))


def _handle(value: str) -> bool:
    is_domain = value.endswith((".com", ".net", ".org", ".edu", ".gov", ".uk"))
    return value.lower().partition(".")[0] not in NOT_A_HANDLE and not is_domain and _username(value)


def _windows_login(value: str) -> bool:
    """In `"ERROR\\nretrying"` the backslash is an escape, and in `DOCS\\notes.txt` a path."""
    is_escape = value[0] in "nrt" and (
        value[1].isupper() or len(value) < 3 or value[1:].lower() in NOT_A_VALUE
    )
    return not is_escape and value.rpartition(".")[2].lower() not in FILE_EXTENSIONS and _username(value)


def _person(value: str) -> bool:
    return value.lower() not in NOT_A_NAME and _literal(value)


def _given_name_first(value: str) -> bool:
    """Anything has a `Name:`. A person's is a listed given name, and ends in no everyday word."""
    given, *rest = fold(value).split()
    return bool(rest) and is_a_given_name(given) and (is_proper(rest[-1]) or not is_ordinary(rest[-1]))


def _street(value: str) -> bool:
    """Capitals in a heading do not make "10 Steps To The Right Way" a street."""
    words = value.lower().replace(" of the ", " ").split()
    telling = {word for word in words[1:] if len(word) > 1 and word not in ("of", "may")}
    return telling.isdisjoint(COMMON) and telling.isdisjoint(NOT_A_STREET)


def _private_url(value: str) -> bool:
    """The address of a code system or a schema is part of a format, and the same for everyone."""
    host = re.split("[/:?#]", value.lower().split("://")[-1])[0]
    is_public = f".{host}".endswith(clinical.VOCABULARY_HOSTS) or host.startswith(
        ("schemas.", "ns.", "xmlns.")
    )
    return not (is_public or _DEFINITION.search(value))


VALIDATORS: dict[str, Callable[[str], bool]] = {
    "aadhaar": lambda value: verhoeff.is_valid(_digits(value)),
    "bank_code": lambda value: len(value) >= 5 and not _YEARS.fullmatch(value),
    "card": _card,
    "closing_username": lambda value: _closing_word(value) and _username(value),
    "closing_word": _closing_word,
    "coordinates": _coordinates,
    "degrees": lambda value: 0 < abs(float(value.replace(",", "."))) <= 180,
    "device": lambda value: len(value) >= 6 and _identifier(value),
    "email": _email,
    "extension": lambda value: not _YEARS.fullmatch(value),
    "full_name": lambda value: value.partition(" ")[2] not in ("", "I"),  # A transcript's `Patient: Uh I`.
    "given_name_first": _given_name_first,
    "grouped_phone": lambda value: _phone(value) and len(_digits(value)) >= 8 and not value.isdigit(),
    "handle": _handle,
    "has_a_digit": lambda value: bool(_digits(value)),
    "identifier": _identifier,
    "international_phone": _international_phone,
    "dialled_abroad": lambda value: _international_phone(value) and not _DRUG_CODE.fullmatch(value),
    "ipv4": _ipv4,
    "literal": _literal,
    "long_identifier": lambda value: _identifier(value) and len(_digits(value)) >= 5,
    "luhn": _luhn,
    "mac": _mac,
    "national_phone": lambda value: 10 <= len(_digits(value)) <= 11,
    "nhs": nhs.is_valid,
    "not_a_range": _not_a_range,
    "npi": lambda value: luhn.is_valid(f"80840{value}"),
    "paired_password": lambda value: _unlike_a_word(value) and not _IDENTIFIER.fullmatch(value),
    "passphrase": lambda value: _literal(value) and COMMON.isdisjoint(value.lower().split()),
    "passcode": lambda value: len(value) >= 4,
    "person": _person,
    "phone": _phone,
    "plate": _plate,
    "no_score": _no_score,
    "private_code": lambda value: value.partition("-")[0].lower() not in clinical.CODE_SYSTEMS,
    "private_url": _private_url,
    "quoted_password": _quoted_password,
    "quoted_token": lambda value: " " not in value and _token(value),
    "random": _random,
    "reverse_dns": _reverse_dns,
    "routing": lambda value: rtn.is_valid(_digits(value)),
    "ssn": _ssn,
    "street": _street,
    "tfn": tfn.is_valid,
    "token": _token,
    "tracking": lambda value: len(_digits(value)) >= 8 and _identifier(value),
    "uk_postcode": lambda value: not re.fullmatch(r"\S+ (?:1ST|2ND|3RD|\d(?:TH|[GT]B))", value),
    "unlike_a_word": _unlike_a_word,
    "unquoted": _unquoted,
    "url_password": lambda value: not _PLACEHOLDER.fullmatch(value) and value.lower() != "password",
    "username": _username,
    "vendor_token": lambda value: bool(_SLACK_TOKEN.match(value)) or _random(value),
    "vin": _vin,
    "windows_login": _windows_login,
}
