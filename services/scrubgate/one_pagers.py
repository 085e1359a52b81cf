"""A one-pager is a text that the sender has signed off. It is laid out, and no word is added."""

import re
import unicodedata
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator

from deid_engine.report.manifest import ONE_PAGER_NAME

MAX_ONE_PAGERS = 10
MAX_CHARACTERS = 10_000  # More than any page holds, so that a book is refused at once.

Style = Literal["title", "heading", "item", "paragraph"]
_STYLES: dict[str, Style] = {
    "#": "title",
    **dict.fromkeys(("##", "###", "####"), "heading"),
    **dict.fromkeys("-*•", "item"),
}
_MARKERS = {"title": "# ", "heading": "## ", "item": "- ", "paragraph": ""}
# All that some flavour of Markdown would take for markup, or for the start of a link.
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~#$]|^[-+=]|(?<=\w):(?=//)|(?<=[wW]{3})\.")
_NUMBERED = re.compile(r"\d+(?=[.)]( |$))")


class Block(NamedTuple):
    style: Style
    text: str


def blocks(text: str) -> list[Block]:
    """A line goes on with the block above it, unless a blank line, a marker or a number begins anew."""
    found: list[Block] = []
    is_open = False
    for words in map(str.split, text.splitlines()):
        line = " ".join(words)
        if len(words) > 1 and (style := _STYLES.get(words[0])):
            found.append(Block(style, " ".join(words[1:])))
        elif words and is_open and not _NUMBERED.match(line):
            found[-1] = found[-1]._replace(text=f"{found[-1].text} {line}")
        elif words:
            found.append(Block("paragraph", line))
        is_open = bool(words) and found[-1].style in ("item", "paragraph")
    return found


def markdown(text: str) -> str:
    return "\n".join(f"{_MARKERS[style]}{_escaped(words)}\n" for style, words in blocks(text))


def _escaped(words: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", words)
    number = _NUMBERED.match(escaped)
    return f"{number[0]}\\{escaped[number.end() :]}" if number else escaped


def _checked_name(name: str) -> str:
    if not re.fullmatch(ONE_PAGER_NAME, name):
        raise ValueError("a name is 1 to 40 lower-case letters, digits, hyphens and underscores")
    return name


def _checked_text(text: str) -> str:
    text = unicodedata.normalize("NFC", text.removeprefix("\ufeff")).replace("\xad", "").strip()
    if not text:
        raise ValueError("the text is empty")
    if len(text) > MAX_CHARACTERS:
        raise ValueError("the text does not fit one page, so shorten it")
    return text


Name = Annotated[str, AfterValidator(_checked_name)]
Text = Annotated[str, AfterValidator(_checked_text)]
