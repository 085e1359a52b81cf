"""Cut a greedy match down to its value. Each returns the start and end to keep; an empty span rejects it."""

import re
from collections.abc import Callable

from stdnum import iban

from deid_engine import clinical
from deid_engine.lexicon import CALENDAR, is_region
from deid_engine.rules.validators import is_ipv6
from deid_engine.rules.words import COMMON, NOT_A_COMPANY, NOT_A_NAME

_WORD = re.compile(r"[^\s,]+")
_NEXT_SETTING = re.compile(r"[;&,][A-Za-z][\w.-]{0,30}+(?:=|$)|\\[nr\"]|</|<br|[\"'][,;)}\]>/]")
_COOKIE_ATTRIBUTE = re.compile(r"(?i); ?(?:path|domain|expires|max-age|samesite)=")
_BUCKET = re.compile(r" \d+\+\Z")  # As in "55012 90+ days".
_WORD_BEFORE_NUMBER = re.compile(
    r"(?:[A-Z]{1,4} )?(?:[A-Za-z][a-z]{2,}+(?:-[a-z]++|(?!))*+|[A-Z]{5,}+|a[st]|[io]n|of|to) "
)
_ENDS_A_TIME = re.compile("[AP]M|UTC|GMT|[CEMP][DS]T|CES?T|BST")
_CLOSERS = {")": "(", "]": "[", "}": "{", ">": "<"}
_BEFORE_A_PLACE = frozenset({"AT", "BY", "FROM", "IN", "TO"})
_NAMES_TOO = frozenset({"will", "may", "an", "do", "he", "so", "a", "i"})


def _iban(value: str) -> tuple[int, int]:
    """The longest run of groups that passes mod 97: a word or an amount may follow the last group."""
    for end in range(len(value), 14, -1):
        if value[end - 1].isalnum() and not value[end : end + 1].isalnum():
            compact = "".join(filter(str.isalnum, value[:end])).upper()
            if 15 <= len(compact) <= 34 and iban.calc_check_digits(compact) == compact[2:4]:
                # Countries outside the registry use IBANs too; there, mod 97 alone would pass 1% of codes.
                is_numeric = len(compact) >= 22 and compact[6:].isdigit() and value[:2].isupper()
                if is_numeric or iban.is_valid(compact, check_country=False):
                    return 0, end
    return 0, 0


def _unquoted(value: str) -> tuple[int, int]:
    """Stop before the next setting, and leave the punctuation of the sentence or the call around it."""
    if following := _NEXT_SETTING.search(value):
        value = value[: following.start()]
    value = value.rstrip(".,;:\"'`")
    for closer, opener in _CLOSERS.items():
        if opener not in value:
            value = value.rstrip(closer)
    return 0, len(value)


def _code(value: str) -> tuple[int, int]:
    """Leave a word that stands between the label and the number, as in "account ending 55012"."""
    word = _WORD_BEFORE_NUMBER.match(value)
    return word.end() if word else 0, len(_BUCKET.sub("", value))


def _escaped_lines(value: str) -> tuple[int, int]:
    return 0, len(value.removesuffix("\\n").removesuffix("\\r"))


def _cookie(value: str) -> tuple[int, int]:
    attribute = _COOKIE_ATTRIBUTE.search(value)
    return 0, attribute.start() if attribute else len(value)


def _phone(value: str) -> tuple[int, int]:
    """Whole groups, until the number is long enough and the next would make it too long."""
    end = digits = 0
    for group in _WORD.finditer(value):
        more = sum(map(str.isdigit, group[0]))
        is_complete = digits >= 10 and (
            (value.startswith("+1") and digits == 11) or "-" in value[end - 5 : end]
        )
        is_next_number = value[end - 1].isdigit() and group[0][0] != "x" and more > 0
        if is_next_number and (is_complete or (digits >= 7 and digits + more > 15)):
            break
        digits += more
        end = group.end()
    return 0, end


def _ipv6(value: str) -> tuple[int, int]:
    """Leave a port or a colon that follows."""
    for end in (len(value), value.rfind(":")):
        if is_ipv6(value[:end]):
            return 0, end
    return 0, 0


def _email(value: str) -> tuple[int, int]:
    """Leave a sentence that runs into the address through an ellipsis, or on from it with no space."""
    local = value.partition("@")[0].rstrip(".")
    address, _, last = value.rpartition(".")
    runs_on = last.istitle() and len(last) > 2 and address.endswith((".com", ".net", ".org", ".edu", ".gov"))
    return (local.rindex("..") + 2 if ".." in local else 0), len(address if runs_on else value)


def _caseless_email(value: str) -> tuple[int, int]:
    """In scripts without spaces, words before a Latin address are the sentence and not the address."""
    local, _, domain = value.partition("@")
    has_latin_ending = local[-1].isascii() and local[-1].isalnum()
    return (0, 0) if has_latin_ending and domain.isascii() else (0, len(value))


def _name(value: str) -> tuple[int, int]:
    """The words before the first that is no part of a name."""
    end = 0
    for word in _WORD.finditer(value):
        bare = word[0].lower().rstrip(".")
        if bare in NOT_A_NAME and bare not in _NAMES_TOO:
            break
        end = word.end()
    return 0, end - 2 if value[:end].endswith(("'s", "’s")) else end


def _notes_part(value: str) -> tuple[int, int]:
    """All of a Lotus Notes path. Of the name before it, not the sentence's own words."""
    if value[0] in "/@":
        return 0, len(value)
    start = len(value)
    for word in reversed(list(_WORD.finditer(value))):
        bare = word[0].lower()
        is_no_name = (bare in NOT_A_NAME and bare not in _NAMES_TOO) or _ENDS_A_TIME.fullmatch(word[0])
        if start < len(value) and is_no_name:
            break
        start = word.start()
    return start, len(value)


def _company(value: str) -> tuple[int, int]:
    """Drop the words that open the sentence. "The Company" and "Limited Liability Company" name nobody."""
    words = list(_WORD.finditer(value))
    bare = [word[0].lower().rstrip(".") for word in words]
    # A heading in capitals runs on into the name.
    first = max((at + 1 for at, word in enumerate(bare) if word in ("among", "between")), default=0)
    for index, word in enumerate(words[:-1]):
        if index >= first and bare[index] not in COMMON and word[0] != "&":
            return (0, 0) if NOT_A_COMPANY.issuperset(bare[index:-1]) else (word.start(), len(value))
    return 0, 0


def _place(value: str) -> tuple[int, int]:
    """From its first telling word. `The Cardiology Clinic` and `Brief Hospital Course` have none."""
    # In capitals, the sentence runs on into the name.
    leads = [word.end() for word in _WORD.finditer(value) if word[0] in _BEFORE_A_PLACE]
    for word in _WORD.finditer(value, max(leads, default=0)):
        bare = word[0].lower().rstrip(".").replace("’", "'")
        is_plain = (
            bare in COMMON or bare in clinical.NOT_A_PLACE or bare in CALENDAR or clinical.is_term(bare)
        )
        if not is_plain and bare != "&":
            return (0, 0) if is_region(value[word.start() :]) else (word.start(), len(value))
    return 0, 0


TRIMMERS: dict[str, Callable[[str], tuple[int, int]]] = {
    "caseless_email": _caseless_email,
    "code": _code,
    "company": _company,
    "cookie": _cookie,
    "email": _email,
    "escaped_lines": _escaped_lines,
    "iban": _iban,
    "ipv6": _ipv6,
    "name": _name,
    "notes_part": _notes_part,
    "phone": _phone,
    "place": _place,
    "unquoted": _unquoted,
}
