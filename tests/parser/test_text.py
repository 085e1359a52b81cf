"""Tables and SQL rows inside text, and settings files that must still parse."""

import sqlite3
import tomllib

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_NUMBER
from scrubgate.wire import CHUNK_BYTES
from tests.parser.running import extract, scrub

NAME = "[NAME_0123456789abcdef]"
BARE = NAME[1:-1]
MAIL = "From: a@example.com\nTo: b@example.com\nSubject: list\n\n"
PERSON = [("Name", "Oriel"), ("Age", "93")]


def cells(text, name):
    segments = extract(text, name).segments
    found = [(each.hint.label, each.text) for each in segments if each.hint.role in (ROLE_FIELD, ROLE_NUMBER)]
    return [each for each in found if each[0] not in ("From", "To")]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.md", "# Staff\n| Name | Age |\n|---|--:|\n| Oriel | 93 |\n\nso a | b\n", PERSON),
        ("a.md", "**Name** | Age\n:-- | ---\n`Oriel` | 93", PERSON),
        ("a.md", "| Name | Age |\n|-|-|\n| a\\|b | |\n| | 93 |", [("Name", "a\\|b"), ("Age", "93")]),
        ("a.md", "| Field | Value |\n|---|---|\n| SSN | 12 |\n", [("Field", "SSN"), ("SSN", "12")]),
        ("a.md", "+--+--+\n| Name | Age |\n+--+--+\n| Oriel | 93 |\n+--+--+\n", PERSON),
        ("a.md", "a | b\n---\nc | d\n", []),
        ("a.eml", MAIL + "See:\nName\tAge\nOriel\t93\nBye\nx\ty\n", PERSON),
        ("a.eml", MAIL + "> Name\tAge\n> Oriel\t93\n", PERSON),
        ("a.eml", MAIL + "Name:\tTitle\nPhone:\t93\n", []),
        ("a.eml", MAIL + "Name\t\tAge\nOriel Vance\t93\n", [("Name", "Oriel Vance"), ("Age", "93")]),
        ("a.sql", "insert into t (Name, Age) values ('Oriel', 93);\n" * 2, PERSON * 2),
        ("a.sql", "INSERT INTO t\n(Name,\n Age)\nVALUES\n('Oriel', 93),\n('Oriel', 93);", PERSON * 2),
        ("a.sql", "INSERT [dbo].[t] ([Name], [x], [Age]) VALUES (N'Oriel', f(a, b), 93)\nGO\n", PERSON),
        (
            "a.sql",
            "INSERT INTO `t` (`Name`) VALUES ('O\\'a'),('b'');');",
            [("Name", "O'a"), ("Name", "b');")],
        ),
        (
            "a.sql",
            "CREATE TABLE `t` (\n`Name` char(9),\n`Age` decimal(3,0),\nKEY k (a)\n);\n"
            "INSERT INTO `t` VALUES ('Oriel',93);",
            PERSON,
        ),
        ("a.sql", "INSERT INTO t (k, v) VALUES ('pin', 12);", [("k", "pin"), ("pin", "12")]),
        (
            "a.sql",
            "INSERT INTO t (a, b, c) VALUES (29.7604, -95.3698, 1);",
            [("latitude", "29.7604"), ("longitude", "-95.3698"), ("c", "1")],
        ),
        ("a.sql", "COPY public.t (Name, x, Age) FROM stdin;\nOriel\t\\N\t93\n\\.\n", PERSON),
    ],
)
def test_cells_are_read_under_their_columns(name, text, expected, ending):
    text = text.replace("\n", ending)
    assert cells(text, name) == expected
    assert scrub(text, {"Oriel": "X", "93": "90"}, name) == text.replace("Oriel", "X").replace("93", "90")


FRAGMENTS = ["INSERT INTO t (a) VALUES ", "CREATE TABLE t (", "Name\tAge\n", "a|b\n-|-\n", "--", "Q"]


@given(
    st.lists(st.sampled_from([*FRAGMENTS, *"()',;\\`|\t\n\r \"#:[]{}>-=&!"]), min_size=1, max_size=30),
    st.sampled_from(["a.sql", "a.md", "a.yaml", "a.toml"]),
)
def test_no_text_is_lost_or_left_unread(pieces, name):
    text = "x\n" + "".join(pieces)
    assert scrub(text, {}, name) == text
    assert "Q" not in scrub(text, {"Q": "Z"}, name)


def test_cleaned_sql_still_runs():
    long = "a, b\n" * (CHUNK_BYTES // 2)
    text = f"CREATE TABLE t (a, b);\nINSERT INTO t VALUES ('{long}', 1), ('O''Dell', 53703);\n"
    database = sqlite3.connect(":memory:")
    database.executescript(scrub(text, {"O'Dell": "X'", "53703": "537XX"}, "a.sql"))
    assert database.execute("SELECT * FROM t").fetchall() == [(long, 1), ("X'", "537XX")]
    database.close()


REPLACEMENTS = {"Oriel": NAME, "4/5/82": "1982", "53703": "537XX", "1979-05-27": "1979", "x', 'y": NAME}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a: Oriel <o@example.com> # Oriel", {"a": f"{BARE} <o@example.com>"}),
        ("a: [Oriel, 'Oriel', {Oriel: it's Oriel}]", {"a": [BARE, NAME, {BARE: f"it's {BARE}"}]}),
        ('- Oriel, CFO\n- "a\n  Oriel"\n- &Oriel b\n- *Oriel', [f"{BARE}, CFO", f"a {NAME}", "b", "b"]),
        ("- a: |\n    'Oriel\n\n    4/5/82\n  b: Oriel", [{"a": f"'{NAME}\n\n1982\n", "b": BARE}]),
        ("a: 4/5/82\r\nb: 53703\r\nc: 1979-05-27", {"a": "1982", "b": "537XX", "c": 1979}),
        ("a: ['x', 'y']", {"a": [NAME, NAME]}),
    ],
)
def test_cleaned_yaml_still_parses(text, expected):
    assert yaml.safe_load(scrub(text, REPLACEMENTS, "a.yml")) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a = 53703 # it's\nb = [53703, 1]\nc = 1979-05-27", {"a": "537XX", "b": ["537XX", 1], "c": 1979}),
        ("[users.Oriel]\nOriel = 'Oriel'", {"users": {BARE: {BARE: NAME}}}),
        ('a = """\n"53703\n"""\nb = {c = 53703}', {"a": '"537XX\n', "b": {"c": "537XX"}}),
    ],
)
def test_cleaned_toml_still_parses(text, expected):
    assert tomllib.loads(scrub(text, REPLACEMENTS, "a.toml")) == expected
