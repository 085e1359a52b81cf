"""What the fields of a prepared mail corpus mean.

Its hashes have no key, so whoever guessed a message or a mailbox's owner could confirm the guess. Each
becomes a stand-in, and equal hashes become equal stand-ins.
"""

import re
from contextlib import nullcontext
from typing import IO

from scrubgate.mail_rows import ADDRESS_FIELDS
from scrubgate.parser.formats.mail.addresses import clean_name
from scrubgate.parser.formats.mail.reading import Reader
from scrubgate.parser.walk import VOCABULARY, Edit, Visitor
from scrubgate.v1.common_pb2 import ROLE_PROSE
from scrubgate.wire import Hint

_HEAD_BYTES = 1 << 16
_FORMAT = r"scrubgate\.corpus\.[a-z]{1,20}\.v\d{1,3}"
_SIGN = re.compile(rf'"format":\s*"{_FORMAT}"'.encode())
_HEADERS = "views.structured_headers."
_PEOPLE = frozenset(_HEADERS + field for field in ADDRESS_FIELDS)
_MESSAGE_IDS = frozenset(_HEADERS + field for field in ("message_id", "in_reply_to", "references"))
_HASH = re.compile(r"[0-9a-f]{16}|[0-9a-f]{64}")
_INTERNET_ADDRESS = re.compile(r"[^\s/@]++@[^\s/]++")
_OWN_WORD = re.compile(rf"{_FORMAT}|[a-z_]{{1,40}}|CPython|\d{{1,3}}(?:\.\d{{1,3}}){{2}}")
_OWN_WORD_PATHS = re.compile(
    r"format|reason|truncated|source_kind|mailbox\.(?:status|folder_role)"
    r"|grouping\.near_duplicate\.view|setting\.environment\.\w+"
)
# Beside shifted dates, each would give the offset away: UTC less the local time shows when summer time truly
# began, and the others where a true year ends.
_OF_THE_TRUE_CALENDAR = frozenset(
    {"date.utc", "date.status", "date.temporal_eligible"}
    | {"dates.by_status.valid", "dates.by_status.out_of_range"}
    | {"dates.first_eligible_year", "dates.last_eligible_year"}
)


def is_prepared(file: IO[bytes]) -> bool:
    """Leaves the file at its start."""
    head = file.read(_HEAD_BYTES)
    file.seek(0)
    return _SIGN.search(head.replace(b"\0", b"")) is not None


def is_a_person(path: str) -> bool:
    return path in _PEOPLE


def is_left_out(path: str) -> bool:
    return path in _OF_THE_TRUE_CALENDAR


def field_edits(text: str, hint: Hint, visitor: Visitor) -> list[Edit]:
    path = hint.path
    above, _, key = path.rpartition(".")
    if not path.startswith("views."):
        # A revision's label may be a commit's hash, or a known date that would show the offset.
        if _HASH.fullmatch(text) or above == "setting.provenance":
            return visitor.edits(text, hint._replace(kind="id"))
        is_own = _OWN_WORD_PATHS.fullmatch(path) and _OWN_WORD.fullmatch(text)
        return visitor.edits(text, VOCABULARY if is_own else hint)
    if (above in _PEOPLE and key == "name") or path == _HEADERS + "display_names":
        with visitor.person() if key != "name" else nullcontext():
            clean = clean_name(text, Reader(visitor, above.removeprefix(_HEADERS) if key == "name" else "to"))
        return [Edit(0, len(text), clean)] if clean != text else []
    if above in _PEOPLE:
        kind = "email" if _INTERNET_ADDRESS.fullmatch(text) else "id"
        return visitor.edits(text, hint._replace(label=above.removeprefix(_HEADERS), kind=kind))
    if path in _MESSAGE_IDS:
        return visitor.edits(text, hint._replace(kind="message_id"))
    is_prose = above == "views" or path == _HEADERS + "subject"
    return visitor.edits(text, Hint(ROLE_PROSE, path=path) if is_prose else hint)
