"""HTML, read as it is displayed and edited in place."""

import re
from collections.abc import Iterator
from functools import partial

from scrubgate.parser.encoding import open_text
from scrubgate.parser.formats.markup import syntaxes
from scrubgate.parser.formats.markup.blobs import edits_with_blobs
from scrubgate.parser.formats.markup.drawings import Markup, with_drawings_cleaned
from scrubgate.parser.formats.markup.html_tables import Cell, Table
from scrubgate.parser.formats.markup.html_tags import TagWriter, attributes_of, field_name
from scrubgate.parser.formats.markup.html_tokens import Aside, Tag, Text, tokens
from scrubgate.parser.formats.markup.html_vocabulary import INLINE_TAGS, STANDARD_DOCTYPE, TAGS
from scrubgate.parser.formats.markup.runs import Run, Syntax
from scrubgate.parser.formats.markup.styles import style_edits
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, ROLE_CODE, ROLE_FIELD, ROLE_PROSE
from scrubgate.wire import FileFailure, Hint

MAX_PAGE_CHARS = 64 << 20

_PROLOGUE = re.compile(r"(?:[\s\ufeff]++|<!--.*?-->|<\?xml[^>]*+>|(?!))*+", re.DOTALL)
_PAGE_START = re.compile(r"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)
_FRAGMENT_START = re.compile(
    r"<(?:div|p|span|font|meta|br|h[1-6]|ul|style|script|center|pre)[\s/>]|<a\s+href|<table\b[^>]*+>\s*+<t[rhb]",
    re.IGNORECASE,
)
_OUTLOOK_CONDITION = re.compile(r"\[(?:endif|if [\w !()|&]{1,40})\]")
_TABLE_TAGS = ("table", "thead", "tbody", "tr", "td", "th")
# A description list is a table of two columns.
_LIST_TAGS = {"dl": ("table",), "dt": ("tr", "th"), "dd": ("td",)}


def looks_like_html(head: str) -> bool:
    prologue = _PROLOGUE.match(head)
    start = prologue.end() if prologue else 0
    is_fragment = "<?xml" not in head[:start] and _FRAGMENT_START.match(head, start)
    return bool(_PAGE_START.match(head, start) or is_fragment)


def walk_html(source: Source, visitor: Visitor) -> Iterator[bytes]:
    file = open_text(source)
    page = file.reader.read(MAX_PAGE_CHARS + 1)
    if len(page) > MAX_PAGE_CHARS:
        raise FileFailure(FAILURE_LIMIT_SIZE)
    yield from file.encode([rewritten_html(page, visitor)])


def rewritten_html(page: str, visitor: Visitor) -> str:
    reader = _Page(visitor)
    for token in with_drawings_cleaned(tokens(page), visitor):
        if isinstance(token, Tag):
            reader.add_tag(token)
        elif isinstance(token, Text):
            reader.add_text(token)
        elif isinstance(token, Markup):
            reader.add_markup(token.raw)
        else:
            reader.add_aside(token)
    return reader.finished()


class _Page:
    """Gathers the displayed text into runs: one for each table cell, and one for the prose between."""

    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._tags = TagWriter(visitor)
        self._runs: list[tuple[Run, Cell | None]] = [(Run(), None)]
        self._tables: list[Table] = []
        self._is_preformatted = False
        self._previous_tag = Tag("", "", is_end=False)
        self._closed_since_text = False

    @property
    def _run(self) -> Run:
        return self._runs[-1][0]

    def add_tag(self, tag: Tag) -> None:
        name = tag.name.lower()
        if name in _TABLE_TAGS:
            self._follow_table(name, tag)
        elif name in _LIST_TAGS:
            for equivalent in _LIST_TAGS[name]:
                self._follow_table(equivalent, tag)
        elif name == "pre":
            self._is_preformatted = not tag.is_end
        elif name in ("b", "strong") and (cell := self._runs[-1][1]):
            cell.is_bold = True
        breaks = name in TAGS and name not in INLINE_TAGS and self._run.last_character != "\n"
        self._run.add_markup(self._tags.rewritten(tag), "\n" if breaks else "")
        self._closed_since_text |= tag.is_end
        self._previous_tag = tag

    def add_text(self, text: Text) -> None:
        if text.inside == "style":
            self._run.add_markup(
                syntaxes.SCRIPT.rewritten(text.raw, partial(style_edits, visitor=self._visitor))
            )
        elif text.inside == "script":
            self._run.add_markup(self._read(text.raw, syntaxes.SCRIPT, Hint(ROLE_CODE)))
        elif text.inside == "textarea":
            label = field_name(self._previous_tag)
            self._run.add_markup(self._read(text.raw, syntaxes.CHARACTERS, Hint(ROLE_FIELD, label, label)))
        elif text.raw.isspace() and self._run.last_character in ("", "\n"):
            self._run.add_markup(text.raw)
        else:
            if self._starts_another_value(text.raw[:1]):
                self._run.add_markup("", " ")
            self._run.add_text(text.raw, syntaxes.CHARACTERS if self._is_preformatted else syntaxes.FLOWING)
        self._closed_since_text = False

    def add_markup(self, raw: str) -> None:
        self._run.add_markup(raw)

    def add_aside(self, aside: Aside) -> None:
        raw = aside.raw
        if not (STANDARD_DOCTYPE.fullmatch(raw) or _OUTLOOK_CONDITION.fullmatch(raw)):
            is_note = aside.opening == "<!--" and "<" not in raw
            syntax = syntaxes.COMMENT if is_note else syntaxes.DECLARATION
            raw = self._read(raw, syntax, Hint(ROLE_PROSE if is_note else ROLE_CODE))
        self._run.add_markup(aside.opening + raw + aside.closing)

    def finished(self) -> str:
        self._end_run()
        for table in self._tables:
            table.label_cells()
        return "".join(
            run.rewritten(
                partial(edits_with_blobs, hint=cell.hint if cell else Hint(ROLE_PROSE), visitor=self._visitor)
            )
            for run, cell in self._runs
        )

    def _read(self, raw: str, syntax: Syntax, hint: Hint) -> str:
        return syntax.rewritten(raw, partial(edits_with_blobs, hint=hint, visitor=self._visitor))

    def _starts_another_value(self, first: str) -> bool:
        """Style sheets set `<span>Phone</span><span>555…` apart, while editors split words anywhere."""
        last = self._run.last_character
        if not (self._closed_since_text and not self._previous_tag.is_end and (last + first).isalnum()):
            return False
        changes_class = last.isdigit() != first.isdigit() or (last.islower() and first.isupper())
        return bool(last) and (changes_class or self._previous_tag.name.lower() in ("a", "label"))

    def _end_run(self) -> None:
        run, cell = self._runs[-1]
        if cell:
            cell.texts.append(run.text)

    def _follow_table(self, name: str, tag: Tag) -> None:
        self._end_run()
        if not self._tables or (name == "table" and not tag.is_end):
            self._tables.append(Table())
        table = self._tables[-1]
        if name == "table" and tag.is_end:
            self._tables.pop().label_cells()
        elif name in ("thead", "tbody"):
            table.in_head = name == "thead" and not tag.is_end
        elif tag.is_end:
            table.cell = None
        elif name == "tr":
            table.start_row()
        elif name != "table":
            spans = attributes_of(tag)
            table.start_cell(
                is_header=name == "th", columns=_span(spans.get("colspan")), rows=_span(spans.get("rowspan"))
            )
        self._runs.append((Run(), self._tables[-1].cell if self._tables else None))


def _span(value: str | None) -> int:
    return int(value) if value and re.fullmatch(r"[1-9][0-9]{0,2}", value) else 1
