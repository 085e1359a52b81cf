"""The text of a commit or a tag: its people, their times and its message."""

import bisect
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from scrubgate.parser.legacy_names import name_of
from scrubgate.parser.opaque import refuse_opaque
from scrubgate.parser.walk import VOCABULARY, Edit, Visitor, edited
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure, Hint

HELD_MESSAGE = "(This message was removed because it could not be cleaned.)\n"

_HEADER = re.compile(r"^(\w+) (.*)$", re.MULTILINE)  # The further lines of a signature begin with a space.
_PERSON = re.compile(r"([^<>]*)<?([^<>]*).*?(?:> *(\d{1,11})\b[^>]*)?")
_SIGNATURE = re.compile(
    r"^-----BEGIN (PGP SIGNATURE|PGP MESSAGE|SSH SIGNATURE|SIGNED MESSAGE)-----$"
    r".*?(?:^-----END \1-----$\n?|\Z)",
    re.MULTILINE | re.DOTALL,
)
_QUOTED_ID = re.compile(r"\b[0-9a-f]{7,40}\b")
# Where a message says that a name or a login follows.
_NAMED = re.compile(
    r"""(?mx) ^[ \t]* (?: [A-Za-z-]+-(?i:by|with|to) | (?i:cc|author|from) ) :[ ]++ "?
        (?P<name> [^\W\d][\w.,'’ -]{0,60}? ) "? [ ]* (?:\([^()\n]{0,60}\)[ ]*)? <[^<>\n]*@
    | ^[ \t]* [A-Za-z-]+-(?i:by) :[ ]++ (?P<bare_name> [^\W\da-z][\w.'’ -]{0,60}? )
        [ ]* (?:<[^<>\n]*>[ ]*)? \r?$
    | \AMerge[ ] (?: pull[ ]request[ ]\#\d+[ ]from[ ] | branch[ ]'[^'\n]*'[ ]of[ ](?:\w+://)?[\w.@-]+[:/] )
        (?P<username> [\w-]+ ) /"""
)
# As people, these would also be removed from paths such as `.github/dependabot.yml`.
_ROBOTS = ("GitHub", "dependabot[bot]", "github-actions[bot]", "pre-commit-ci[bot]", "renovate[bot]")
_NOT_IN_A_NAME = re.compile(r"[<>\0\r\n]")
_DAY_SECONDS = 86_400
_DATE = Hint(common_pb2.ROLE_FIELD, "date")


class Parsed(NamedTuple):
    headers: dict[str, list[str]]
    message: str

    def header(self, name: str) -> str:
        return self.headers.get(name, [""])[0]


def parsed(content: bytes) -> Parsed:
    """Histories hold commits that git itself would no longer write, so this refuses nothing."""
    declared = re.search(rb"^encoding ([\w-]+)$", content.partition(b"\n\n")[0], re.MULTILINE)
    try:
        text = content.decode(declared[1].decode() if declared else "utf_8")
    except (UnicodeError, LookupError):
        text = "\n".join(map(name_of, content.split(b"\n")))
    head, _, message = text.partition("\n\n")
    headers: dict[str, list[str]] = {}
    for name, value in _HEADER.findall(head):
        headers.setdefault(name, []).append(value)
    return Parsed(headers, _SIGNATURE.sub("", message).replace("\0", ""))


def person_in(header: str) -> tuple[str, str, int]:
    found = _PERSON.fullmatch(header)
    return (found[1].strip(), found[2].strip(), int(found[3] or 0)) if found else ("", "", 0)


def clean_person(header: str, label: str, visitor: Visitor) -> str:
    name, email, seconds = person_in(header)
    if name in _ROBOTS:
        name, email = "robot" if visitor.edits(name, VOCABULARY) else name, ""
    else:
        name = visitor.text(name, Hint(common_pb2.ROLE_FIELD, label, f"{label}.name", "name"))
        email = visitor.text(email, Hint(common_pb2.ROLE_FIELD, label, f"{label}.email", "email"))
    name, email = (_NOT_IN_A_NAME.sub("", text).strip() for text in (name, email))
    # A zone tells where someone was, and its summer time tells how far the dates were moved.
    return f"{label} {name or 'unknown'} <{email}> {_clean_seconds(seconds, visitor)} +0000\n"


def _clean_seconds(seconds: int, visitor: Visitor) -> int:
    if seconds < _DAY_SECONDS:  # No time at all, which everyone would recognise once moved.
        return 0
    day = visitor.text(datetime.fromtimestamp(seconds, UTC).date().isoformat(), _DATE)
    if re.fullmatch(r"\d{4}", day):
        day, seconds = f"{day}-01-01", 0
    try:
        midnight = datetime.fromisoformat(day).replace(tzinfo=UTC)
    except ValueError:
        return 0
    return max(0, int(midnight.timestamp()) + seconds % _DAY_SECONDS)


class Messages:
    def __init__(self, visitor: Visitor, old_ids: Iterable[str], new_ids: Mapping[str, str]) -> None:
        """`new_ids` grows as commits are written."""
        self._visitor = visitor
        self._old_ids = sorted(old_ids)
        self._new_ids = new_ids

    def clean(self, message: str) -> str:
        try:
            refuse_opaque(io.StringIO(message))
        except FileFailure as failure:
            if failure.code == common_pb2.FAILURE_LIMIT_TIME:
                raise
            self._visitor.left_out(failure.code)
            return HELD_MESSAGE
        quotes = list(self._quotes(message))
        # The models take a commit's id for a secret.
        shown = edited(message, (Edit(start, end, " " * (end - start)) for start, end, _ in quotes))
        edits = self._visitor.edits(shown, Hint(common_pb2.ROLE_PROSE))
        for known in (*self._people(message), *quotes):
            outside = [edit for edit in edits if edit.start < known.start or edit.end > known.end]
            if all(edit.end <= known.start or edit.start >= known.end for edit in outside):
                edits = [*outside, known]
        return edited(message, sorted(edits))

    def _people(self, message: str) -> Iterator[Edit]:
        for named in _NAMED.finditer(message):
            group = named.lastgroup or ""
            if (text := named[group]) not in _ROBOTS and f"{text}[bot]" not in _ROBOTS:
                hint = Hint(common_pb2.ROLE_FIELD, kind=group.removeprefix("bare_"))
                if (clean := self._visitor.text(text, hint)) != text:
                    yield Edit(*named.span(group), clean)

    def _quotes(self, message: str) -> Iterator[Edit]:
        for quote in _QUOTED_ID.finditer(message):
            at = bisect.bisect_left(self._old_ids, quote[0])
            meant = [old for old in self._old_ids[at : at + 2] if old.startswith(quote[0])]
            if len(meant) == 1 and meant[0] in self._new_ids:
                yield Edit(*quote.span(), self._new_ids[meant[0]][: len(quote[0])])
