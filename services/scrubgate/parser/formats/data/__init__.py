"""Databases, data files and notebooks."""

from collections.abc import Iterator

from scrubgate.parser.encoding import open_text
from scrubgate.parser.formats.data import sqlite
from scrubgate.parser.formats.data.notebook import is_notebook, notebook_canary, walk_notebook
from scrubgate.parser.formats.data.sql.dump import dump_canary, is_dump, walk_dump
from scrubgate.parser.formats.data.toml_files import parses_as_toml, toml_canary, walk_toml
from scrubgate.parser.formats.data.yaml_files import parses_as_yaml, walk_yaml, yaml_canary
from scrubgate.parser.naming import claimed_format, extension_of
from scrubgate.parser.walk import Format, Planted, Source, Visitor
from scrubgate.sandbox.arrow import keep_arrow_small
from scrubgate.v1.common_pb2 import FAILURE_ENCRYPTED
from scrubgate.wire import FileFailure

_MAX_SETTINGS_CHARS = 4 << 20
_SETTINGS = {"yaml": "yaml", "yml": "yaml", "toml": "toml"}


def _walk_parquet(source: Source, visitor: Visitor) -> Iterator[bytes]:
    keep_arrow_small()
    from scrubgate.parser.formats.data import parquet

    return parquet.walk(source, visitor)


def _parquet_canary(planted: Planted) -> bytes:
    keep_arrow_small()
    from scrubgate.parser.formats.data import parquet

    return parquet.canary(planted)


FORMATS = (
    Format("sqlite", sqlite.walk_sqlite, sqlite.sqlite_canary),
    Format("parquet", _walk_parquet, _parquet_canary),
    Format("notebook", walk_notebook, notebook_canary),
    Format("sql", walk_dump, dump_canary),
    Format("yaml", walk_yaml, yaml_canary),
    Format("toml", walk_toml, toml_canary),
)


def recognise(source: Source, head: bytes) -> str:
    if head.startswith(sqlite.MAGIC):
        return "sqlite"
    if head.startswith(b"PAR1") and b"\0" in head:
        return "parquet"
    if head.startswith(b"PARE"):
        source.file.seek(-4, 2)
        if source.file.read() == b"PARE" and b"\0" in head:
            raise FileFailure(FAILURE_ENCRYPTED)
    if is_notebook(source, head):
        return "notebook"
    return "sql" if is_dump(source, head) else _settings_name(source, head)


def _settings_name(source: Source, head: bytes) -> str:
    """Most text parses as YAML, so here the name has a say."""
    is_a_manifest = not claimed_format(source) and head.startswith((b"%YAML", b"apiVersion: "))
    name = "yaml" if is_a_manifest else _SETTINGS.get(extension_of(source), "")
    try:
        text = open_text(source).reader.read(_MAX_SETTINGS_CHARS + 1) if name else ""
    except (FileFailure, UnicodeError):
        return ""
    parses = parses_as_yaml if name == "yaml" else parses_as_toml
    return name if 0 < len(text) <= _MAX_SETTINGS_CHARS and parses(text) else ""
