"""What each property holds, and so how its value and its parameters are handed over."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from scrubgate.parser.formats.cards import attachments, vocabulary
from scrubgate.parser.formats.cards.lines import Line, Parameter
from scrubgate.parser.formats.cards.series import MOMENT, Series
from scrubgate.parser.formats.cards.values import ADDRESS, EMAIL, NAME, PHONE, USERNAME, Values, field
from scrubgate.parser.formats.mail.charsets import decoded
from scrubgate.parser.formats.mail.content import split_extension
from scrubgate.parser.formats.markup.blobs import lenient_base64
from scrubgate.parser.walk import VOCABULARY, Visitor
from scrubgate.v1.common_pb2 import ROLE_IDENTIFIER, ROLE_PATH, ROLE_PROSE
from scrubgate.wire import Hint

_PROSE = Hint(ROLE_PROSE)
_COMPANY = field("company")
_STRUCTURES = {
    "N": (NAME, NAME, NAME, field("honorific"), field("suffix")),
    "ADR": (
        ADDRESS,
        ADDRESS,
        ADDRESS,
        field("city"),
        field("region"),
        field("postal code"),
        field("country"),
    ),
    "ORG": (_COMPANY, field("department")),
    "NICKNAME": (NAME,),
}
_HINTS = (
    (
        r"FN|SORT-STRING|X-(?:\w+-)*?(?:ABRELATEDNAMES|SPOUSE|MANAGER|ASSISTANT|MAIDENNAME|FILE-AS|CHILD(?:REN)?)",
        NAME,
    ),
    (r"X-(?:PHONETIC|PRONUNCIATION)-\w+-NAME|X-KADDRESSBOOK-X-\w+SNAME|X-NICKNAME|X-IRMC-N", NAME),
    (r"X-PHONETIC-ORG", _COMPANY),
    (r"LABEL|X-ABADR|X-APPLE-SUBLOCALITY", ADDRESS),
    (r"BIRTHPLACE|DEATHPLACE|X-APPLE-SUBADMINISTRATIVEAREA", field("city")),
    (r"TEL|X-MS-TEL", PHONE),
    (r"EMAIL", EMAIL),
    (
        r"IMPP|X-(?:AIM|ICQ|JABBER|MSN|YAHOO|SKYPE(?:-USERNAME)?|TWITTER|QQ|GOOGLE-TALK|GTALK|SIP|MS-IMADDRESS)",
        USERNAME,
    ),
    (r"NOTE|DESCRIPTION|SUMMARY|COMMENT", _PROSE),
)
_PARAMETER_HINTS = {
    **dict.fromkeys(("CN", "SORT-AS", "X-DISPLAYNAME"), NAME),
    **dict.fromkeys(("X-USER", "X-USERID", "USERNAME", "WAID"), USERNAME),
    "EMAIL": EMAIL,
    "X-ADDRESS": ADDRESS,
}
_MOMENTS = re.compile(rf"(?:{MOMENT.pattern}(?:/[-+]?P[\dWDTHMS]+)?(?:[,/]|\Z))+")
_PEOPLE = re.compile(r"ORGANIZER|ATTENDEE|CALENDAR-ADDRESS|X-MS-OLK-SENDER")
_PEOPLE_PARAMETERS = ("SENT-BY", "DELEGATED-TO", "DELEGATED-FROM", "MEMBER")
_IDS = re.compile(r"UID|RELATED(?:-TO)?|MEMBER|REFID|X-.*(?:UID|RELCALID|-MEMBER|-ID|OWNERAPPTID)")
_OWN_PAGES = re.compile(
    r"URL|SOURCE|FBURL|CAL(?:ADR)?URI|(?:X-)?SOCIALPROFILE|CONTACT-URI|PHOTO|LOGO|SOUND|KEY"
)
_ANDROID = re.compile(r"(vnd\.android\.cursor\.item/(nickname|relation|contact_event));([^;]*);(\d?)(?:;.*)?")


class Properties:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._values = Values(visitor)
        self._token = cache(self._read_token)
        self._zone = cache(self._read_zone)
        self._version, self._is_a_card = "", False

    def start(self, version: str, *, is_a_card: bool) -> None:
        self._version, self._is_a_card = version, is_a_card
        self._values.escapes_commas = not self.is_old

    @property
    def is_old(self) -> bool:
        return self._version in ("1.0", "2.1")

    def clean(self, line: Line, series: Series, *, is_a_company: bool) -> bool:
        """False if the line is to go."""
        key = line.key
        if vocabulary.DROPPED.fullmatch(key):
            return False
        if attachments.is_attached(line):
            self._head(line)
            value = attachments.cleaned(line, self._visitor)
        else:
            value = self._value(line, series, _COMPANY if is_a_company and key == "FN" else _hint_of(key))
            self._head(line)
        line.value = value or ""
        return value is not None

    def _value(self, line: Line, series: Series, hint: Hint) -> str | None:
        if line.is_base64:
            line.value, line.encode = decoded(lenient_base64(line.value.encode()), line.parameter("CHARSET"))
            line.without("ENCODING")
        key, value = line.key, line.value.strip()
        if vocabulary.is_keyword(key, value):
            return value
        match key:
            case "PRODID":
                return vocabulary.PRODUCT
            case "RRULE" | "EXRULE":
                return series.rule(value)
            case "BDAY":
                return self._values.birthday(line, needs_a_day=self._version != "4.0")
            case "GEO":
                return self._values.position(value)
            case "TZ" | "X-WR-TIMEZONE" | "X-LIC-LOCATION":
                return self._zone(value)
            case "X-ANDROID-CUSTOM":
                return self._android(value)
        is_dated = vocabulary.DATED.fullmatch(key) or (_MOMENTS.fullmatch(value) and "T" in value)
        is_dated = is_dated and line.parameter("VALUE").lower() != "text"
        return series.dates(line) if is_dated else self._text(line, hint)

    def _text(self, line: Line, hint: Hint) -> str:
        key, values = line.key, self._values
        if key in _STRUCTURES:
            return values.structure(line.value, _STRUCTURES[key], has_lists=key in ("N", "NICKNAME"))
        if _PEOPLE.fullmatch(key):
            return values.person(line.value)
        if _IDS.fullmatch(key):
            return (
                values.text(line.value, NAME)
                if " " in line.value and key == "RELATED"
                else values.id(line.value)
            )
        if key == "CONFERENCE" and line.value.startswith("tel:"):  # The number ends with a PIN.
            return values.text(line.value, PHONE)
        if self._is_a_card and _OWN_PAGES.fullmatch(key):
            return values.own_page(line.value)
        if key == "X-ALT-DESC" or (
            hint is _PROSE and re.search(r"</(?:a|b|i|p|u|li|div|span)>|<br>", line.value)
        ):
            return values.html(line.value)
        return values.text(line.value, hint)

    def _android(self, value: str) -> str | None:
        if not (found := _ANDROID.fullmatch(value)):
            return None
        row, kind, datum, subtype = found.groups()
        if kind == "contact_event":
            clean = self._values.text(datum, field("birthday" if subtype == "3" else "date"))
            return None if datum.startswith("-") else f"{row};{clean};{subtype}{';' * 13}"
        return f"{row};{self._values.text(datum, NAME)};{subtype}{';' * 13}"

    def _head(self, line: Line) -> None:
        line.parameters = [
            self._parameter(line, each)
            for each in line.parameters
            if not vocabulary.DROPPED_PARAMETERS.fullmatch(each.key)
        ]
        line.name = self._token(line.name)
        line.group = "".join(f"{self._token(group)}." for group in line.group.split(".")[:-1])

    def _parameter(self, line: Line, parameter: Parameter) -> Parameter:
        key = parameter.key
        if vocabulary.is_technical(key, parameter.value.strip('"')):
            return parameter
        is_a_list = key in (*_PEOPLE_PARAMETERS, "TYPE")
        items = re.findall(r'"[^"]*"|[^",]+', parameter.value) if is_a_list else [parameter.value]
        cleaned = []
        for item in items:
            clean = self._parameter_value(line, key, plain := item.replace('"', ""))
            needs_quotes = '"' in item or (clean != plain and re.search("[:;,]", clean))
            cleaned.append(f'"{clean.replace(chr(34), "")}"' if needs_quotes else clean)
        return Parameter(self._token(parameter.name), ",".join(cleaned))

    def _parameter_value(self, line: Line, key: str, value: str) -> str:
        if key == "TZID":
            return self._zone(value)
        if key in _PEOPLE_PARAMETERS:
            return self._values.person(value)
        if key in attachments.FILE_NAMES:
            stem, extension = split_extension(value)
            return self._values.parameter(stem, Hint(ROLE_PATH)) + extension
        if key == "GEO":
            return self._values.position(value) or ""
        if key == "LABEL":
            return self._values.parameter(value, ADDRESS if line.key == "ADR" else field("label"))
        if key == "CN" and line.parameter("CUTYPE").upper() in ("ROOM", "RESOURCE", "GROUP"):
            return self._values.parameter(value, field("resource"))
        return self._values.parameter(value, _PARAMETER_HINTS.get(key) or _hint_of(key))

    def of_a_zone(self, lines: Iterable[Line]) -> Iterator[Line]:
        """A zone's rules are public, and moving their dates would publish the offset."""
        for line in lines:
            value = line.value.strip()
            if line.key in ("TZID", "TZNAME", "X-LIC-LOCATION"):
                yield Line(line.key, self._zone(value), encode=line.encode)
            elif vocabulary.is_a_zone_rule(line.key, value):
                yield Line(line.key, value)

    def _read_zone(self, name: str) -> str:
        return name if vocabulary.ZONE.fullmatch(name) else self._visitor.text(name, VOCABULARY)

    def _read_token(self, name: str) -> str:
        """The name of a property, a parameter or a group."""
        if not name or vocabulary.STANDARD_NAME.fullmatch(name):
            return name
        vendor = found[0] if (found := vocabulary.VENDOR.match(name)) else ""
        rest = name[len(vendor) :]
        clean = self._visitor.text(rest, VOCABULARY if vendor else Hint(ROLE_IDENTIFIER))
        return name if clean == rest else (vendor or "X-") + re.sub(r"[^A-Za-z0-9]", "-", clean)


@cache
def _hint_of(key: str) -> Hint:
    listed = (hint for pattern, hint in _HINTS if re.fullmatch(pattern, key))
    return next(listed, None) or field(key.removeprefix("X-").lower())
