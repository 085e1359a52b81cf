from datetime import date

import pytest

from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure
from tests.recheck.checking import findings, readings
from tests.workbook.building import NAME, STAFF, built, cleaned, of_rows, patched, payroll, with_pivot

SHEET, STRINGS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
EMAIL = "ilse@northfork.example"
# Past the first block of a part, rows are read without the XML parser.
LONG = [("Note", "Count", "Twice"), *((f"Row <{row}>", row, f'=B{row}&"x"') for row in range(2, 3000))]


def labels(data):
    return {text: hint.label for text, hint, _ in readings(data)}


@pytest.mark.parametrize("from_1904", [False, True])
def test_cells_are_read_as_shown_under_their_headers(from_1904):
    found = labels(of_rows([("Staff list",), (), *STAFF], date_1904=from_1904))
    assert (found[NAME], found["1982-04-05"], found["72250.5"]) == ("Full name", "Date of birth", "Salary")


def test_a_cell_on_a_form_is_read_under_the_label_beside_it():
    found = labels(of_rows([("Invoice no", 20240117), ("Born:", date(1982, 4, 5)), ("Phone", 1250)]))
    assert (found["20240117"], found["1982-04-05"], found["1250"]) == ("Invoice no", "Born", "")


def test_a_year_alone_is_not_a_birth_date():
    assert (
        findings(of_rows([("Item", "DOB"), ("a", date(1982, 1, 1)), ("b", date(1982, 4, 5))])).count(
            ("dob", "1982-04-05")
        )
        == 1
    )
    assert "1982" in labels(of_rows([("Item", "DOB"), ("a", date(1982, 1, 1))]))


def test_every_hiding_place_is_read():
    texts = "\n".join(labels(payroll()))
    for text in (
        "531-22-8410",
        f"Prepared by {NAME}",
        f"Checked by {NAME}",
        f"Ask {NAME}",
        f"{NAME}'s pay",
        "Oriel_Vance_pay",
        "(415) 555-0142",
        f"Pay in the team of {NAME}",
        "mailto:corwin@tidewater.example",
    ):
        assert text in texts
    assert labels(with_pivot(of_rows([(1,)])))["Gone Away"] == "Last name"


def test_a_number_format_is_read():
    data = built(
        lambda book: book.add_worksheet().write(0, 0, 1, book.add_format({"num_format": f'0" {EMAIL}"'}))
    )
    assert ("email", EMAIL) in findings(data)


@pytest.fixture(scope="module")
def long_workbook():
    return cleaned(of_rows(LONG))[0]


def test_a_long_sheet_is_read_to_its_end(long_workbook):
    found = labels(long_workbook)
    assert [found[note] for note, *_ in LONG[1:]] == ["Note"] * 2998


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        (STRINGS, "</sst>", f"<si><t>{EMAIL}</t></si></sst>"),
        (STRINGS, "2500&gt;</t>", f"</t><rPh><t>{EMAIL}</t></rPh>"),
        (SHEET, 'B2500&amp;"x"', f'"{EMAIL}"'),
        (SHEET, '<row r="2500"', f'<row r="2500" by="{EMAIL}"'),
        (SHEET, '<row r="2500"', f'{EMAIL}<row r="2500"'),
        (SHEET, '<c r="B2500">', f'<c r="B2500">{EMAIL}'),
        (SHEET, '<v>2500</v></c><c r="C2500', f'<v>2500</v><v>{EMAIL}</v></c><c r="C2500'),
        (SHEET, '<c r="B2500"', f'<c r="B2500" by="{EMAIL}"'),
        (SHEET, '<c r="B2500"', f'<!--{EMAIL}--><c r="B2500"'),
    ],
)
def test_nothing_among_the_rows_goes_unread(long_workbook, part, old, new):
    try:
        assert ("email", EMAIL) in findings(patched(long_workbook, [(part, old, new)]))
    except FileFailure as failure:
        assert failure.code == FAILURE_MALFORMED
