"""Field instructions, and the bookmarks that they and hyperlinks name."""

import re
from collections.abc import Iterator

from scrubgate.parser.formats.office.elements import XML_SPACE, Element, local, named, value_of
from scrubgate.parser.formats.office.package import Part
from scrubgate.parser.formats.office.values import PROSE, labelled
from scrubgate.parser.walk import VOCABULARY, Visitor
from scrubgate.v1.common_pb2 import ROLE_PATH
from scrubgate.wire import Hint

_AUTOMATIC = r"_(?:Toc|Ref|Hl[kt])\d{1,12}|_GoBack|OLE_LINK\d{1,4}|_top"
_KEYWORD = re.compile(r"\s*[A-Za-z]{2,20}(?![^\s\\\"])")
_TOKEN = re.compile(
    rf"""(?P<syntax>(?<![^\s"])\\[a-zA-Z!](?![^\s"])|(?<!\w)(?:{_AUTOMATIC})(?!\w)|["\s]+)
    |(?P<format>\\[*@#]\s*(?:"[^"]*"|\S+))
    |(?P<words>(?:(?!\s+\\[a-zA-Z*@#!](?![^\s"])|\s+\\[*@#]|\s+(?:{_AUTOMATIC})\b)[^"])+)""",
    re.VERBOSE,
)
_LINKS = ("HYPERLINK", "INCLUDEPICTURE", "INCLUDETEXT", "LINK", "RD")
_OF_THE_FORMAT = ("TOC", "SEQ", "STYLEREF", "SYMBOL", "EMBED", "DOCPROPERTY", "MERGEFIELD", "INDEX", "EQ")
# A citation manager's records, a database query or a command. The text that they gave stays.
_EMPTIED = ("ADDIN", "DATABASE", "DDE", "DDEAUTO", "PRIVATE")


class Fields:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._bookmarks: dict[str, str] = {}

    def bookmark(self, name: str) -> str:
        """A stand-in does not fit in a bookmark's name, so a number takes its place."""
        if re.fullmatch(_AUTOMATIC, name):
            return name
        if name.lower() not in self._bookmarks:
            is_clean = not self._visitor.edits(name, Hint(ROLE_PATH))
            self._bookmarks[name.lower()] = name if is_clean else f"Bookmark_{len(self._bookmarks) + 1}"
        return self._bookmarks[name.lower()]

    def clean(self, part: Part, root: Element) -> None:
        for element in named(root, "bookmarkStart"):
            part.clean(element, "name", self.bookmark)
        for element in named(root, "hyperlink"):
            part.clean(element, "anchor", self.bookmark)
        for element in named(root, "fldSimple"):
            part.clean(element, "instr", self._instruction)
        for keyword, pieces in _stretches(root):
            text = "".join(piece.text or "" for piece in pieces)
            clean = self._instruction(text, keyword)
            for piece in pieces:
                part.settle(piece)
                if clean != text:
                    piece.text = clean if piece is pieces[0] else ""
                    piece.set(XML_SPACE, "preserve")

    def _instruction(self, text: str, keyword: str = "") -> str:
        """With a keyword, the text is the part of an instruction that follows a nested field."""
        opening = ""
        if not keyword and (found := _KEYWORD.match(text)):
            keyword, text = found[0].strip().upper(), text[found.end() :]
            opening = found[0] if found[0].isupper() else self._visitor.text(found[0], VOCABULARY)
        if keyword in _EMPTIED:
            return opening and " ADDIN "
        return opening + _TOKEN.sub(lambda token: self._token(token, keyword), text)

    def _token(self, token: re.Match[str], keyword: str) -> str:
        if token["syntax"]:
            return token[0]
        words, before = token[0].rstrip(), token.string[: token.start()]
        if token["format"] or keyword in _OF_THE_FORMAT:
            clean = self._visitor.text(words, VOCABULARY)
        elif keyword.endswith("REF") or (keyword == "HYPERLINK" and before.rstrip('" ').endswith("\\l")):
            clean = self.bookmark(words)
        else:
            clean = self._visitor.text(words, labelled("link") if keyword in _LINKS else PROSE)
        return clean + token[0][len(words) :]


def _stretches(root: Element) -> Iterator[tuple[str, list[Element]]]:
    """Each unbroken stretch of an instruction, with the field's keyword unless the stretch opens with it."""
    keywords = [""]
    pieces: list[Element] = []
    for element in [*named(root, "instrText", "fldChar"), None]:
        if element is not None and local(element) == "instrText":
            pieces.append(element)
            continue
        if pieces:
            yield keywords[-1], pieces
            words = "".join(piece.text or "" for piece in pieces).split()
            keywords[-1] = keywords[-1] or "".join(words[:1]).upper()
            pieces = []
        if (kind := value_of(element, "fldCharType")) == "begin":
            keywords.append("")
        elif kind == "end" and len(keywords) > 1:
            keywords.pop()
