"""SQLite: rebuilt whole, with its keys and constraints, and nothing old left in the file."""

import sqlite3
from contextlib import closing

import pytest

from scrubgate.notes import HELD_NOTE, HELD_PICTURE
from scrubgate.parser.formats.data.sqlite import walk_sqlite
from scrubgate.parser.walk import Edit
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure
from tests.parser.running import extract
from tests.parser.visiting import Replacing
from tests.recheck.checking import findings, readings

NAME = "[NAME_0123456789abcdef]"
NUMBER = 912345678901234


@pytest.fixture
def database(tmp_path):
    def build(script):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.db"
        with closing(sqlite3.connect(path)) as connection:
            connection.create_collation("LOCALIZED", lambda one, other: (one > other) - (one < other))
            connection.executescript(f"PRAGMA secure_delete = OFF; {script}")
        return path.read_bytes()

    return build


def query(data, *statements):
    """Of a database that is sound, and that the re-check can account for."""
    assert readings(data)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(data)
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []
        return [connection.execute(statement).fetchall() for statement in statements][-1]


def cleaned(data, replacements, **options):
    return Replacing(replacements, **options).run(walk_sqlite, data)


@pytest.mark.parametrize(
    "setting", ["journal_mode = WAL", "encoding = 'UTF-16le'", "auto_vacuum = 2", "page_size = 512"]
)
def test_no_old_value_is_left_in_the_file(database, setting):
    data = database(
        f"""PRAGMA {setting};
        CREATE TABLE t (a TEXT DEFAULT 'Oriel' COLLATE LOCALIZED, b /* Oriel */, c AS (upper(a)) STORED);
        CREATE TABLE Oriel_notes (k PRIMARY KEY, v) WITHOUT ROWID;
        CREATE INDEX i ON t (a) WHERE a <> 'x';
        CREATE VIEW v AS SELECT b FROM t, oriel_notes WHERE a = 'Oriel';
        CREATE VIEW broken AS SELECT programs_own(b) FROM t;
        WITH n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 3000)
            INSERT INTO t SELECT 'Zebulon' || i, i FROM n;
        DELETE FROM t WHERE b % 7; UPDATE t SET a = 'Oriel' WHERE b > 14; DELETE FROM t WHERE b <= 14;
        INSERT INTO Oriel_notes VALUES ('Oriel', '{{"who": "\\u004friel"}}');
        CREATE TRIGGER g AFTER INSERT ON t BEGIN DELETE FROM Oriel_notes; END;
        ANALYZE;"""
    )
    clean = cleaned(data, {"Oriel": "X"})
    assert b"Zebulon" in data.replace(b"\0", b"")
    assert not any(word in clean.replace(b"\0", b"").lower() for word in (b"zebulon", b"oriel"))
    assert query(clean, "SELECT (SELECT count(*) FROM v), max(c), k, v ->> 'who' FROM t, X_notes") == [
        (426, "X", "X", "X")
    ]
    assert query(clean, "INSERT INTO t (b) VALUES (1)", "SELECT * FROM X_notes") == []
    assert query(clean, "SELECT stat FROM sqlite_stat1 WHERE idx = 'i'") == [("426 426",)]
    assert cleaned(data, {"Oriel": "X"}) == clean


class ByLabel(Replacing):
    def edits(self, text, hint):
        return [Edit(0, len(text), str(NUMBER + int(text)))] if hint.label == "patient_id" else []


@pytest.mark.parametrize("reference", ["REFERENCES patients", ""])
def test_a_key_that_is_replaced_anywhere_is_replaced_everywhere(database, reference):
    data = database(
        f"""CREATE TABLE patients (id INTEGER PRIMARY KEY AUTOINCREMENT, ward TEXT) STRICT;
        CREATE TABLE visits (patient_id INTEGER {reference});
        INSERT INTO patients VALUES (7, 'a'), (8, 'b'); INSERT INTO visits VALUES (8);"""
    )
    clean = ByLabel().run(walk_sqlite, data)
    joined = "SELECT id, ward, seq FROM patients JOIN visits ON patient_id = id, sqlite_sequence"
    assert query(clean, joined) == [(NUMBER + 8, "b", NUMBER + 8)]


def test_values_that_get_one_stand_in_stay_distinct(database):
    data = database(
        """CREATE TABLE areas (zip INTEGER PRIMARY KEY, mail TEXT UNIQUE ON CONFLICT REPLACE);
        CREATE TABLE people (login TEXT PRIMARY KEY COLLATE NOCASE, born TEXT, town TEXT,
            UNIQUE (town, born));
        CREATE TABLE posts (author REFERENCES people, area REFERENCES areas);
        CREATE TABLE tags (tag); CREATE UNIQUE INDEX i ON tags (lower(tag));
        INSERT INTO areas VALUES (53700, 'c'), (53703, 'a'), (53704, 'b');
        INSERT INTO people VALUES ('a', '1982-04-05', 't'), ('b', '1982-07-09', 't');
        INSERT INTO posts VALUES ('B', 53704); INSERT INTO tags VALUES ('a'), ('b');"""
    )

    class Cells(Replacing):
        def edits(self, text, hint):
            new = {"a": NAME, "b": NAME, "537": "53700", "198": "1982"}.get(text.lower()[:3])
            return [Edit(0, len(text), new)] if new else []

    clean = Cells().run(walk_sqlite, data)
    assert query(clean, "SELECT count(*) FROM areas, people, tags") == [(12,)]
    joined = "SELECT mail, born FROM posts JOIN people ON login = author JOIN areas ON zip = area"
    assert query(clean, joined) == [(f"{NAME}~2", "1982-01-01 00:00:00.000002")]


def test_the_schema_gives_way_only_where_a_stand_in_does_not_fit(database):
    data = database(
        """CREATE TABLE t (a VARCHAR(5) NOT NULL CHECK (length(a) = 5), b CHAR(2) CHECK (b <> ''),
            CHECK (a IN ('Oriel', 'Other')));
        INSERT INTO t VALUES ('Oriel', 'x');"""
    )
    [(statement,)] = query(cleaned(data, {"Oriel": NAME}), "SELECT sql FROM sqlite_master")
    assert "a VARCHAR(23) NOT NULL CHECK (1), b CHAR(2) CHECK (b <> '')" in statement
    assert f"CHECK (a IN ('{NAME}', 'Other'))" in statement


def test_typed_values_keep_their_types(database):
    data = database(
        """CREATE TABLE t (phone REAL, created REAL, id BLOB, note);
        INSERT INTO t (rowid, phone, created, id, note) VALUES (4155552671, 4155552671,
            julianday('2024-03-15 06:00'), x'00ff4f7269656c', CAST(x'4f7269656ce9' AS TEXT));"""
    )
    clean = cleaned(data, {"4155552671": str(NUMBER), "2024-03-15": "2024-03-22", "00ff": "x", "Oriel": "X"})
    assert query(clean, "SELECT rowid, phone, typeof(phone), datetime(created), length(id), note FROM t") == [
        (NUMBER, NUMBER, "real", "2024-03-22 06:00:00", 7, "Xé")
    ]
    assert b"Oriel" not in clean


def test_blobs_are_parts_or_are_left_out(database):
    picture, vector = b"\x89PNG\r\n\x1a\n" + bytes(100), bytes(range(16)) * 8
    data = database(
        f"""CREATE TABLE t (a);
        INSERT INTO t VALUES (x'{picture.hex()}'), (x'{vector.hex()}'), (x'{vector.hex()}');"""
    )
    visitor = Replacing(clean_part=lambda data: None)
    note = (HELD_NOTE.encode(),)
    assert query(visitor.run(walk_sqlite, data), "SELECT a FROM t") == [(HELD_PICTURE,), note, note]
    assert ([part for _, _, part in visitor.parts], visitor.refused) == (
        [picture],
        [FAILURE_UNSUPPORTED_FORMAT],
    )


@pytest.mark.parametrize("module", ["fts4", "fts5"])
def test_full_text_indexes_are_made_again(database, module):
    data = database(
        f"""CREATE TABLE t (id INTEGER PRIMARY KEY, body); INSERT INTO t VALUES (5, 'ring Oriel');
        CREATE VIRTUAL TABLE own USING {module}(body);
        CREATE VIRTUAL TABLE outer_text USING {module}(body, content='t');
        CREATE VIRTUAL TABLE no_text USING {module}(body, content='');
        CREATE VIRTUAL TABLE r USING rtree(id, a, b);
        INSERT INTO own (rowid, body) VALUES (5, 'ring Oriel'), (6, 'Zebulon');
        DELETE FROM own WHERE rowid = 6;
        INSERT INTO outer_text (rowid, body) VALUES (5, 'ring Oriel');
        INSERT INTO no_text (rowid, body) VALUES (5, 'ring Oriel'); INSERT INTO r VALUES (1, 2, 3);"""
    )
    visitor = Replacing({"Oriel": "Xanthe"})
    clean = visitor.run(walk_sqlite, data)
    for table in ("own", "outer_text"):
        assert query(clean, f"SELECT rowid FROM {table} WHERE {table} MATCH 'xanthe'") == [(5,)]
    assert query(clean, "SELECT * FROM r") == [(1, 2, 3)]
    assert b"riel" not in clean
    assert b"ebulon" not in clean
    assert visitor.refused == [FAILURE_UNSUPPORTED_FORMAT]


def test_rows_that_need_a_held_row_go_with_it(database):
    data = database(
        """CREATE TABLE a (id INTEGER PRIMARY KEY);
        CREATE TABLE b (id PRIMARY KEY, a_id NOT NULL REFERENCES a, other REFERENCES a);
        CREATE TABLE c (b_id NOT NULL REFERENCES b);
        INSERT INTO a VALUES (1), (2); INSERT INTO b VALUES (10, 1, 2), (20, 2, 1);
        INSERT INTO c VALUES (10);"""
    )
    clean = cleaned(data, {}, held_records=[1])
    assert query(clean, "SELECT *, (SELECT count(*) FROM c) FROM a, b") == [(2, 20, 2, None, 0)]


def test_what_cannot_be_rebuilt_is_held(database, tmp_path):
    whole = database("CREATE TABLE t (a); INSERT INTO t VALUES (zeroblob(20000));")
    foreign = database(
        """PRAGMA writable_schema = ON;
        INSERT INTO sqlite_master VALUES ('table', 'v', 'v', 0, 'CREATE VIRTUAL TABLE v USING vec0(a)');"""
    )
    with closing(sqlite3.connect(tmp_path / "live")) as live:
        live.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (a); INSERT INTO t VALUES ('Oriel');")
        log = (tmp_path / "live-wal").read_bytes()
    for data, code in (
        (whole[:9000], FAILURE_MALFORMED),
        (foreign, FAILURE_UNSUPPORTED_FORMAT),
        (log, FAILURE_UNSUPPORTED_FORMAT),
    ):
        with pytest.raises(FileFailure) as refusal:
            extract(data)
        assert refusal.value.code == code


@pytest.mark.parametrize(
    ("script", "trailer"),
    [
        ("INSERT INTO t VALUES (zeroblob(20000)); DELETE FROM t;", b""),
        ("INSERT INTO t VALUES ('Oriel Vance'), ('b'); DELETE FROM t WHERE a <> 'b';", b""),
        ("VACUUM;", b"Oriel"),
        ("CREATE VIRTUAL TABLE f USING fts5(a); INSERT INTO f VALUES ('Oriel'); DELETE FROM f; VACUUM;", b""),
        ("CREATE VIRTUAL TABLE f USING fts5(a, content=''); INSERT INTO f VALUES ('Oriel'); VACUUM;", b""),
    ],
)
def test_the_recheck_holds_bytes_that_no_row_accounts_for(database, script, trailer):
    assert findings(database("CREATE TABLE t (ssn); INSERT INTO t VALUES ('531228410'); VACUUM;")) == [
        ("ssn", "531228410")
    ]
    with pytest.raises(FileFailure) as refusal:
        readings(database(f"CREATE TABLE t (a); {script}") + trailer)
    assert refusal.value.code == FAILURE_MALFORMED
