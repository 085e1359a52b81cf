"""A SQLite database, rebuilt in a new file so that no free page or old index entry keeps a value."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from scrubgate.parser.formats.data.sqlite.rebuilding import rebuild
from scrubgate.parser.walk import Planted, Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_MALFORMED, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure, chunks_of

MAGIC = b"SQLite format 3\0"
_TOO_BIG = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_TOOBIG)


def walk_sqlite(source: Source, visitor: Visitor) -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        old, draft, new = (Path(folder, name) for name in ("old", "draft", "new"))
        with old.open("wb") as file:
            shutil.copyfileobj(source.file, file)
        try:
            # Immutable, so that a database in WAL mode opens without the files beside it.
            with (
                closing(sqlite3.connect(f"{old.as_uri()}?immutable=1", uri=True)) as reading,
                closing(_connect(draft)) as writing,
            ):
                rebuild(reading, writing, visitor)
            old.unlink()
            with closing(_connect(draft)) as writing:
                writing.execute("VACUUM INTO ?", [str(new)])
        except sqlite3.Error as error:
            raise _failure(error) from None
        with new.open("rb") as file:
            yield from chunks_of(file)


def _connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, isolation_level=None)
    # SQLite's own choice of a folder is one that a confined child cannot write to.
    folder = tempfile.gettempdir().replace("'", "''")
    database.executescript(
        f"PRAGMA temp_store_directory = '{folder}'; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
    )
    return database


def _failure(error: sqlite3.Error) -> FileFailure:
    if str(error).startswith(("no such module", "no such function", "unknown function", "no such token")):
        return FileFailure(FAILURE_UNSUPPORTED_FORMAT)
    is_too_big = getattr(error, "sqlite_errorcode", None) in _TOO_BIG
    return FileFailure(FAILURE_LIMIT_SIZE if is_too_big else FAILURE_MALFORMED)


def sqlite_canary(planted: Planted) -> bytes:
    with tempfile.TemporaryDirectory() as folder, closing(_connect(Path(folder, "draft"))) as database:
        database.executescript(
            f"""
            CREATE TABLE staff (full_name TEXT, details TEXT, scan BLOB);
            CREATE INDEX by_name ON staff (full_name);
            CREATE VIEW paid AS SELECT '{planted.iban}' AS iban /* Ring {planted.phone}. */ FROM staff;
            """
        )
        row = [planted.name, f'{{"ssn": "{planted.ssn}"}}', f"Write to {planted.email}.".encode()]
        database.execute("INSERT INTO staff VALUES (?, ?, ?)", row)
        database.execute("VACUUM INTO ?", [str(Path(folder, "canary"))])
        return Path(folder, "canary").read_bytes()
