"""Tables inside text, and templates of settings files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_NUMBER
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
        ("a.md", "Run:\n```\ninsert into staff (Name, Age)\nvalues ('Oriel', 93);\n```\n", PERSON),
        (
            "a.txt",
            "CREATE TABLE t (Name char(9), Age);\nThen INSERT INTO t VALUES (upper('Oriel'), 93)",
            PERSON,
        ),
        ("a.txt", "INSERT INTO `t` (`Name`) VALUES ('\\'a'), ('b');", [("Name", "'a"), ("Name", "b")]),
        ("a.txt", "INSERT INTO t (a, b) VALUES (?, 37.7749); INSERT INTO u VALUES ('x')", []),
        ("a.log", "ERROR statement: INSERT INTO t (Name, Age) VALUES ('Oriel', 93)\nINFO ('a')\n", PERSON),
        ("a.eml", MAIL + "See:\nName\tAge\nOriel\t93\nBye\nx\ty\n", PERSON),
        ("a.eml", MAIL + "> Name\tAge\n> Oriel\t93\n", PERSON),
        ("a.eml", MAIL + "Name:\tTitle\nPhone:\t93\n", []),
        ("a.eml", MAIL + "Name\t\tAge\nOriel Vance\t93\n", [("Name", "Oriel Vance"), ("Age", "93")]),
    ],
)
def test_cells_are_read_under_their_columns(name, text, expected, ending):
    text = text.replace("\n", ending)
    assert cells(text, name) == expected
    assert scrub(text, {"Oriel": "X", "93": "90"}, name) == text.replace("Oriel", "X").replace("93", "90")


def test_a_long_insert_keeps_its_columns_and_its_quoting():
    text = "Rows:\nINSERT INTO t (Name, Zip) VALUES\n" + "('O''Dell', 53703),\n" * 30_000 + "('', 1);"
    assert cells(text, "a.txt").count(("Name", "O'Dell")) == 30_000
    clean = scrub(text, {"O'Dell": "X'", "53703": "537XX"}, "a.txt")
    assert clean == text.replace("O''Dell", "X''").replace("53703", "'537XX'")


FRAGMENTS = [
    "INSERT INTO t (a) VALUES ",
    "CREATE TABLE t (",
    "Name\tAge\n",
    "a|b\n-|-\n",
    "--",
    "Q",
    "\nCOPY t (a) FROM stdin;\n",
]


@given(
    st.lists(st.sampled_from([*FRAGMENTS, *"()',;\\`|\t\n\r \"#:[]{}>-=&!"]), min_size=1, max_size=30),
    st.sampled_from(["a.sql", "a.md", "a.log", "a.yaml", "a.toml"]),
)
def test_no_text_is_lost_or_left_unread(pieces, name):
    text = "x\n" + "".join(pieces)
    assert scrub(text, {}, name) == text
    assert "Q" not in scrub(text, {"Q": "Z"}, name)


@pytest.mark.parametrize(
    ("name", "template", "expected"),
    [
        (
            "a.yml",
            "a: {{ x }}\nb: Oriel\nc: 'Oriel'\nd: 4/5/82",
            f"a: {{{{ x }}}}\nb: {BARE}\nc: '{NAME}'\nd: \"1982\"",
        ),
        ("a.yml", "{% if x %}\na: |\n  Oriel\n{% endif %}", f"{{% if x %}}\na: |\n  {NAME}\n{{% endif %}}"),
        ("a.toml", "a = {{ x }}\nb = 53703\nOriel = 1", f'a = {{{{ x }}}}\nb = "537XX"\n{BARE} = 1'),
    ],
)
def test_a_template_is_read_as_text_and_keeps_its_syntax(name, template, expected):
    assert extract(template, name).format == "config"
    assert scrub(template, {"Oriel": NAME, "4/5/82": "1982", "53703": "537XX"}, name) == expected
