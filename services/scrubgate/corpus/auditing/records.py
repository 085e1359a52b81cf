"""Joins the two configurations of a data set in a scratch database, and hands them out sorted by id."""

import difflib
import hashlib
import json
import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from scrubgate.corpus.auditing.fields import Fields, is_under
from scrubgate.corpus.auditing.layouts import DataSet, Row
from scrubgate.corpus.auditing.reading import Place
from scrubgate.errors import JobFailure, UsageProblem

MOST_COLUMNS = 500
_MOST_SPLITS = 20
_SPLIT_NAME = re.compile("[a-z0-9][a-z0-9_-]{0,39}")  # It becomes a file's name.


def document_id(source: str, file_name: str) -> str:
    return hashlib.sha256(f"{source}\0{file_name}".encode()).hexdigest()[:32]


def sha256_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@dataclass(frozen=True)
class Record:
    id: str
    truth: Row
    blind: Row | None  # None if the blind configuration lacks the row.

    @property
    def blind_fields(self) -> Fields:
        return self.blind.fields if self.blind else {}

    @cached_property
    def fields(self) -> Fields:
        return self.blind_fields | self.truth.fields

    @property
    def stated_split(self) -> str:
        return self.truth.split or (self.blind.split if self.blind else "")


class Records:
    def __init__(self, data: DataSet, limit: int | None = None, *, is_earlier: bool = False) -> None:
        self.data, self.columns = data, data.columns
        self.is_whole = limit is None
        # The columns that have a value in some row.
        self.truth_columns: set[str] = set()
        self.blind_columns: set[str] = set()
        self.splits: set[str] = set()
        # With no name, SQLite keeps the database in a private file that it has already unlinked.
        self._database = sqlite3.connect("")
        self._database.executescript(
            "PRAGMA journal_mode = OFF;"
            "CREATE TABLE truth (id, key, row); CREATE INDEX ids ON truth (id);"
            "CREATE INDEX keys ON truth (key);"
            "CREATE TABLE blind (key, source, row); CREATE INDEX blind_keys ON blind (key);"
        )
        try:
            self._load(limit)
        except sqlite3.OperationalError as error:
            raise JobFailure(
                f"Cannot keep the rows in a scratch file ({error}): set TMPDIR to a roomier folder."
            ) from None
        self._count: int = self._database.execute("SELECT count(*) FROM truth").fetchone()[0]
        if not self._count:
            raise UsageProblem(f"{data.truth.path} has no rows.")
        strata = () if is_earlier else self.columns.strata
        for name in filter(None, (self.columns.text, self.columns.source, *strata)):
            if name not in self.present:
                raise UsageProblem(f"No row of {data.truth.path} has {self.missing(name)}.")

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Record]:
        for record_id, truth, blind in self._database.execute(
            "SELECT id, row, (SELECT row FROM blind WHERE key = truth.key) FROM truth ORDER BY id"
        ):
            row = _loaded(truth)
            if self.data.blind:
                yield Record(record_id, row, _loaded(blind) if blind else None)
            else:
                seen = {path: value for path, value in row.fields.items() if path in self.blind_columns}
                yield Record(record_id, row, row._replace(fields=seen))

    def close(self) -> None:
        self._database.close()

    @cached_property
    def present(self) -> set[str]:
        return self.truth_columns | self.blind_columns

    def missing(self, name: str) -> str:
        """Words for a column that no row has, with the likeliest spelling."""
        return _lacking(name, self.present)

    def place_of(self, record_id: str) -> Place:
        (row,) = self._database.execute("SELECT row FROM truth WHERE id = ?", (record_id,)).fetchone()
        return _loaded(row).place

    def blind_strays(self) -> Iterator[tuple[Row, bool]]:
        """The blind rows that are in no record, each with whether it repeats one that is."""
        for row, is_a_repeat in self._database.execute(
            "SELECT row, EXISTS (SELECT 1 FROM truth WHERE key = blind.key) AS is_known FROM blind"
            " WHERE (? AND NOT is_known)"
            " OR rowid > (SELECT min(rowid) FROM blind AS other WHERE other.key = blind.key)",
            (self.is_whole,),
        ):
            yield _loaded(row), bool(is_a_repeat)

    def repeats(self) -> Iterator[tuple[str, Place]]:
        """The ground-truth rows whose id or key an earlier row has."""
        for record_id, row in self._database.execute(
            "SELECT id, row FROM truth"
            " WHERE rowid > (SELECT min(rowid) FROM truth AS other WHERE other.id = truth.id)"
            " OR rowid > (SELECT min(rowid) FROM truth AS other WHERE other.key = truth.key)"
        ):
            yield record_id, _loaded(row).place

    def _load(self, limit: int | None) -> None:
        data, columns = self.data, self.columns
        for table in (data.truth, data.blind) if self.is_whole else ():
            if table:
                table.refuse_too_many_rows()
        for row in data.rows(data.blind) if data.blind else ():
            stored = self._stored(row, self.blind_columns)
            self._database.execute(
                "INSERT INTO blind VALUES (?, ?, ?)", (self._key(row), self._source(row), stored)
            )
        # Two sources may use one file name.
        joins_by_source = columns.source in self.blind_columns and not (columns.id or data.exported_with)
        if joins_by_source:
            self._database.create_function("document_id", 2, document_id)
            self._database.execute("UPDATE blind SET key = document_id(source, key)")
        for row in islice(data.rows(data.truth), limit):
            stored = self._stored(row, self.truth_columns)
            record_id = document_id(self._source(row), _value(row, columns.file_name))
            key = self._key(row) if data.blind and not joins_by_source else record_id
            self._database.execute("INSERT INTO truth VALUES (?, ?, ?)", (record_id, key, stored))
        if not data.blind:
            seen = (columns.text, columns.file_name, *columns.blind)
            self.blind_columns = {path for path in self.truth_columns if is_under(path, seen)}

    def _source(self, row: Row) -> str:
        return row.fields.get(self.columns.source or "", "")

    def _key(self, row: Row) -> str:
        if self.data.exported_with:
            return row.id
        return _value(row, self.columns.id or self.columns.file_name)

    def _stored(self, row: Row, columns: set[str]) -> bytes:
        columns.update(row.fields)
        if len(columns) > MOST_COLUMNS:
            raise UsageProblem(
                f"{row.place} brings the columns to more than {MOST_COLUMNS}: "
                "if an object's keys differ from row to row, name it under `labels`."
            )
        if row.split and row.split not in self.splits:
            self.splits.add(row.split)
            if len(self.splits) > _MOST_SPLITS or not _SPLIT_NAME.fullmatch(row.split):
                raise UsageProblem(
                    f"{row.place} names a split that cannot be used: there may be {_MOST_SPLITS}, "
                    "each a word such as train or test."
                )
        try:
            return json.dumps(row, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise UsageProblem(f"{row.place} holds half of a surrogate pair, which is not text.") from None


def _loaded(stored: bytes) -> Row:
    place, *rest = json.loads(stored)
    return Row(Place(*place), *rest)


def _value(row: Row, name: str) -> str:
    if name not in row.fields:
        raise UsageProblem(f"{row.place} lacks {_lacking(name, set(row.fields))}.")
    return row.fields[name]


def _lacking(name: str, present: set[str]) -> str:
    # A key may be a value in disguise, such as an address, so only plain names are offered.
    plain = {path.lower(): path for path in sorted(present) if re.fullmatch(r"[^\W\d][\w. -]*", path)}
    similar = [path for path in plain if path.endswith(f".{name.lower()}")]
    similar = similar or difflib.get_close_matches(name.lower(), plain, n=1, cutoff=0.7)
    return f"a value for `{name}`" + (f" (is it `{plain[similar[0]]}`?)" if similar else "")
