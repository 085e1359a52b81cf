"""Archives, databases and a repository."""

import gzip
import io
import sqlite3
import tarfile
from contextlib import closing

import py7zr
import pyarrow as pa
from pyarrow import parquet

from tests.benchmarks.synthetic.documents import word_file
from tests.benchmarks.synthetic.marks import plain
from tests.benchmarks.synthetic.sample import Sample, built, script_of
from tests.benchmarks.synthetic.texts import CUSTOMERS, STAFF, delimited
from tests.parser import packing

_USERS = {"login": "{username}", "full_name": "{name}", "last_ip": "{ip}", "role": "editor"}


def archives(prose):
    owner = prose.cast.in_records()["name"]
    yield built("archive", "zip", _nested_zip, prose.lines(3), prose.rows(1, CUSTOMERS), owner)
    yield built("archive", "tar.gz", _tarball, prose.paragraph(), delimited(prose.rows(2, STAFF)))
    yield built("archive", "7z", _seven_zip, prose.paragraph())


def _nested_zip(lines, rows, owner):
    """A member is named after a person."""
    inner = packing.zip_of({"terms.docx": word_file(lines, rows, owner)})
    return packing.zip_of({"inner.zip": inner, f"Review of {owner}.txt": "Nothing to add.\n"})


def _tarball(note, table):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, data in (("note.txt", note.encode()), ("staff.csv", table.encode())):
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return gzip.compress(file.getvalue(), mtime=0)


def _seven_zip(note):
    file = io.BytesIO()
    with py7zr.SevenZipFile(file, "w") as archive:
        archive.writestr(note, "note.txt")
    return file.getvalue()


def databases(prose):
    for extension, build in (("sqlite", _sqlite), ("sql", _dump), ("parquet", _parquet)):
        header, *rows = prose.rows(3, _USERS)
        noted = [[*row, note] for row, note in zip(rows, prose.lines(3), strict=True)]
        yield built("database", extension, build, [*header, "remark"], noted)


def _database(header, rows):
    database = sqlite3.connect(":memory:")
    with database:
        database.execute(f"CREATE TABLE users ({', '.join(f'{name} TEXT' for name in header)})")
        database.executemany(f"INSERT INTO users VALUES ({', '.join('?' * len(header))})", rows)
    return closing(database)


def _sqlite(header, rows):
    with _database(header, rows) as database:
        return database.serialize()


def _dump(header, rows):
    with _database(header, rows) as database:
        return "\n".join(database.iterdump()).encode()


def _parquet(header, rows):
    file = io.BytesIO()
    parquet.write_table(pa.Table.from_pylist([dict(zip(header, row, strict=True)) for row in rows]), file)
    return file.getvalue()


def repositories(prose):
    """The secret and the note are only in the history."""
    secret = prose.cast.in_records().fill("DB_PASSWORD={password}\nPOOL_SIZE=20\n")
    texts = [secret, prose.paragraph(), prose.sentence()]

    def write(folder):
        settings, note, message = map(plain, texts)
        packing.commit(folder, "Add the settings", {"settings.env": settings, "notes.txt": note})
        packing.commit(folder, message, {"settings.env": "POOL_SIZE=20\n", "notes.txt": "Nothing to add.\n"})

    yield Sample("git", "", script_of(texts), write)
