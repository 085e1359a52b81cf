"""What the fields of a Slack export mean. Its ids must stay plain words, so that they still join."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from typing import IO

from scrubgate.parser.edits import merged, shifted, take_share
from scrubgate.parser.walk import Edit, Visitor
from scrubgate.v1.common_pb2 import ROLE_IDENTIFIER, ROLE_NUMBER, ROLE_PATH
from scrubgate.wire import Hint

Ahead = Callable[[], Iterator[str]]

_HEAD_BYTES = 1 << 16
_SIGNS = re.compile(
    rb"""(?x) "ts":"\d{9,10}\.\d{6}" | "team(?:_id)?":"T[A-Z0-9]{8,11}"
    | "(?:members":\[|creator":)"[UW][A-Z0-9]{8,11}" | "user_id":"[UW][A-Z0-9]{8,11}","user_name" """
)
_TS = re.compile(r"\d{9,10}\.\d{6}")
_ID = re.compile(r"([UWTECDGBFAS])[A-Z0-9]{8,11}")
_KINDS_OF_ID = {"U": "username", "W": "username", "T": "id", "E": "id"}
_ID_KEYS = re.compile(r"(?:^|_)(?:ids?|users?|members|creator|inviter|editor|by|teams?|channels?|pinned_to)$")
_INSIDE_TEXT = re.compile(
    r"""(?x) <@(?P<username>[UW][A-Z0-9]{8,11})(?:\|(?P<handle>[^<>|]{1,80}))?>
    | //(?P<org>(?!(?:a|api|app|avatars|edgeapi|files|hooks|join|my|status|www)\.)[a-z0-9-]{1,63})
        (?:\.enterprise)?\.slack\.com
    | (?<=[/=])(?P<id>T(?=[A-Z]*\d)[A-Z0-9]{8,11})(?=-F|/[BCDG]|&)
    | (?<=/)(?P<user>[UW](?=[A-Z]*\d)[A-Z0-9]{8,11})\b"""
)
# A portrait's address holds its owner's id, or a hash of their mail address.
_PORTRAIT = re.compile(r"https?://(?:[\w.-]*avatar[\w.-]*/|ca\.slack-edge\.com/|\S*/avatars/)\S*")
_PROFILES = ("profile", "user_profile")
_HANDLES = ("name", "display_name", "display_name_normalized", "skype")
_VOCABULARY = frozenset(
    {"type", "subtype", "block_id", "client_msg_id", "color", "filetype", "pretty_type", "mimetype", "mode"}
    | {"mrkdwn_in", "tz_label", "change_type", "scope", "style", "file_access"}
)
_ONE_WORD = re.compile(r"[\w/+.,:=-]{1,64}|[A-Z][a-z]+ (?:Standard|Daylight) Time")
_ONLY_A_USER_HAS = frozenset({'"profile"', '"real_name"', '"is_bot"', '"team_id"'})
_ONLY_A_CHANNEL_HAS = frozenset({'"members"', '"is_archived"', '"purpose"', '"topic"', '"is_channel"'})


def is_slack(file: IO[bytes]) -> bool:
    """Leaves the file at its start."""
    head = file.read(_HEAD_BYTES)
    file.seek(0)
    return _SIGNS.search(head.translate(None, b" \t\r\n\0")) is not None


class Slack:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._runs: deque[tuple[str, list[Edit]]] = deque()

    def edits(self, text: str, hint: Hint, ahead: Ahead) -> list[Edit]:
        """For a key or a string. `ahead` gives the tokens after it."""
        if not text or not hint.path.endswith("elements.elements.text"):
            return _field_edits(self._visitor, text, hint, ahead)
        if not self._runs or self._runs[0][0] != text:
            self._read_section([("", text), *_later_runs(ahead())], hint)
        return self._runs.popleft()[1]

    def _read_section(self, runs: list[tuple[str, str]], hint: Hint) -> None:
        """A change of style starts a new run, even inside a value or between a label and its value."""
        pending = _text_edits(self._visitor, "".join(gap + text for gap, text in runs), hint)[::-1]
        self._runs.clear()
        end = 0
        for gap, text in runs:
            start, end = end + len(gap), end + len(gap) + len(text)
            self._runs.append((text, take_share(pending, start, end)))


def _later_runs(tokens: Iterator[str]) -> Iterator[tuple[str, str]]:
    """The text of each later element, after a space if an emoji or a mention comes between."""
    depth, earlier, last, elements = 0, "", "", 0
    for token in tokens:
        if (depth, earlier, last) == (0, '"text"', ":") and token.startswith('"') and token != '""':
            try:
                yield " " * (elements > 1), json.loads(token, strict=False)
            except ValueError:
                return
            elements = 0
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        elements += depth == 0 and token == "{"
        if depth < -1:
            return
        earlier, last = last, token


def _field_edits(visitor: Visitor, text: str, hint: Hint, ahead: Ahead) -> list[Edit]:
    label, steps = hint.label, hint.path.split(".")
    if (slack_id := _ID.fullmatch(text)) and (_ID_KEYS.search(label) or _looks_drawn(text)):
        kind = _KINDS_OF_ID.get(slack_id[1], "")
        return visitor.edits(text, hint._replace(role=ROLE_IDENTIFIER if kind else ROLE_NUMBER, kind=kind))
    if _TS.fullmatch(text):
        return visitor.edits(text, hint._replace(label="ts"))
    if _is_emptied(text, label, steps):
        return [Edit(0, len(text), "")] if text else []
    if label in _VOCABULARY and _ONE_WORD.fullmatch(text):
        return visitor.edits(text, hint._replace(role=ROLE_NUMBER))  # The models take these for names.
    if label in _HANDLES and len(steps) > 1 and steps[-2] in _PROFILES:
        return visitor.edits(text, _as_a_handle(text, hint))
    if label == "name" and "bot_profile" not in steps and (members := dict(_members(ahead()))):
        if members.keys() & _ONLY_A_USER_HAS and members.get('"is_bot"') != "true":
            return visitor.edits(text, _as_a_handle(text, hint))
        if members.keys() & _ONLY_A_CHANNEL_HAS:
            return visitor.edits(text, Hint(ROLE_PATH, path=hint.path))  # It must stay its folder's name.
    if label == "team_domain":
        return visitor.edits(text, hint._replace(role=ROLE_IDENTIFIER, kind="org"))
    return _text_edits(visitor, text, hint)


def _looks_drawn(text: str) -> bool:
    """Outside a field for ids, `WASHINGTON` and `U123456789` are none."""
    return text[1].isdigit() and not text[1:].isdigit()


def _is_emptied(text: str, label: str, steps: list[str]) -> bool:
    if label in ("avatar_hash", "permalink_public") or _PORTRAIT.fullmatch(text):
        return True
    # A workspace's own profile fields have no label in an export, so nothing says what they hold.
    in_profile = steps[max(0, len(steps) - 4) : -2] == ["profile", "fields"]
    return in_profile or (label.startswith("image_") and len(steps) > 1 and steps[-2] in _PROFILES)


def _as_a_handle(text: str, hint: Hint) -> Hint:
    is_a_name = " " in text or text.istitle()
    return hint._replace(kind="name") if is_a_name else hint._replace(role=ROLE_IDENTIFIER, kind="username")


def _members(tokens: Iterator[str]) -> Iterator[tuple[str, str]]:
    """The keys that are still to come in this object, each with the first token of its value."""
    depth, earlier, last = 0, "", ""
    for token in tokens:
        if depth == 0 and last == ":":
            yield earlier, token
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if depth < 0:
            return
        earlier, last = last, token


def _text_edits(visitor: Visitor, text: str, hint: Hint) -> list[Edit]:
    """The whole text is read, for its context, and then each mention and workspace in it."""
    edits = visitor.edits(text, hint)
    known: list[Edit] = []
    for found in _INSIDE_TEXT.finditer(text):
        for group, value in found.groupdict().items():
            if value:
                kind = "username" if group == "user" else group
                inner = (
                    _as_a_handle(value, hint)
                    if group == "handle"
                    else hint._replace(role=ROLE_IDENTIFIER, kind=kind)
                )
                known += shifted(visitor.edits(value, inner), found.start(group))
    places = {edit[:2] for edit in known}
    return merged([*known, *(edit for edit in edits if edit[:2] not in places)]) if known else edits
