"""The readings of an attribute's value."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_FIELD, ROLE_IDENTIFIER, ROLE_NUMBER, ROLE_PATH, ROLE_PROSE
from scrubgate.wire import Hint

VOCABULARY = Hint(ROLE_NUMBER)
Reading = tuple[str, Hint]

_MEASURES = re.compile(
    r"(?:(?:-?\d{0,6}(?:\.\d+)?(?:[ceimnptx]{2}|inch|deg|[%s])?|\d+\*|#\w{6}"
    r"|solid|double|none|true|false)(?: |\Z))*|-?P[\d.DTHMS]+|rect\([-\d., a-z]*\)"
    r"|(?:ooo:)?(?:com\.sun\.star|stardiv\.one|stardiv\.vcl)(?:\.\w+)+"
)
_DRAWN = re.compile(
    r"d|viewBox|path|panose-1|points|enhanced-path|transform|modifiers|text-areas|glue-points|sub-view-size"
    r"|keyTimes|keySplines|values|(?:handle|extrusion|path-stretchpoint)-.*"
)
_OUTLINE = re.compile(
    r"(?:[-+*/\d.,;()?$\s]|(?:rotate|translate|scale|skew|matrix|left|right|bottom|(?:log)?(?:width|height)"
    r"|[xy]stretch|has(?:stroke|fill)|sqrt|atan|inch|true|false)?[A-Za-z]{0,3}(?<=[A-Za-z])(?![A-Za-z])|(?!))*+"
)
_KEYWORDS = re.compile(r"[a-z]+(?:[- ][a-z]+)*")
_OWN_PART = re.compile(r"(?:\./)?(?:Object \d{1,6}|(?:Pictures|Media)/(?:held|\d{1,6})\.\w{2,4}|Part\d{1,6})")
_FORMULA = re.compile(r".*(?:formula|condition|expression|-address(?:es)?|-ranges?|linked-cell)")
_LITERAL = re.compile(r""""((?:[^"]|"")*+)"|'((?:[^']|'')*+)'(#?)|DATE\((\d{4})[;,](\d\d?)[;,](\d\d?)\)""")
_NOT_A_NAME = re.compile(r"\A\w+:|[a-z]+(?:-[a-z]+)+\(|\d+\.\d+|\b(?:[A-Z]{1,3}\$?\d{0,7}|\d{1,6})\b")
_WORDS = re.compile(r"title|description|label|alt|comment|key[12]?|string-value-.*|alias|display-text")
_VALUE = re.compile(r"(?:string-|current-|date-|time-|min-|max-)?value")
_DATE = re.compile(r"(-?\d{4,5})-(\d\d-\d\d)(?:T[\d:.,]*)?")
_NO_DATE = ("0000-00-00", "-0001-12-31", "1899-12-30")
_STYLE_ESCAPE = re.compile(r"_(?:[2-7][0-9a-f]|[89a-f][0-9a-f]{1,3}|20[0-9a-f]{2})_")


def attribute_readings(owner: str, name: str, value: str, hint: Hint) -> Iterator[Reading]:
    """`owner` and `name` have the standard's prefixes. `hint` is for the element's own value."""
    prefix, _, local = name.rpartition(":")
    is_drawn = prefix == "dr3d" or name == "draw:formula" or _DRAWN.fullmatch(local)
    if is_drawn and _OUTLINE.fullmatch(value):
        return
    if _FORMULA.fullmatch(local) or name == "calcext:value":
        yield from formula_readings(value)
    elif _VALUE.fullmatch(local):
        if not value.startswith(("P", "-P", "com.", "stardiv.")) or not _MEASURES.fullmatch(value):
            yield typed(value), hint if hint.role == ROLE_FIELD else Hint(ROLE_FIELD)
    elif local in ("href", "image-data", "target-location", "dde-topic", "url"):
        yield from _link_readings(value)
    elif not (_MEASURES.fullmatch(value) or (owner.endswith("-properties") and _is_keyword(local, value))):
        yield from _text_readings(owner, name, value)


def _text_readings(owner: str, name: str, value: str) -> Iterator[Reading]:
    local = name.rpartition(":")[2]
    if owner.endswith(("-member", "bibliography-mark")):
        yield value, Hint(ROLE_FIELD)
    elif _WORDS.fullmatch(local):
        yield value, Hint(ROLE_PROSE)
    elif local in ("sql-statement", "command", "filter", "list-source"):
        yield value, Hint(ROLE_CODE)
    elif name in ("table:name", "text:name", "office:name", "form:name", "meta:name"):
        yield unquote(value), Hint(ROLE_IDENTIFIER)
    elif owner != "manifest:file-entry" or not re.fullmatch(r"[a-z]+/[\w.+-]+|Object .*|.*\.xml", value):
        yield _STYLE_ESCAPE.sub(" ", typed(value)), VOCABULARY


def typed(value: str) -> str:
    """A typed date without its time. 1 January is how a year alone is stored."""
    if not (found := _DATE.fullmatch(value)):
        return value
    if value.startswith(_NO_DATE):
        return ""
    return found[1] if found[2] == "01-01" else f"{found[1]}-{found[2]}"


def formula_readings(formula: str) -> Iterator[Reading]:
    for text, quoted, is_file, year, month, day in _LITERAL.findall(formula):
        if year:
            yield typed(f"{year}-{month:0>2}-{day:0>2}"), Hint(ROLE_FIELD)
        elif is_file:
            yield from _link_readings(quoted)
        else:
            yield (
                text.replace('""', '"') or quoted.replace("''", "'"),
                Hint(ROLE_FIELD if text else ROLE_IDENTIFIER),
            )
    for word in re.findall(r"\w+", _NOT_A_NAME.sub(" ", _LITERAL.sub(" ", formula))):
        yield word, VOCABULARY


def _is_keyword(attribute: str, value: str) -> bool:
    return not attribute.endswith(("name", "family")) and _KEYWORDS.fullmatch(value) is not None


def _link_readings(address: str) -> Iterator[Reading]:
    if re.match(r"(?i)(?!file:)[a-z][a-z\d+.-]+:", address):
        yield address, Hint(ROLE_FIELD, "href")
    elif not _OWN_PART.fullmatch(address):
        path, _, place = unquote(address).partition("#")
        yield path, Hint(ROLE_PATH)
        yield place, Hint(ROLE_IDENTIFIER)
