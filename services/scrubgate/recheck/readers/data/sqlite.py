"""A SQLite database: its schema and every cell. No byte of the file may lie outside those."""

import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from itertools import zip_longest
from pathlib import Path

from scrubgate.recheck.readers.data.statements import Syntax
from scrubgate.recheck.readers.data.values import Values, under
from scrubgate.recheck.readers.source import Source
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, ROLE_FIELD
from scrubgate.wire import FileFailure, Hint, Segment, chunks_of

MAGIC = b"SQLite format 3\0"
_HEADER_BYTES = 100
_UNUSED_IN_THE_HEADER = slice(72, 92)
_SMALLEST_ID = 1_000_000
_FULL_TEXT = re.compile(r"""(?i)\bUSING\s+["'`\[]?fts[345]\b""")
_WITHOUT_TEXT = re.compile(r"""(?i)\bcontent\s*=\s*(?:''|""|[,)])""")
_STATISTICS = re.compile(r"[\d ]+")


def read(source: Source, values: Values) -> Iterator[Segment]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "database")
        with path.open("wb") as file:
            shutil.copyfileobj(source.file, file)
        try:
            with closing(sqlite3.connect(path, isolation_level=None)) as database:
                scratch = tempfile.gettempdir().replace("'", "''")
                database.executescript(
                    f"PRAGMA temp_store_directory = '{scratch}'; PRAGMA synchronous = OFF;"
                )
                _require_no_slack(database, path)
                yield from _contents(database, values)
        except (sqlite3.Error, UnicodeDecodeError):  # SQLite's own message may quote a damaged schema.
            raise FileFailure(FAILURE_MALFORMED) from None


def _require_no_slack(database: sqlite3.Connection, path: Path) -> None:
    """Free pages, old cells in a page's free space and trailing bytes would all be missing from a copy."""
    copy = path.with_name("copy")
    database.execute("VACUUM INTO ?", [str(copy)])
    with path.open("rb") as one, copy.open("rb") as other:
        header = one.read(_HEADER_BYTES)
        other.seek(_HEADER_BYTES)
        is_alike = all(left == right for left, right in zip_longest(chunks_of(one), chunks_of(other)))
    copy.unlink()
    # The copy would have an index's stale entries too.
    is_sound = database.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
    if not (is_alike and is_sound) or any(header[_UNUSED_IN_THE_HEADER]):
        raise FileFailure(FAILURE_MALFORMED)


def _contents(database: sqlite3.Connection, values: Values) -> Iterator[Segment]:
    statements = dict(database.execute("SELECT name, sql FROM sqlite_master WHERE sql NOTNULL").fetchall())
    syntax = Syntax(is_mysql=False)
    for statement in statements.values():
        yield from syntax.statement(statement, values)
    tables = database.execute("SELECT name, type, wr FROM pragma_table_list WHERE schema = 'main'").fetchall()
    shadows = [name for name, sort, _ in tables if sort == "shadow"]
    for name, sort, lacks_rowid in sorted(tables):
        statement = statements.get(name, "")
        if sort == "virtual" and _FULL_TEXT.search(statement):
            own = [each for each in shadows if each.rpartition("_")[0] == name]
            _require_a_fresh_index(database, name, own, has_text=not _WITHOUT_TEXT.search(statement))
            if f"{name}_content" in own:
                yield from _rows(database, name, values, has_rowid=True)
        elif (sort == "table" and statement) or f"{name}_node" in shadows:
            yield from _rows(database, name, values, has_rowid=sort == "table" and not lacks_rowid)


def _rows(database: sqlite3.Connection, table: str, values: Values, *, has_rowid: bool) -> Iterator[Segment]:
    # A virtual generated column is not in the file.
    query = "SELECT name FROM pragma_table_xinfo(?) WHERE hidden IN (0, 3)"
    columns = [name for (name,) in database.execute(query, [table])]
    hints = [under(Hint(ROLE_FIELD, path=table), name) for name in columns]
    selected = ", ".join([*map(_quoted, columns), "_rowid_" if has_rowid else "0"])
    for *row, rowid in database.execute(f"SELECT {selected} FROM {_quoted(table)}"):
        values.record += 1
        if table == "sqlite_stat1" and _STATISTICS.fullmatch(str(row[-1])):
            row[-1] = None
        for value, hint in zip(row, hints, strict=True):
            yield from values.read(value, hint)
        if rowid not in row and not (isinstance(rowid, int) and 0 <= rowid < _SMALLEST_ID):
            yield from values.read(rowid, under(Hint(ROLE_FIELD, path=table), "rowid"))


def _require_a_fresh_index(
    database: sqlite3.Connection, table: str, shadows: list[str], *, has_text: bool
) -> None:
    """A full-text index keeps the words of deleted rows. It must be what its text gives now."""

    def stored() -> int:
        rows = (database.execute(f"SELECT * FROM {_quoted(name)}") for name in shadows)
        return hash(tuple(hash(row) for each in rows for row in each))

    name = _quoted(table)
    if not has_text:
        # An empty FTS5 index has two rows about itself.
        counts = (database.execute(f"SELECT count(*) FROM {_quoted(each)}").fetchone()[0] for each in shadows)
        if any(
            count > 2 * each.endswith(("_data", "_config"))
            for count, each in zip(counts, shadows, strict=True)
        ):
            raise FileFailure(FAILURE_MALFORMED)
        return
    before = stored()
    database.execute(f"INSERT INTO {name} ({name}) VALUES ('rebuild')")
    if stored() != before:
        raise FileFailure(FAILURE_MALFORMED)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
