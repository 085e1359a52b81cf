"""Reads and rewrites one HTML tag."""

import re
from functools import partial
from urllib.parse import quote, unquote

from scrubgate.parser.formats.markup import html_vocabulary as vocabulary
from scrubgate.parser.formats.markup.blobs import Splice, edits_around, edits_with_blobs
from scrubgate.parser.formats.markup.html_tokens import Tag
from scrubgate.parser.formats.markup.names import Names
from scrubgate.parser.formats.markup.styles import style_edits
from scrubgate.parser.formats.markup.syntaxes import CHARACTERS, DECLARATION
from scrubgate.parser.walk import Edit, Visitor
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_FIELD, ROLE_KEY, ROLE_NUMBER
from scrubgate.wire import Hint

_ATTRIBUTE = re.compile(
    r"""(?<![^\s/"'])(?P<name>[A-Za-z_][\w:.-]*+)(?P<equals>\s*+=\s*+)(?P<value>"[^"]*+"|'[^']*+'|\S*+)"""
)
_LINK = re.compile(
    r"\s*(?:mailto:(?P<email>[^?,;@\s]{1,200}(?:@|%40)[^?,;@\s]++)(?=\s*+(?:\?|\Z))|cid:(?P<message_id>\S+))",
    re.I,
)
_NAMING_ATTRIBUTES = ("name", "property", "itemprop", "http-equiv", "id", "placeholder", "type")
_NAMED_VALUE_TAGS = ("input", "meta", "param", "select", "textarea", "button")
_HOOKS = ("class", "id", "for", "headers")


def attributes_of(tag: Tag) -> dict[str, str]:
    found = _ATTRIBUTE.finditer(tag.attributes)
    return {each["name"].lower(): CHARACTERS.decoded(_unquoted(each["value"])[1]) for each in found}


def field_name(tag: Tag) -> str:
    """What a form control or a `meta` calls its value."""
    attributes = attributes_of(tag)
    return next((attributes[name] for name in _NAMING_ATTRIBUTES if attributes.get(name)), "")[:200]


def _unquoted(value: str) -> tuple[str, str]:
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    return (value[0], value[1:-1]) if is_quoted else ("", value)


class TagWriter:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._names = Names(visitor)

    def rewritten(self, tag: Tag) -> str:
        element = tag.name.lower()
        name = tag.name if element in vocabulary.TAGS else self._names.clean(tag.name)
        named = field_name(tag) if element in _NAMED_VALUE_TAGS else ""
        pieces = ["</" if tag.is_end else "<", name]
        position = 0
        for found in _ATTRIBUTE.finditer(tag.attributes):
            pieces += self._stray(tag.attributes[position : found.start()]), self._attribute(found, named)
            position = found.end()
        return "".join((*pieces, self._stray(tag.attributes[position:]), ">"))

    def _stray(self, raw: str) -> str:
        """Words in a tag that are no attribute's value, such as the rest of `alt=Jane Doe`."""
        if vocabulary.BOOLEAN_ATTRIBUTES.issuperset(re.findall(r"\w+", raw.lower())):
            return raw
        return DECLARATION.rewritten(raw, partial(self._edits, hint=Hint(ROLE_FIELD)))

    def _attribute(self, found: re.Match[str], named: str) -> str:
        key = found["name"].lower()
        name = found["name"] if key in vocabulary.ATTRIBUTES else self._names.clean(found["name"])
        mark, raw = _unquoted(found["value"])
        clean = CHARACTERS.rewritten(raw, partial(self._value_edits, key=key, named=named))
        if clean != raw and not mark:
            mark, clean = '"', clean.replace('"', "&quot;")
        return f"{name}{found['equals']}{mark}{clean}{mark}"

    def _value_edits(self, value: str, key: str, named: str) -> list[Edit]:
        if _is_presentational(key, value, named):
            return []
        if key == "style":
            return style_edits(value, self._visitor)
        hint = _hint(key, value, named)
        if link := _LINK.match(value):
            kind = "email" if link["email"] else "message_id"
            target = unquote(link[kind])
            clean = self._visitor.text(target, hint._replace(kind=kind))
            written = link[kind] if clean == target else quote(clean, safe="@+")
            splice = Splice(0, link.end(), value[: link.start(kind)] + written)
            return edits_around(value, [splice], hint, self._visitor)
        return self._edits(value, hint)

    def _edits(self, text: str, hint: Hint) -> list[Edit]:
        return edits_with_blobs(text, hint, self._visitor)


def _is_presentational(key: str, value: str, named: str) -> bool:
    if key in vocabulary.PRESENTATIONAL_ATTRIBUTES or named.lower() in vocabulary.TECHNICAL_META:
        is_named = key != "face" and re.search(r"[A-Z][a-z]++ ", value)
        return bool(vocabulary.PLAIN_VALUE.fullmatch(value)) and not is_named
    if key == "style":
        return not vocabulary.TELLING_STYLE.search(value)
    if key == "d":
        return bool(vocabulary.OUTLINE.fullmatch(value))
    if key.startswith("xmlns"):
        return bool(vocabulary.STANDARD_NAMESPACE.fullmatch(value))
    return key == "class" and bool(vocabulary.EDITOR_CLASS.fullmatch(value))


def _hint(key: str, value: str, named: str) -> Hint:
    if named and key in ("value", "content"):
        return Hint(ROLE_FIELD, named, named)
    if key in ("name", "property", "itemprop") and named:
        return Hint(ROLE_KEY)
    if key in ("points", "transform") and vocabulary.GEOMETRY.fullmatch(value):
        return Hint(ROLE_NUMBER, key, key)
    if key in (*_HOOKS, "name", "srcdoc", "d", "points", "transform") or key.startswith("on"):
        return Hint(ROLE_CODE)
    label = "phone" if value.lower().startswith(("tel:", "sms:", "fax:")) else key.removeprefix("data-")
    return Hint(ROLE_FIELD, label, label)
