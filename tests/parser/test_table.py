import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_KEY
from tests.parser.running import extract, scrub

CELLS = st.lists(
    st.sampled_from(["Vance", "é", '"', "\n", "\r\n", " ", ",", ";", "|", "\t", "7"]), max_size=4
)
ROWS = st.lists(st.lists(CELLS.map("".join), min_size=3, max_size=3), min_size=1, max_size=5)
PEOPLE = "Name,Email,Age\nOriel Vance,oriel@example.com,41\nTamsin Roke,tamsin@example.org,38\n"


def fields(data, name="people.csv"):
    segments = extract(data, name).segments
    return [(each.hint.path, each.text) for each in segments if each.hint.role == ROLE_FIELD]


@given(ROWS, st.sampled_from(",;\t|"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_standard_reader_sees_only_the_edits(rows, delimiter, quoting):
    rows = [["name", "email", "notes"], *rows]
    written = io.StringIO(newline="")
    csv.writer(written, delimiter=delimiter, quoting=quoting).writerows(rows)
    data, awkward = written.getvalue(), f'"N"{delimiter}\n'
    assert scrub(data, {"Vance": "[N]"}, "a.csv") == data.replace("Vance", "[N]")
    clean = csv.reader(io.StringIO(scrub(data, {"Vance": awkward}, "a.csv"), newline=""), delimiter=delimiter)
    assert list(clean) == [[cell.replace("Vance", awkward) for cell in row] for row in rows]


@pytest.mark.parametrize("name", ["people.csv", "people.txt"])
@pytest.mark.parametrize(
    "data",
    [
        *(PEOPLE.replace(",", mark) for mark in (";", "\t", "|", ", ", " , ")),
        *(PEOPLE.replace("\n", ending) for ending in ("\r\n", "\r", "\n\n", "\n,,\n", ",\n")),
        "sep=^\n" + PEOPLE.replace(",", "^"),
        "\n\n" + PEOPLE,
        "Staff list\n\n" + PEOPLE,
        "Staff list,,\n,,\n" + PEOPLE,
        "Staff, by age\nMarch\n" + PEOPLE.replace(",", ";"),
        "Exported,2024-03-01\n" + PEOPLE,
    ],
)
def test_saved_forms_read_alike(data, name):
    assert fields(data, name)[-6:] == fields(PEOPLE)
    assert scrub(data, {"Vance": "[N]", "Staff": "[S]"}, name) == data.replace("Vance", "[N]").replace(
        "Staff", "[S]"
    )


@pytest.mark.parametrize(
    ("data", "header"),
    [
        (PEOPLE, ["Name", "Email", "Age"]),
        (PEOPLE.partition("\n")[2], []),
        ("Oriel Vance,531-00-1234,paid", []),
        ("Oriel Vance,Leeds\nTamsin Roke,York\n", []),
        ("Oriel Vance\nTamsin Roke\n", []),
        ('address\n"12 Mill St,City"\n"3 Elm Rd, Leeds"\n', ["address"]),
        ("surname\nVance\nRoke\n", ["surname"]),
        ("First Name,Last Name\nMary Ann,Van Roke\n", ["First Name", "Last Name"]),
        ("Kunde,Ort\nVance,Ulm\n", ["Kunde", "Ort"]),
        ("Rep,2023,2024\nVance,5,6\nRoke,7,8\n", ["Rep", "2023", "2024"]),
        (",who,sum\n0,Vance,5\n1,Roke,6\n", ["who", "sum"]),
        ("wer;Betrag\nVance;1,50\nRoke;2,75\n", ["wer", "Betrag"]),
        (PEOPLE + "\nPhone,City\n5550100,York\n", ["Name", "Email", "Age", "Phone", "City"]),
        ("Contact,,Details\n" + PEOPLE, ["Name", "Email", "Age"]),
        (PEOPLE + PEOPLE, ["Name", "Email", "Age"] * 2),
    ],
)
def test_header(data, header):
    assert [each.text for each in extract(data, "a.csv").segments if each.hint.role == ROLE_KEY] == header


def test_unnamed_columns_go_by_number():
    assert fields("Vance,1\nRoke,2") == [("#1", "Vance"), ("#2", "1"), ("#1", "Roke"), ("#2", "2")]
    assert fields("name,id\nRoke\nA,1\nB,2,x")[-1] == ("#3", "x")


def test_form_takes_its_labels_from_the_left():
    data = "Name,Oriel Vance\nDOB,1980-02-01\nPlan,Gold\n"
    assert fields(data) == [("Name", "Oriel Vance"), ("DOB", "1980-02-01"), ("Plan", "Gold")]


def test_held_row_is_left_out():
    data = 'name,notes\nVance,"one\ntwo"\n\nRoke,three'
    assert scrub(data, {}, "a.csv", held_records=[1]) == "name,notes\n\nRoke,three"


@pytest.mark.parametrize(
    ("cell", "old", "new", "expected"),
    [
        ("  Vance ", "Vance", "[N]", "  [N] "),
        ("Vance", "Vance", "=1+1", "'=1+1"),
        ("Vance =1+1", "Vance", "", "' =1+1"),
        ("+44 5550100", "5550100", "[P]", "'+44 [P]"),
        ("- ask Vance", "Vance", "[N]", "- ask [N]"),
        ("-12.5", "12", "34", "-34.5"),
        ('="5550100"', "5550100", "[P]", '="[P]"'),
        ('"Oriel" Vance', "Vance", "[N]", '"""Oriel"" [N]"'),
        ('"cut off Vance', "Vance", "[N]", '"""cut off [N]"'),
    ],
)
def test_cell(cell, old, new, expected):
    assert scrub(f"id,notes\n7,{cell}\n", {old: new}, "a.csv") == f"id,notes\n7,{expected}\n"


@pytest.mark.parametrize("rows", [1, 3])
def test_a_header_holds_over_rows_that_stray_commas_have_made_far_wider(rows):
    row = "Oriel Vance,rang about the pallets on time, then again, and twice more, later, in May\n"
    assert fields("full name,note\n" + row * rows)[0] == ("full name", "Oriel Vance")
