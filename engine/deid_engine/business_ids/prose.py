"""Ids in running text: after a class word, or with a known prefix. Every repetition here is bounded."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from deid_engine.business_classes import TABLES, IdClass
from deid_engine.business_ids.cores import DASHES, PREFIX, Cue, Reading

_IN_A_WORD = "[0-9A-Za-z\u00c0-\u024f]"  # Japanese sets an id right against its own letters.
START = rf"(?=[1A-Za-z])(?:(?<!{_IN_A_WORD})|(?<=[\[;]\d\dm)|(?<=[\[;]\dm))"  # Or after a log's colour.
END = f"(?!{_IN_A_WORD})"
_DASH, _SPACE = f"[{DASHES}]", "[ \t\u00a0]"
_BODY = (
    rf"[0-9][0-9A-Za-z]{{0,39}}+(?:{_DASH}[0-9][0-9A-Za-z]{{0,15}}+|/[0-9]{{1,8}}+{END}|(?!)){{0,4}}+"
    rf"(?:{_DASH}[A-Z]{{1,2}}(?![\w-])|(?!))?+{END}"
)
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_VALUE = rf"(?:{_UUID}|(?:{PREFIX}[_{DASHES}]?(?:[A-Z]{{1,4}}{_DASH})?)?{_BODY})"
_NUMBER_WORD = "|".join(sorted(TABLES["number_words"], key=len, reverse=True))
_MARK = rf"(?i:[ _.-]?(?:{_NUMBER_WORD}|n[°º])(?![a-z])\.?(?: is| was)?)"
# A line may be wrapped after its class word, also in a quoted reply. A number alone then starts a new one.
_GAP = (
    rf"""(?:\\?["']|\*\*)?{_SPACE}{{0,3}}+(?:[:=] ?\[|[:=_/]|{_DASH})?(?:\*\*)?{_SPACE}{{0,8}}+"""
    r"""(?P<wrap>\r?\n[> ]{0,8}+)?(?:\\?["'])?"""
)
_PREFIXED = re.compile(
    rf"{START}(?=(?P<value>(?P<prefix>{PREFIX})(?P<joint>{_DASH}(?:[A-Z]{{1,4}}{_DASH})?|[_/ ]| ?#|)"
    rf"(?P<body>{_BODY})))"
)
_NEXT_IN_A_LIST = re.compile(rf"""(?:,? (?:and|or|&) |, ?|\\?["'], ?\\?["'])(?P<value>(?:# ?)?{_VALUE})""")
_PLAIN = re.compile(
    rf"(?:(?P<prefix>[A-Z]{{1,7}}){_DASH}?)?(?P<digits>[0-9]{{3,}}(?:(?:/|{_DASH})[0-9]+)*)|{_UUID}"
)
_YEAR = r"(?:19[5-9]\d|20[0-4]\d)"
_DATE_OR_RANGE = re.compile(
    rf"{_YEAR}(?:\D?[01]\d(?:\D?[0-3]\d)?|\D(?:\d|\d\d|{_YEAR}))?|\d\d?\D\d\d?\D\d{{2,4}}|[1-9]\d*0\D[1-9]\d*0"
)
_AMOUNT_OR_TIME = re.compile(r"[.:]\d|,\d{2,3}(?!\d)| ?[%€£]|@")
_NEXT_GROUP = re.compile(r" \(?(?!\d{4}-\d\d-\d\d|\d{1,9}[.,]\d\d(?!\d))(?:\d{3}|\d\d[ -]\d)")
_TWO_MORE_GROUPS = re.compile(r" \d{2,4}[ -]\d{4}(?![-.,]?\d)")
_ROUND = re.compile("[1-9][05]0")
_WORD_BEFORE = re.compile(r"([A-Za-z]{1,12})[ _-]\Z")
_WORDS_AFTER = re.compile(r" ([A-Za-z]{1,20})(?: ([a-z]{1,20}))?")
_PLURAL = re.compile(r"[a-zA-Z]{2,}[^sui]s")
_NOT_AFTER = frozenset(TABLES["not_after"]) - {"is", "has"}  # Those two open the header of a flag.
_DETERMINERS, _UNITS, _NOT_COUNTED, _PREFIXES_THAT_ARE_WORDS = (
    frozenset(TABLES[name]) for name in ("determiners", "units", "not_counted", "prefixes_that_are_words")
)
_OTHER_PREFIXES = _UNITS.union(TABLES["other_prefixes"])  # `USD1500` is an amount.


class ClassWords:
    def __init__(self, classes: Iterable[IdClass]) -> None:
        self._classes: dict[str, tuple[IdClass, bool]] = {}  # With whether the word needs a mark.
        phrases: list[str] = []
        for each in classes:
            phrases += (*each.words, *each.marked_words)
            self._classes |= {_fused(word): (each, False) for word in each.words}
            self._classes |= {_fused(word): (each, True) for word in each.marked_words}
        spelled = ("[ _-]?".join(phrase.split()) for phrase in sorted(phrases, key=len, reverse=True))
        self._pattern = re.compile(
            rf"{START}(?P<word>(?ai:{'|'.join(spelled)}))(?P<plural>[sS])?(?P<mark>{_MARK})?(?P<gap>{_GAP})"
            rf"(?P<value>(?:# ?)?{_VALUE})"
        )

    def find(self, text: str, *, is_a_path: bool, is_code: bool) -> Iterator[Reading]:
        for found in self._pattern.finditer(text):
            id_class, needs_a_mark = self._classes[_fused(found["word"])]
            value, before = found["value"], _word_before(text, found.start())
            is_fused_to_letters = value[0].isalpha() and found.start("value") == found.end("word")
            if before in _NOT_AFTER or is_fused_to_letters or _goes_on(text, found):
                continue
            if is_code and not (found["gap"] == " " and value[0] == "#"):  # Only a comment or a message.
                continue
            others = list(_rest_of_a_list(text, found))
            cue = Cue.MARK if found["mark"] or value[0] == "#" else Cue.WORD
            if cue is Cue.WORD:
                is_a_link = found["gap"] == "/" and not is_a_path
                is_a_count = found["plural"] and not (others or is_a_link)
                is_an_amount = needs_a_mark and not (value[0].isalpha() or (is_a_link and found["plural"]))
                is_a_new_line = found["wrap"] and before not in _DETERMINERS
                if is_a_count or is_an_amount or is_a_new_line or not _stands_alone(text, found, before):
                    continue
            yield Reading(*found.span("value"), id_class, value, cue, found.start())
            for each in others:
                yield Reading(*each.span("value"), id_class, each["value"], cue, each.start("value"))


def prefixed(
    text: str, classes: Mapping[str, IdClass], own: Collection[str], *, is_code: bool
) -> Iterator[Reading]:
    """`classes` is by prefix. `own` are the prefixes that this deal is known to use."""
    for found in _PREFIXED.finditer(text):
        written, joint, body = found["prefix"], found["joint"], found["body"]
        if (id_class := classes.get(prefix := written.upper())) is None:
            continue
        start, end = found.span("value")
        digits, is_a_word = sum(map(str.isdecimal, body)), prefix in _PREFIXES_THAT_ARE_WORDS
        if is_code and not (joint == "-" and written.isupper()):
            is_one = False
        elif joint == " ":
            is_one = (
                written.isupper() and len(prefix) > 1 and not is_a_word and _stands_alone(text, found, "")
            )
        elif not written.isupper():
            is_one = digits >= 4 and len(prefix) > 1 and not is_a_word and not _is_in_a_code(text, found)
        elif not joint:
            is_one = digits >= (3 if prefix in own and len(prefix) > 1 else 4)
        else:
            is_one = digits >= 3 or (prefix in own and len(prefix) > 1)
        is_cut_short = _goes_on(text, found) if joint in (" ", "") else _TWO_MORE_GROUPS.match(text, end)
        if is_one and not is_cut_short:
            yield Reading(start, end, id_class, found["value"], Cue.MARK, start)


def _fused(phrase: str) -> str:
    return "".join(filter(str.isalpha, phrase)).lower()


def _goes_on(text: str, found: re.Match[str]) -> bool:
    """A token for the first group of a card or a phone number would blind the gates to the rest."""
    start, end = found.span("value")
    has_groups = not text.endswith(("/", "="), 0, start) and _NEXT_GROUP.match(text, end)
    return bool(has_groups or _AMOUNT_OR_TIME.match(text, end))


def _is_in_a_code(text: str, found: re.Match[str]) -> bool:
    """As `ab1234` is in a hash, and `so2012` in a hashtag."""
    body, is_joined_on = found["body"], text.endswith("-", 0, found.start())
    return not found["joint"] and bool(is_joined_on or not body.isdecimal() or _DATE_OR_RANGE.fullmatch(body))


def _word_before(text: str, start: int) -> str:
    word = _WORD_BEFORE.search(text, max(0, start - 14), start)
    return word[1].lower() if word else ""


def _rest_of_a_list(text: str, first: re.Match[str]) -> Iterator[re.Match[str]]:
    """`orders 4100, 4101 and 4102`: each is written as the first is."""
    found, like = first, first["value"]
    while following := _NEXT_IN_A_LIST.match(text, found.end()):
        found, value = following, following["value"]
        is_alike = len(value) == len(like.lstrip("#")) and _stands_alone(text, found, "")
        if not (is_alike or value[0] == like[0] == "#") or _goes_on(text, found):
            return
        yield found


def _stands_alone(text: str, found: re.Match[str], before: str) -> bool:
    """Whether a value with no mark is an id, and not a year, a date, an amount or a number of things."""
    plain = _PLAIN.fullmatch(found["value"].replace(" ", ""))
    if plain is None or (plain["digits"] and _DATE_OR_RANGE.fullmatch(plain["digits"])):
        return False
    if (plain["prefix"] or "").lower() in _OTHER_PREFIXES:
        return False
    if before not in _DETERMINERS and _ROUND.fullmatch(plain[0]):
        return False
    if not (after := _WORDS_AFTER.match(text, found.end("value"))):
        return True
    if after[1].lower() in _UNITS:
        return False
    if before in _DETERMINERS:
        return True
    for word in filter(None, after.groups()):
        if word.lower() in _NOT_COUNTED or word.endswith("ed"):
            return True
        if _PLURAL.fullmatch(word):
            return False
    return True
