"""Values that are text: escaped, divided into fields, or behind a scheme such as `mailto:`."""

import re
from collections.abc import Callable, Sequence
from itertools import chain, repeat
from urllib.parse import unquote

from scrubgate.parser.edits import shifted
from scrubgate.parser.escaped import rewrite_escaped
from scrubgate.parser.formats.cards.lines import Line
from scrubgate.parser.formats.markup.blobs import edits_with_blobs
from scrubgate.parser.formats.markup.html_walk import rewritten_html
from scrubgate.parser.walk import Edit, Visitor
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_IDENTIFIER, ROLE_NUMBER
from scrubgate.wire import Hint


def field(label: str, kind: str = "") -> Hint:
    return Hint(ROLE_FIELD, label, label, kind)


NAME = field("name", "name")
ADDRESS = field("address", "address")
USERNAME = field("username", "username")
EMAIL = field("email")
PHONE = field("phone")

_ID = Hint(ROLE_IDENTIFIER, "id", "id", "id")
_ESCAPE = re.compile(r"\\[\\;,:nN\"]")
# RFC 6868's escapes, and the line break that older programs write in a label.
_PARAMETER_ESCAPE = re.compile(r"\^[n^']|\\n")
_UNESCAPED = {"\\n": "\n", "\\N": "\n", "^n": "\n", "^'": '"'}
_SCHEME = re.compile(r"(?i)\s*(?:(?:mailto|tel|sips?|xmpp|skype|aim|ymsgr|msnim|x-apple|urn:uuid):)?")
_SITE = re.compile(r"(?i)((?:[a-z]+\\?://)?[^/\s:@]+\.[a-z]{2,}(?::\d+)?(?:/|\Z))(.*)", re.DOTALL)
_POSITION = re.compile(r"(?i)(geo:)?([-+]?\d{1,3}(?:\.\d+)?)\\?([;,]) ?([-+]?\d{1,3}(?:\.\d+)?)(?:[;,].*)?")
_BIRTHDAY = re.compile(r"(\d{4})(-?)(\d\d)-?(\d\d)(?:T.*)?")
# Apple's stand-in for a year that is not known.
_NO_YEAR = "1604"


class Values:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self.escapes_commas = True

    def text(self, raw: str, hint: Hint) -> str:
        return self._rewritten(raw, lambda text: self._edits(text, hint))

    def parameter(self, raw: str, hint: Hint) -> str:
        return rewrite_escaped(
            raw, _PARAMETER_ESCAPE, _unescape, _one_line, lambda text: self._edits(text, hint)
        )

    def html(self, raw: str) -> str:
        def edits(page: str) -> list[Edit]:
            clean = rewritten_html(page, self._visitor)
            return [] if clean == page else [Edit(0, len(page), clean)]

        return self._rewritten(raw, edits)

    def structure(self, raw: str, hints: Sequence[Hint], *, has_lists: bool) -> str:
        """Fields past the last hint take that one."""
        return ";".join(
            ",".join(self.text(item, hint) for item in (_split(part, ",") if has_lists else [part]))
            for part, hint in zip(_split(raw, ";"), chain(hints, repeat(hints[-1])), strict=False)
        )

    def person(self, address: str) -> str:
        """A calendar's user, who is a mail address or else an id on some server."""
        plain = unquote(address) if "%40" in address else address
        return self.text(plain, EMAIL) if "@" in plain else self.id(plain)

    def id(self, raw: str) -> str:
        scheme = _scheme_of(raw)
        return scheme + self._visitor.text(raw[len(scheme) :].strip(), _ID)

    def own_page(self, raw: str) -> str:
        """Whatever follows the site in a person's own link says who they are."""
        if not (found := _SITE.fullmatch(raw.strip())):
            return self.id(raw)
        return self.text(found[1], field("href")) + self._visitor.text(found[2], _ID)

    def position(self, raw: str) -> str | None:
        if not (found := _POSITION.fullmatch(raw)):
            return None
        latitude, longitude = (
            self._visitor.text(f"{float(degrees):.6f}", Hint(ROLE_NUMBER, label, label))
            for degrees, label in ((found[2], "latitude"), (found[4], "longitude"))
        )
        return f"{found[1] or ''}{latitude}{found[3]}{longitude}"

    def birthday(self, line: Line, *, needs_a_day: bool) -> str | None:
        """None if there is no year, which is all of a birthday that stays."""
        if not (found := _BIRTHDAY.fullmatch(line.value.strip())):
            is_a_text = line.parameter("VALUE").lower() == "text" or not line.value.startswith("-")
            return self.text(line.value, field("birthday")) if is_a_text else None
        year, dash, month, day = found.groups()
        if year in (_NO_YEAR, "0000", line.parameter("X-APPLE-OMIT-YEAR")):
            return None
        clean = self._visitor.text(f"{year}-{month}-{day}", field("birthday"))
        if re.fullmatch(r"\d{4}", clean):
            clean += "-01-01" * needs_a_day
        line.without("VALUE")
        return clean.replace("-", dash) if re.fullmatch(r"[\d-]{4,10}", clean) else None

    def _edits(self, text: str, hint: Hint) -> list[Edit]:
        start = len(_scheme_of(text)) if hint in (EMAIL, PHONE, USERNAME) else 0
        value = text[start:].strip()
        if not any(map(str.isalnum, value)):
            return []
        # A contact with no name is shown by its address or its number.
        if hint.kind and re.fullmatch(r"\S+@\S+\.\w+", value):
            hint = EMAIL
        elif hint is NAME and not any(map(str.isalpha, value)):
            hint = PHONE
        return shifted(edits_with_blobs(value, hint, self._visitor), text.index(value, start))

    def _rewritten(self, raw: str, edits_of: Callable[[str], list[Edit]]) -> str:
        return rewrite_escaped(raw, _ESCAPE, _unescape, self._escape, edits_of)

    def _escape(self, text: str) -> str:
        if not self.escapes_commas:
            return text.replace(";", "\\;")
        return re.sub(r"\r?\n", r"\\n", re.sub(r"[\\;,]", r"\\\g<0>", text))


def _scheme_of(text: str) -> str:
    return found[0] if (found := _SCHEME.match(text)) else ""


def _unescape(escape: str) -> str:
    return _UNESCAPED.get(escape, escape[1])


def _one_line(text: str) -> str:
    return re.sub(r"[\r\n]", "", text)


def _split(raw: str, mark: str) -> list[str]:
    return re.findall(rf"(?:\A|(?<={mark}))((?:\\.|[^\\{mark}])*\\?)(?:{mark}|\Z)", raw, re.DOTALL)
