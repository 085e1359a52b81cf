"""What each attribute holds: a name, a formula, a link, somebody's words, or the format's own."""

import re
from collections.abc import Callable
from functools import cache

from scrubgate.parser.formats.markup.blobs import edits_with_blobs
from scrubgate.parser.formats.odf.formulas import References
from scrubgate.parser.formats.odf.names import Names
from scrubgate.parser.formats.odf.tree import Element, get, name_of, spelled
from scrubgate.parser.formats.odf.values import DATE_HINT, clean_date
from scrubgate.parser.walk import Visitor, edited
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_FIELD, ROLE_KEY, ROLE_PROSE
from scrubgate.wire import Hint

_Cleaner = Callable[[Element, str], str | None]

_DROPPED = re.compile(
    r".*(?:protection-key|password|rsid|:checksum|:form-xforms|:xforms-).*|loext:current-date"
)
# They are cleaned together with the text that shows them.
_TYPED = ("office:value", "office:date-value", "text:date-value", "text:time-value")
_NAMES = re.compile(
    r"(?:table|text|draw|form|office|presentation|loext|meta):name|text:(?:ref|section|database|table)-name"
    r"|table:(?:database-)?table-name|draw:chain-next-name|form:(?:datasource|data-field)|formx:group-name"
    r"|(?:table:database|table:query|loext:parent)-name|loext:data-pilot-source"
    r"|presentation:(?:start-page|show|use-(?:header|footer|date-time)-name)"
)
_FORMULAS = re.compile(
    r".*(?:formula|condition|:expression|-address|-addresses|-ranges|cell-range|:linked-cell|:data-range"
    r"|:error-(?:lower|upper)-range)|calcext:value"
)
_LINKS = re.compile(r"xlink:href|form:(?:image-data|target-location)|office:dde-topic|text:url")
_DATES = re.compile(r".*:(?:date|date-time|date-start|date-end|date-string)")
_PROSE = re.compile(
    r"(?!style:|fo:|config:|calcext:condition).*:(?:title|description|label|alt|comment|display-name|key[12]?"
    r"|string-value-(?:if-true|if-false|phonetic)|key[12]-phonetic|current-selected|index-name|grand-total)"
    r"|office:dde-item|style:num-(?:pre|suf)fix|loext:(?:alias|tag|display-text)|text:(?:prefix|suffix)"
)
_VALUES = re.compile(
    r"(?:office|text):string-value|(?:form|text):(?:current-)?value|(?:table|field|loext):value|draw:value"
    r"|form:(?:min|max)-value"
)
_COLUMNS = re.compile(r"table:(?:source-field|field)-name|text:column-name|table:data-field")
_CODE = re.compile(r"table:sql-statement|form:(?:command|filter|order|list-source)")
_MEMBERS = ("table:data-pilot-member", "table:data-pilot-group-member", "table:data-pilot-group")
_DRAWING_STYLES = ("gradient", "hatch", "marker", "stroke-dash", "fill-image", "opacity", "equation", "layer")
_LABELS = ("meta:name", "text:name", "text:column-name", "form:name", "text:description")
# Measures, colours and small numbers.
_SYNTAX = re.compile(
    r"(?:(?:-?\d{0,6}(?:\.\d+)?(?:[ceimnptx]{2}|inch|deg|[%s])?|\d+\*|#\w{6}"
    r"|solid|double|none|true|false)(?: |\Z))*|-?P[\d.DTHMS]+|rect\([-\d., a-z]*\)"
)
_GEOMETRY_ATTRIBUTES = re.compile(
    r"svg:(?:d|viewBox|path|panose-1)|dr3d:.*|smil:(?:key\w+|values)|draw(?:ooo)?:(?:points|enhanced-path|transform"
    r"|modifiers|text-areas|glue-points|formula|sub-view-size|handle-.*|extrusion-.*|path-stretchpoint-.)"
)
_GEOMETRY = re.compile(
    r"(?:[-+*/\d.,;()?$\s]|(?:rotate|translate|scale|skew|matrix|left|right|bottom|(?:log)?(?:width|height)"
    r"|[xy]stretch|has(?:stroke|fill)|sqrt|atan|inch|true|false)?[A-Za-z]{0,3}(?<=[A-Za-z])(?![A-Za-z])|(?!))*+"
)
_KEYWORDS = re.compile(r"[a-z]+(?:[- ][a-z]+)*")
_SERVICE = re.compile(r"(?:ooo:)?(?:com\.sun\.star|stardiv\.one|stardiv\.vcl)(?:\.\w+)+")


class Attributes:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self.names = Names(visitor)
        self.references = References(visitor, self.names)
        self._cleaner = cache(self._cleaner_of)
        self._is_syntax = cache(_SYNTAX.fullmatch)

    def clean(self, element: Element) -> None:
        # Gathered first, since one attribute may be the label of another.
        changes = [
            (key, clean)
            for key, value in element.items()
            if (clean := self._cleaner(str(element.tag), key)(element, value)) != value
        ]
        for key, clean in changes:
            if clean is None:
                del element.attrib[key]
            else:
                element.set(key, clean)

    def _cleaner_of(self, tag: str, key: str) -> _Cleaner:
        owner = spelled(tag)
        name = spelled(key) if key.startswith("{") or not owner.startswith("math:") else f"math:{key}"
        if not name or _DROPPED.fullmatch(name):
            return lambda element, value: None
        if name in _TYPED:
            return lambda element, value: value
        return self._particular(owner, name) or self._general(name) or self._vocabulary(owner, name)

    def _particular(self, owner: str, name: str) -> _Cleaner | None:
        if _GEOMETRY_ATTRIBUTES.fullmatch(name):
            return lambda element, value: value if _GEOMETRY.fullmatch(value) else self.names.word(value)
        if owner in _MEMBERS and name in ("table:name", "tableooo:display-name"):
            return self._member
        if owner == "text:bibliography-mark" and name not in ("text:bibliography-type", "text:url"):
            return lambda element, value: self._text(value, Hint(ROLE_FIELD, name.partition(":")[2]))
        if name == "table:name" and owner == "table:table":
            return self._sheet
        if name in ("draw:name", "draw:display-name") and owner.endswith(_DRAWING_STYLES):
            return self._vocabulary(owner, name)
        return None

    def _general(self, name: str) -> _Cleaner | None:
        choices: tuple[tuple[re.Pattern[str], _Cleaner], ...] = (
            (_NAMES, lambda _, value: self.names.clean(value)),
            (_FORMULAS, lambda _, value: self.references.formula(value)),
            (_LINKS, lambda _, value: self.references.link(value)),
            (_DATES, self._date),
            (_PROSE, lambda _, value: self._text(value, Hint(ROLE_PROSE))),
            (_VALUES, self._value),
            (_COLUMNS, lambda _, value: self._text(value, Hint(ROLE_KEY))),
            (_CODE, lambda _, value: self._text(value, Hint(ROLE_CODE))),
        )
        return next((cleaner for pattern, cleaner in choices if pattern.fullmatch(name)), None)

    def _vocabulary(self, owner: str, name: str) -> _Cleaner:
        has_keywords = owner.endswith("-properties") and not name.endswith(("name", "family"))

        def clean(element: Element, value: str) -> str:
            if self._is_syntax(value) or _SERVICE.fullmatch(value):
                return value
            return value if has_keywords and _KEYWORDS.fullmatch(value) else self.names.word(value)

        return clean

    def _sheet(self, element: Element, value: str) -> str:
        """The copy of another file's sheet is named `'file:///a.ods'#Sheet`."""
        file, mark, sheet = value.rpartition("'#") if value.startswith("'") else ("", "", value)
        return self.references.formula(file + mark) + self.names.clean(sheet)

    def _text(self, value: str, hint: Hint) -> str:
        return edited(value, edits_with_blobs(value, hint, self._visitor))

    def _date(self, element: Element, value: str) -> str:
        moved, answer = clean_date(value, DATE_HINT, self._visitor)
        return moved or answer

    def _value(self, element: Element, value: str) -> str:
        return value if _SERVICE.fullmatch(value) else self._text(value, field_hint(element))

    def _member(self, element: Element, value: str) -> str:
        """One of a column's values, as a pivot table remembers it."""
        columns = (get(each, "table:source-field-name") for each in element.iterancestors())
        column = next(filter(None, columns), "")
        return self._text(value, Hint(ROLE_FIELD, column, column))


def field_hint(element: Element) -> Hint:
    """A variable, a property or a control is labelled by its name."""
    label = next(filter(None, (get(element, name) for name in _LABELS)), "")
    label = "password" if name_of(element) == "form:password" else label
    return Hint(ROLE_FIELD, label, label)
