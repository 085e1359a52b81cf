"""The ways in which HTML and XML write text."""

import html
import re

from scrubgate.parser.formats.markup.runs import NO_ESCAPES, Syntax

_NUMERIC = r"&#[0-9]{1,12};?|&#[xX][0-9A-Fa-f]{1,12};?"
ENTITY = re.compile(rf"{_NUMERIC}|&[A-Za-z][A-Za-z0-9]{{1,31}};|&(?:nbsp|amp|lt|gt|quot)(?![\w=])")
_ENTITY_OR_LAYOUT = re.compile(rf"{ENTITY.pattern}|[ \t\r\n\f]{{2,}}|[\t\r\n\f]")
_SCRIPT_ESCAPE = re.compile(r"\\(?:u(?![dD][89a-fA-F])[0-9A-Fa-f]{4}|x[0-9A-Fa-f]{2}|[/\\])")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def _escaped(replacement: str) -> str:
    """ASCII only, which every encoding can hold."""
    return html.escape(_CONTROL.sub("", replacement)).encode("ascii", "xmlcharrefreplace").decode()


def _inert(replacement: str) -> str:
    """For places that have no escapes: nothing in it may end the place."""
    return re.sub(r"[^\n\r -~]|[<>&%\"'`\\?]", "_", replacement)


def _as_displayed(escape: str) -> str:
    return " " if escape.isspace() else html.unescape(escape)


def _script_character(escape: str) -> str:
    return escape[1] if len(escape) == 2 else chr(int(escape[2:], 16))


def _comment_mended(comment: str) -> str:
    return re.sub(r"-(?=-|\Z)", "- ", comment)


FLOWING = Syntax(_ENTITY_OR_LAYOUT, _as_displayed, _escaped)
CHARACTERS = Syntax(ENTITY, html.unescape, _escaped, lambda raw: raw.replace("]]>", "]]&gt;"))
CDATA = Syntax(
    NO_ESCAPES,
    str,
    lambda replacement: re.sub(r"[^\t\n\r -~]", "_", replacement),
    lambda raw: raw.replace("]]>", "]]]]><![CDATA[>"),
)
COMMENT = Syntax(ENTITY, html.unescape, _inert, _comment_mended)
DECLARATION = Syntax(ENTITY, html.unescape, _inert)
# Public identifiers and namespace names may not hold a stand-in's brackets.
URI = Syntax(ENTITY, html.unescape, lambda replacement: re.sub(r"[^A-Za-z0-9_.@:+/-]", "", replacement))
SCRIPT = Syntax(_SCRIPT_ESCAPE, _script_character, lambda replacement: " ".join(_inert(replacement).split()))
