"""SQL dumps: read under their columns, and still loading afterwards."""

import sqlite3
from contextlib import closing

import pytest

from scrubgate.notes import HELD_PICTURE
from scrubgate.parser.formats.data.sql.dump import walk_dump
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import CHUNK_BYTES, FileFailure
from tests.parser.running import extract, scrub
from tests.parser.visiting import Replacing
from tests.recheck.checking import findings

NAME = "[NAME_0123456789abcdef]"
NUMBER = "912345678901234"
PERSON = [("Name", "Oriel"), ("Age", "93")]


def loaded(dump, query):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(dump)
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []
        return database.execute(query).fetchall()


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("insert into t (Name, Age) values ('Oriel', 93);\n" * 2, PERSON * 2),
        ("INSERT INTO t\n(Name,\n Age)\nVALUES\n('Oriel', 93), -- x\n('Oriel', 93);", PERSON * 2),
        ("INSERT [dbo].[t] ([Name], [x], [Age]) VALUES (N'Oriel', f(a, b), 93)\n" * 2 + "GO\n", PERSON * 2),
        ("INSERT INTO `t` (`Name`) VALUES ('O\\'a'),('b'');');", [("Name", "O'a"), ("Name", "b');")]),
        (
            "CREATE TABLE `t` (\n`Name` char(9),\n`Age` decimal(3,0),\nKEY k (a)\n);\n"
            "INSERT INTO `t` VALUES ('Oriel',93);",
            PERSON,
        ),
        ("PRAGMA a;\nCREATE TABLE t (Name, g AS (1), Age);\nINSERT INTO t VALUES('Oriel',93);", PERSON),
        ("INSERT INTO t (Name, Age) SELECT 'Oriel', 93 WHERE 1\nUNION SELECT 'Oriel', 93;", PERSON * 2),
        ("INSERT INTO t (Name, Age) SELECT * FROM (VALUES ('Oriel', 93), ('Oriel', 93)) v;", PERSON * 2),
        ("INSERT INTO t (a, b) SELECT Age, Name FROM (VALUES ('Oriel', 93)) v (Name, Age);", PERSON),
        ("MERGE INTO t USING (VALUES\n(N'Oriel', 93)) AS s (Name, Age) ON a = b;", PERSON),
        ("WITH s (Name, Age) AS (VALUES ('Oriel', 93)) INSERT INTO t SELECT * FROM s;", PERSON),
        ("IF NOT EXISTS (SELECT 1 FROM t) INSERT INTO t AS u (Name, Age) VALUES ('Oriel', 93);", PERSON),
        ("INSERT ALL" + "\nINTO t (Name, Age) VALUES ('Oriel', 93)" * 3 + " SELECT 1 FROM dual;", PERSON * 3),
        ("INSERT INTO public.t (Name, Age) OVERRIDING SYSTEM VALUE VALUES ('Oriel', 93);", PERSON),
        ("INSERT INTO t (k, value) VALUES ('pin', 12);", [("k", "pin"), ("pin", "12")]),
        ("COPY public.t (Name, x, Age) FROM stdin;\nOriel\t\\N\t93\n\\.\n", PERSON),
        ("\\echo it's\nINSERT INTO t (a) VALUES ('O\\'a');", [("a", "O'a")]),
        ("COPY t (a) FROM stdin;\nx\\ny\\\\\n\\.\n", [("a", "x\ny\\")]),
        ("INSERT INTO t (a, b) VALUES (E'x\\ny', $q$it's$q$);", [("a", "x\ny"), ("b", "it's")]),
    ],
)
def test_cells_are_read_under_their_columns(text, expected, ending):
    text = text.replace("\n", ending)
    extracted = extract(text, "a.sql")
    assert extracted.format == "sql"
    assert [(each.hint.label, each.text) for each in extracted.segments if each.hint.path] == expected
    assert scrub(text, {"Oriel": "X", "93": "90"}, "a.sql") == text.replace("Oriel", "X").replace("93", "90")


@pytest.mark.parametrize(
    ("statement", "label"),
    [
        ("UPDATE t SET surname = 'v'", "surname"),
        ("SELECT 1 FROM t WHERE surname IN ('u', 'v')", "surname"),
        ("SELECT 'v' AS surname", "surname"),
        ("CREATE TABLE t (a int, surname text DEFAULT 'v')", "surname"),
        ("CREATE USER u IDENTIFIED WITH plugin BY 'v'", "password"),
        ("ALTER ROLE u WITH password 'v'", "password"),
        ("SELECT surname, strftime('v', born) FROM t", ""),
    ],
)
def test_a_literal_outside_the_rows_is_labelled(statement, label):
    segments = extract(f"{statement};\nINSERT INTO t (a) VALUES (1);", "a.sql").segments
    assert [each.hint.label for each in segments if each.text == "v"] == [label]


def test_a_dump_loads_with_its_joins_and_constraints():
    long = "a, b\n" * (CHUNK_BYTES // 2)
    dump = f"""PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE areas (zip TEXT PRIMARY KEY CHECK (zip NOT GLOB '*X*'), note UNIQUE, n CHECK (n > 0));
INSERT INTO areas VALUES('53703','O''Dell',1),('53704','o''dell',2),('1','{long}',3);
CREATE TABLE shops (area REFERENCES areas, scan BLOB);
INSERT INTO shops VALUES('53704',X'{b"Ring O'Dell".hex()}');
COMMIT;
"""
    clean = scrub(dump, {"O'Dell": "X'", "o'dell": "X'", "53703": "537XX", "53704": "537XX"}, "backup")
    assert loaded(clean, "SELECT zip, note, scan FROM areas JOIN shops ON area = zip") == [
        ("537XX~2", "X'~2", b"Ring X'")
    ]
    assert "CHECK (n > 0)" in clean
    assert long in clean


def test_rows_that_need_a_held_row_go_with_it():
    dump = """CREATE TABLE c (b_id NOT NULL REFERENCES b);
CREATE TABLE b (id PRIMARY KEY, a_id NOT NULL REFERENCES a (id), other REFERENCES a);
CREATE TABLE a (id PRIMARY KEY);
INSERT INTO c VALUES (10);
INSERT INTO b VALUES (10, 1, 2), (20, 2, 1);
INSERT INTO a VALUES (1), (2);
"""
    clean = scrub(dump, {}, "a.sql", held_records=[4])
    assert loaded(clean, "SELECT *, (SELECT count(*) FROM c) FROM a, b") == [(2, 20, 2, None, 0)]


def test_postgres_types_are_widened_alike_on_both_sides_of_a_key():
    dump = """--
-- PostgreSQL database dump
--
-- Name: a; Type: TABLE; Schema: public; Owner: ovance
CREATE TABLE public.a (n integer, who character varying(5), born date, tags text[], u uuid, t tsvector);
CREATE TABLE public.b (r integer, d numeric(7,2));
CREATE TABLE public.b1 (r integer, d numeric(7,2));
ALTER TABLE public.a OWNER TO ovance;
ALTER TABLE ONLY public.b ATTACH PARTITION public.b1 DEFAULT;
COPY public.a (n, who, born, tags, u, t) FROM stdin;
4481\tOriel\t1982-04-05\t{x,Oriel}\tOriel\t'oriel':1
\\.
COPY public.b1 (r, d) FROM stdin;
\\N\t4481
\\.
ALTER TABLE public.b ADD CONSTRAINT f FOREIGN KEY (r) REFERENCES public.a(n);
"""
    clean = scrub(dump, {"Oriel": NAME, "4481": NUMBER, "1982-04-05": "1982", "ovance": "USER_1"}, "backup")
    assert "(n bigint, who character varying(23), born date, tags text[], u text, t tsvector)" in clean
    assert clean.count("(r bigint, d numeric(17,2))") == 2
    assert f'{NUMBER}\t{NAME}\t1982-01-01\t{{x,"{NAME}"}}\t{NAME}\t\n' in clean
    assert 'OWNER TO "USER_1"' in clean
    assert "ovance" not in clean


def test_mysql_blobs_that_are_not_text_become_hex():
    picture = b"\x89PNG\r\n\x1a\n" + bytes(range(128, 255))
    dump = (
        b"-- MySQL dump 10.13\n/*!50503 SET NAMES utf8mb4 */;\n"
        b"INSERT INTO `t` VALUES (_binary '%s','a\\\\\\n\\'Oriel\xc3\xa9');\n"
        % picture.replace(b"\n", b"\\n")
    )
    visitor = Replacing({"Oriel": "X"}, clean_part=lambda data: None)
    clean = visitor.run(walk_dump, dump).decode()
    assert [data for _, _, data in visitor.parts] == [picture]
    assert f"(_binary X'{HELD_PICTURE.hex().upper()}','a\\\\\\n''Xé');" in clean


def test_values_after_a_misread_quote_are_never_taken_for_words():
    script = "INSERT INTO t VALUES (q'[it's]', 'Ring (415) 555-2671');"
    assert extract(script, "a.sql").format == "code"
    assert ("phone", "(415) 555-2671") in findings(script, "a.sql")
    with pytest.raises(FileFailure) as refusal:
        extract(f"-- PostgreSQL database dump\n{script}", "a.sql")
    assert refusal.value.code == FAILURE_MALFORMED


def test_serialised_php_keeps_its_lengths_right():
    dump = """INSERT INTO t VALUES ('a:2:{i:0;s:8:"Oriel é";i:1;s:1:"b";}');"""
    assert """'a:2:{i:0;s:4:"X é";i:1;s:1:"b";}'""" in scrub(dump, {"Oriel": "X"}, "a.sql")


def test_a_julian_day_is_shifted_and_a_count_of_seconds_is_not():
    dump = "INSERT INTO t (seen_at, timeout) VALUES (2460384.75, 2460385);"
    assert "(2460391.75, 2460385)" in scrub(dump, {"2024-03-15": "2024-03-22"}, "a.sql")


def test_a_full_text_index_is_left_out():
    dump = "CREATE TABLE 'notes_idx'(segid, term, pgno);\nINSERT INTO notes_idx VALUES(1,X'306f7269',2);"
    visitor = Replacing()
    assert loaded(visitor.run(walk_dump, dump.encode()).decode(), "SELECT * FROM notes_idx") == []
    assert visitor.refused == [FAILURE_UNSUPPORTED_FORMAT]


@pytest.mark.parametrize(
    "text",
    [
        "CREATE TABLE t (a char(2), ssn text);\nINSERT INTO t VALUES ('x', 'y'), ('x', '531228410');",
        "COPY t (a, ssn) FROM stdin;\nx\t531 22 8410\n\\.\n",
        f"INSERT INTO `t` VALUES ('\\'', 0x{b'531-22-8410'.hex()});",
        f"INSERT INTO t VALUES (1);\nSELECT lowrite(0, '\\x{b'531-22-8410'.hex()}');",
        "INSERT INTO t VALUES (1);\n\\echo 531-22-8410",
    ],
)
def test_the_recheck_sees_every_place(text):
    assert [kind for kind, _ in findings(text, "a.sql")] == ["ssn"]


@pytest.mark.parametrize(
    "dump",
    [
        "CREATE TABLE `t` (a int, `mrn` int AUTO_INCREMENT) ENGINE=InnoDB AUTO_INCREMENT={last};{rows}",
        "CREATE TABLE `t` (a int, mrn int);{rows}"
        "ALTER TABLE `t` MODIFY `mrn` int NOT NULL AUTO_INCREMENT, AUTO_INCREMENT={last};",
        "CREATE TABLE t (mrn integer PRIMARY KEY AUTOINCREMENT, a);{rows}"
        "INSERT INTO sqlite_sequence VALUES('other',50),('t',{last});",
        "CREATE TABLE p.t (a int, mrn int);\nCREATE SEQUENCE p.s START WITH {last} INCREMENT BY 50;\n"
        "ALTER SEQUENCE p.s OWNED BY p.t.mrn;{rows}SELECT pg_catalog.setval('p.s', {last}, true);",
        "CREATE TABLE t (a int, mrn int DEFAULT nextval('p.\"S\"'));"
        '{rows}ALTER SEQUENCE p."S" RESTART {last};',
        "CREATE TABLE t (a int, mrn int);\nALTER TABLE t ALTER COLUMN mrn ADD GENERATED ALWAYS AS IDENTITY "
        "(SEQUENCE NAME p.s START WITH {last});{rows}SELECT setval('p.s', {last});",
        "CREATE TABLE t (a int, mrn serial);{rows}SELECT setval('t_mrn_seq', {last}), setval('other', 50);",
        "CREATE TABLE t (a int, mrn serial);{rows}SELECT setval(pg_get_serial_sequence('t', 'mrn'), {last});",
        "CREATE TABLE [t] ([a] int, [mrn] int IDENTITY({last},50));{rows}",
    ],
)
def test_a_counter_goes_back_to_the_highest_id_that_was_kept(dump):
    text = dump.format(last=48291734, rows="\nINSERT INTO t (a, mrn) VALUES (99, 7), (98, 48291733);\n")
    clean = scrub(text, {"48291733": NUMBER}, "a.sql").replace("bigint", "int").replace("bigserial", "serial")
    assert clean == text.replace("48291733", NUMBER).replace("48291734", "7")
    assert scrub(text, {"99": "90"}, "a.sql") == text.replace("99", "90")
