"""Plain text: prose, logs, configuration and code."""

import re
from collections.abc import Iterator
from functools import partial

from scrubgate.parser.encoding import open_text
from scrubgate.parser.formats.text.cells import rewritten_parts
from scrubgate.parser.formats.text.inserts import with_inserts
from scrubgate.parser.formats.text.settings import toml_edited, yaml_edited
from scrubgate.parser.formats.text.tables import with_tables
from scrubgate.parser.naming import extension_of
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_LOG, ROLE_PROSE
from scrubgate.wire import CHUNK_BYTES, Hint

_MAX_SETTINGS_CHARS = 16 << 20
# For templates, which do not parse, and very long files. The rest have formats of their own.
_SETTINGS_WRITERS = {"yaml": yaml_edited, "yml": yaml_edited, "toml": toml_edited}
_LOG_LINE = re.compile(
    r"""(?:\S{1,60}\ ){0,3}(?:\w{1,12}=)?[\["<(]?(?:\d{1,3}>\d?\ ?)?(?:
        \d{2,4}[-/.]\d\d?[-/.]\d{1,4},?[T\ _-]\d\d?:\d\d     # 2024-03-01 09:30
      | [A-Z][a-z]{2}\ {1,2}\d\d?\ (?:\d{4}\ )?\d\d:\d\d:    # syslog
      | \d\d/[A-Z][a-z]{2}/\d{4}:\d\d                        # a web server's
      | \d\d:\d\d:\d\d[.,]\d{3} | 1\d{9}\.\d{3}
      | (?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL)\b
    )""",
    re.VERBOSE,
)
_SETTING = re.compile(r"\s*(?:(?:export )?[\w.-]+ ?=|\[[\w .\"-]+\]\s*$)")


def walk_prose(source: Source, visitor: Visitor) -> Iterator[bytes]:
    return _walk_with_cells(source, Hint(ROLE_PROSE), visitor)


def walk_log(source: Source, visitor: Visitor) -> Iterator[bytes]:
    text = open_text(source)
    pieces = iter(partial(text.reader.read, CHUNK_BYTES), "")
    return text.encode(rewritten_parts(with_inserts(pieces), Hint(ROLE_LOG), visitor))


def walk_code(source: Source, visitor: Visitor) -> Iterator[bytes]:
    extension = extension_of(source)
    if extension == "sql":
        return _walk_with_cells(source, Hint(ROLE_CODE), visitor)
    if write := _SETTINGS_WRITERS.get(extension):
        text = open_text(source)
        settings = text.reader.read(_MAX_SETTINGS_CHARS + 1)
        if len(settings) <= _MAX_SETTINGS_CHARS:
            return text.encode([write(settings, visitor.edits(settings, Hint(ROLE_CODE)))])
    text = open_text(source)
    return text.encode(visitor.stream(iter(partial(text.reader.read, CHUNK_BYTES), ""), Hint(ROLE_CODE)))


def _walk_with_cells(source: Source, hint: Hint, visitor: Visitor) -> Iterator[bytes]:
    text = open_text(source)
    lines = iter(partial(text.reader.readline, CHUNK_BYTES), "")
    return text.encode(rewritten_parts(with_inserts(with_tables(lines)), hint, visitor))


def looks_like_log(head: str) -> bool:
    # Indented lines continue an entry, as in a stack trace.
    lines = [line for line in head.splitlines()[:200] if line[:1].strip()]
    return sum(bool(_LOG_LINE.match(line)) for line in lines) > len(lines) * 0.6


def looks_like_config(head: str) -> bool:
    lines = [line for line in head.splitlines()[:200] if line.strip() and line.lstrip()[0] not in "#;"]
    return sum(bool(_SETTING.match(line)) for line in lines) > len(lines) * 0.9
