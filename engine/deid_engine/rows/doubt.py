"""Values that look like identifiers, though no rule says of what."""

import re

import re2

from deid_engine.rules.rule import options

UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
EPOCH = r"1[2-9]\d{8}(?:\d{3}){0,3}"  # 2008 to 2033, in seconds down to nanoseconds.
MACHINE_PREFIX = r"(?:call|toolu|msg|req|resp|run|step|span|trace|chatcmpl|cmpl|evt|fc|fp)[_-]"

_CANDIDATES = (
    UUID,  # Matched only so that its groups are not.
    r"[A-Za-z0-9]{16}[\w+/=-]*",
    r"\b\d{9,19}\b",
    r"\b\d{2,7}(?:[ -]\d{2,8}){2,4}\b",
    r"\b[A-Z]{1,5}-?\d{6,}[A-Z]?\b",
    r"[\w.+-]{2,}@[a-z][\w-]+",  # With a capital it is a route of Lotus Notes or a symbol's version.
)
_CANDIDATE = re2.compile("|".join(_CANDIDATES).encode(), options())
_ANY_CANDIDATE = re2.Set.SearchSet(options())  # Says no in a third of a search's time.
_ANY_CANDIDATE.Add(_CANDIDATE.pattern)
_ANY_CANDIDATE.Compile()

_ORDINARY = re.compile(
    rf"{UUID}|{EPOCH}|0[0-9A-HJKMNP-TV-Z]{{25}}|\d{{1,3}}0{{6,}}"
    r"|(?:19|20)\d\d(?:-?[01]\d-?[0-3]\d|-\d\d\b).*|\d\d-\d\d-(?:19|20)\d\d.*|97[89]\d{10}"
    r"|(?:0x|(?=\d*+[a-fA-F]))[0-9a-fA-F]++(?:[/_+-].*)?|git@.*|.*@(?:latest|next|main|master|sha\d++|v\d.*)"
)
_ORDINARY_AFTER = re.compile(rf"(?:\d\.|[$£€]|\b{MACHINE_PREFIX}|\bsha\d+-|base64,)$")
_NUMBER = re.compile(r"[\d -]++")
_SWITCH = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")
_FRACTION = re.compile(r"\.\d")
_REACH = 12
_LONGEST_JUDGED = 200


def doubts(text: str, offset: int) -> list[tuple[int, int]]:
    plain = text.encode("ascii", "replace")
    if not _ANY_CANDIDATE.Match(plain):
        return []
    places = (match.span() for match in _CANDIDATE.finditer(plain, offset))
    return [(a, b) for a, b in places if _is_doubtful(text, a, min(b, a + _LONGEST_JUDGED))]


def _is_doubtful(text: str, start: int, end: int) -> bool:
    value = text[start:end]
    if _ORDINARY.fullmatch(value) or _ORDINARY_AFTER.search(text, max(0, start - _REACH), start):
        return False
    if "@" in value:
        return not text[end : end + 2].lstrip(".").isalpha()  # With a domain, a rule has judged it.
    if _NUMBER.fullmatch(value):
        groups = value.replace("-", " ").split()
        is_a_list = " " in value and max(map(len, groups)) < 3
        return 9 <= sum(map(len, groups)) <= 19 and not is_a_list and not _FRACTION.match(text, end)
    if len(value) < 16:
        return True
    # Generated values switch between letters, capitals and digits far more often than names in code.
    return sum(map(str.isdigit, value)) >= 2 and len(_SWITCH.findall(value)) >= len(value) / 4
