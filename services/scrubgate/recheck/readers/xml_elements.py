"""XML: names, attributes, text, comments and processing instructions."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NoReturn
from xml.parsers import expat

from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.recheck.readers.source import MAX_WHOLE_CHARS, OtherFormatError, Source
from scrubgate.v1 import common_pb2
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_FIELD, ROLE_IDENTIFIER, ROLE_PROSE
from scrubgate.wire import CHUNK_BYTES, FileFailure, Hint, Segment

# The address of a public vocabulary is syntax, although it may hold a date or a company's name.
PUBLIC_VOCABULARY = re.compile(
    r"(?:https?://(?:www\.w3\.org|purl\.org|ns\.adobe\.com|schemas\.(?:microsoft\.com|openxmlformats\.org"
    r"|xmlsoap\.org))/|urn:(?:schemas-microsoft-com|oasis|iso):)[\w./:#-]*"
)
# The outline of a drawing, in which `12.5.75.5` is three numbers.
OUTLINE = re.compile(r"\s*[Mm][\s\d.,eMmZzLlHhVvCcSsQqTtAa+-]+")

_MAX_NESTING = 1000


def resembles(source: Source) -> bool:
    return re.match(r"\s*<(?:[?!]|[^\W\d])", source.head) is not None


def read(source: Source) -> Iterator[Segment]:
    # A first pass without handlers, so that nothing is sent from a file that turns out not to be XML.
    for _ in _parse(source, expat.ParserCreate("utf-8")):
        pass
    reader = _Reader()
    for _ in _parse(source, reader.parser):
        yield from reader.take()


def _parse(source: Source, parser: expat.XMLParserType) -> Iterator[None]:
    """Pauses after each piece. A document that declares entities is left to the plain reader."""
    parser.EntityDeclHandler = _refuse
    with source.text() as text:
        piece = text.read(CHUNK_BYTES).lstrip()
        while piece:
            following = text.read(CHUNK_BYTES)
            try:
                parser.Parse(piece.encode(errors="replace"), not following)
            except expat.ExpatError:
                raise OtherFormatError from None
            yield
            piece = following


def _refuse(*_: object) -> NoReturn:
    raise OtherFormatError


class _Reader:
    def __init__(self) -> None:
        self._found: list[Segment] = []
        self._open = [Hint(ROLE_FIELD)]
        self._text: list[str] = []
        self._text_chars = 0
        self._within_sentence = 0
        self._name = lru_cache(maxsize=4096)(self._add_name)
        self.parser = expat.ParserCreate("utf-8")
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._characters
        self.parser.CommentHandler = lambda text: self._add(text, Hint(ROLE_PROSE))
        self.parser.ProcessingInstructionHandler = lambda *words: self._add(" ".join(words), Hint(ROLE_CODE))
        self.parser.DefaultHandler = self._declaration

    def take(self) -> list[Segment]:
        found, self._found = self._found, []
        return found

    def _add(self, text: str, hint: Hint) -> None:
        self._found += readings(text, hint)

    def _add_name(self, name: str) -> None:
        self._add(name, Hint(ROLE_IDENTIFIER))

    def _declaration(self, token: str) -> None:
        """Receives what no other handler does: the DOCTYPE, word by word."""
        if not token.startswith(("<", ">", "]", "[", '"-//')) and not PUBLIC_VOCABULARY.fullmatch(
            token[1:-1]
        ):
            self._add(token, Hint(ROLE_CODE))

    def _child(self, name: str, mark: str = "") -> Hint:
        self._name(name)
        label, path = name.rpartition(":")[2], self._open[-1].path
        return labelled(ROLE_FIELD, label, f"{path}.{mark}{label}" if path else label)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        # An element that follows words is part of their sentence, and its text joins theirs.
        if self._within_sentence or any(map(str.strip, self._text)):
            self._within_sentence += 1
        else:
            self._end_text()
        if len(self._open) > _MAX_NESTING:
            raise FileFailure(common_pb2.FAILURE_LIMIT_DEPTH)
        self._open.append(self._child(name))
        for attribute, value in attributes.items():
            hint = self._child(attribute, "@")
            if not (PUBLIC_VOCABULARY.fullmatch(value) or (attribute == "d" and OUTLINE.fullmatch(value))):
                self._add(value, hint)

    def _end(self, _name: str) -> None:
        if self._within_sentence:
            self._within_sentence -= 1
        else:
            self._end_text()
        self._open.pop()

    def _characters(self, text: str) -> None:
        self._text.append(text)
        self._text_chars += len(text)
        if self._text_chars > MAX_WHOLE_CHARS:
            raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)

    def _end_text(self) -> None:
        self._add("".join(self._text), self._open[-1])
        self._text, self._text_chars = [], 0
