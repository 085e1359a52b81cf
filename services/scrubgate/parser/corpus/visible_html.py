"""The text that a page shows or reads aloud, without its links, code and styles."""

import html
import re

from scrubgate.parser.formats.markup.html_tags import attributes_of
from scrubgate.parser.formats.markup.html_tokens import Aside, Tag, Text, tokens
from scrubgate.parser.formats.markup.html_vocabulary import INLINE_TAGS, TAGS

_OPENING = re.compile(
    r"""[\s\ufeff]*+(?:<(?:!--|\?xml)[^>]*+>\s*+|(?!))*+<(?:!doctype\s+html
    |(?:html|head|body|div|p|span|font|meta|br|h[1-6]|ul|style|center|table)(?:/?>|\s++[\w:-]++\s*+=))""",
    re.IGNORECASE | re.VERBOSE,
)
_FOR_OUTLOOK = re.compile(r"\[if\s[^\]]*+\]>(.*?)(?:<!\[endif\]|\Z)", re.IGNORECASE | re.DOTALL)
_CDATA = re.compile(r"\[CDATA\[(.*?)(?:\]\])?\Z", re.DOTALL)
_SPOKEN = ("alt", "title", "aria-label", "aria-description", "placeholder", "label", "summary")
_HAS_SPOKEN = re.compile("|".join((*_SPOKEN, "value")), re.IGNORECASE)
_RESOURCE = re.compile(r"\s*+(?:[a-z][a-z0-9+.-]*+://|//|(?:cid|data|javascript):)\S*+\s*+\Z", re.IGNORECASE)
_SPACES = re.compile(r"[ \t\r\n\f\xa0]++")
_CELLS = ("td", "th")
_PARAGRAPHS = frozenset({"p", "blockquote", "table", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "pre"})
_BLOCKS = (TAGS - INLINE_TAGS - {"script", "style", "img", "input"}) | {"text"}
_DEEPEST_QUOTE = 20


def is_html(text: str) -> bool:
    """Stricter than for a file: a mail may well open with `<P Smith>`."""
    return bool(_OPENING.match(text))


def visible_text(page: str) -> str:
    writer = _Writer()
    writer.read(page)
    writer.end_line()
    return re.sub(r"\n{3,}", "\n\n", "\n".join(writer.lines)).strip("\n")


class _Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._line: list[str] = []
        self._citing: list[bool] = []  # For each open blockquote, whether it holds an earlier message.
        self._is_preformatted = False

    def read(self, page: str) -> None:
        for token in tokens(page):
            if isinstance(token, Tag):
                self._tag(token)
            elif isinstance(token, Text):
                if token.inside not in ("script", "style"):
                    self._text(html.unescape(token.raw))
            else:
                self._aside(token)

    def end_line(self, *, even_if_empty: bool = False) -> None:
        line = "".join(self._line)
        line = line.rstrip() if self._is_preformatted else _SPACES.sub(" ", line).strip()
        self._line.clear()
        if line or even_if_empty:
            self.lines.append(line and "> " * sum(self._citing[:_DEEPEST_QUOTE]) + line)

    def _text(self, text: str) -> None:
        *whole, last = text.split("\n") if self._is_preformatted else [text]
        for line in whole:
            self._line.append(line)
            self.end_line(even_if_empty=True)
        self._line.append(last)

    def _aside(self, aside: Aside) -> None:
        if found := _CDATA.match(aside.raw):
            self._text(found[1])
        # Word keeps its settings in such a comment too, as XML that nobody sees.
        elif (found := _FOR_OUTLOOK.match(aside.raw)) and not found[1].lstrip().lower().startswith("<xml"):
            self.read(found[1])

    def _tag(self, tag: Tag) -> None:
        name = tag.name.lower()
        if name in _CELLS:
            self._line.append(" ")
        elif name in _BLOCKS:
            self.end_line(even_if_empty=name == "br")
            if name in _PARAGRAPHS:
                self.lines.append("")
        if name == "pre":
            self._is_preformatted = not tag.is_end
        elif name == "blockquote" and tag.is_end:
            del self._citing[-1:]
        elif name == "blockquote":
            attributes = attributes_of(tag)
            self._citing.append(attributes.get("type") == "cite" or "quote" in attributes.get("class", ""))
        if _HAS_SPOKEN.search(tag.attributes):
            self._line += (f" {text} " for text in _spoken(name, attributes_of(tag)))


def _spoken(name: str, attributes: dict[str, str]) -> list[str]:
    shows_value = name == "input" and attributes.get("type", "").lower() not in ("hidden", "password")
    texts = dict.fromkeys(attributes.get(each, "") for each in (*_SPOKEN, *["value"] * shows_value))
    return [text for text in texts if text.strip() and not _RESOURCE.match(text)]
