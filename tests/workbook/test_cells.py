from datetime import date, datetime

import pytest

from scrubgate.parser.formats.office.workbook.book import walk_workbook
from scrubgate.parser.formats.table import walk_table
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, ROLE_FIELD, ROLE_KEY, ROLE_NUMBER
from scrubgate.wire import FileFailure
from tests.parser.visiting import Replacing
from tests.workbook.building import (
    NAME,
    STAFF,
    STAND_IN,
    built,
    cleaned,
    everything,
    members,
    of_rows,
    opened,
    patched,
    values,
)

SHEET = "xl/worksheets/sheet1.xml"


def labels(rows):
    _, visitor = cleaned(of_rows(rows))
    return {text: hint.label for text, hint, _ in visitor.segments if hint.role in (ROLE_FIELD, ROLE_NUMBER)}


def formatted(number, code, **options):
    return built(
        lambda book: book.add_worksheet().write(0, 0, number, book.add_format({"num_format": code})),
        **options,
    )


@pytest.mark.parametrize(
    "rows",
    [
        [("Name", "Phone"), (NAME, "555-0142"), ("Ilse Varnhagen", "555-0177")],
        [
            ("Staff list",),
            (),
            ("Name", "Phone", "City"),
            (NAME, "555-0142", "Bend"),
            ("Al", "555-0177", "Ely"),
        ],
        [("Name", NAME), ("Phone", "555-0142"), ("Email", "o@northfork.example")],
        [("Item", "Amount"), ("Tape", "4"), (), ("Customer", "Email"), (NAME, "o@northfork.example")],
    ],
)
def test_cells_have_the_labels_that_they_have_in_csv(rows):
    table = Replacing()
    table.run(walk_table, "\n".join(map(",".join, rows)).encode())
    expected = {text: hint.label for text, hint, _ in table.segments if hint.role == ROLE_FIELD}
    assert expected
    assert expected.items() <= labels(rows).items()


def test_a_label_with_a_colon_names_the_next_cell_on_a_form():
    found = labels(
        [("Application",), ("Surname:", None, "Brown", "Born:", date(1982, 4, 5)), ("Staff no:", 40417)]
    )
    assert (found["Brown"], found["1982-04-05"], found["40417"]) == ("Surname", "Born", "Staff no")


def test_a_line_of_a_budget_is_not_a_label():
    found = labels([("Line", 2023, 2024), ("Phone", 1250, 1310), ("Rent", 9000, 9500)])
    assert "Phone" not in (found["1250"], found["1310"])


def test_a_label_below_a_table_names_the_cell_beside_it():
    rows = [("Item", "Qty", "Amount"), ("Tape", 2, 9.5), ("Phone", 3), (), ("Routing number", 121000358)]
    assert (labels(rows)["3"], labels(rows)["121000358"]) == ("Qty", "Routing number")


def test_records_that_run_down_the_columns_are_labelled_by_the_first():
    found = labels(list(zip(*STAFF, strict=True)))
    assert (found["Corwin Blakeslee"], found["217648093"], found["1990-02-17"]) == (
        "Full name",
        "SSN",
        "Date of birth",
    )
    assert (
        labels([("Channel", "Q1", "Q2"), ("Phone", 5, 12500), ("Email", 7, 8), ("Total", 9, 9)])["12500"]
        == "Q2"
    )


def test_a_total_is_not_read_as_a_name():
    assert labels([("Name", "Amount"), (NAME, 3), ("Al Roe", 4), ("Total", 7)]).get("Total", "") == ""


def test_a_shared_string_is_judged_under_each_of_its_headers():
    class ByColumn(Replacing):
        def edits(self, text, hint):
            return super().edits(text, hint) if hint.label == "Last name" else []

    data = of_rows([("Last name", "Colour", "Count"), ("Brown", "Brown", 1)])
    assert values(ByColumn({"Brown": STAND_IN}).run(walk_workbook, data))[1] == (STAND_IN, "Brown", 1)


def test_unused_strings_and_phonetic_runs_go():
    hidden = '<rPh sb="0" eb="1"><t>oh-ree-el</t></rPh></si><si><t>Erased Person</t></si>'
    clean, _ = cleaned(patched(of_rows([("Hello",)]), [("xl/sharedStrings.xml", "</si>", hidden)]))
    assert values(clean) == [("Hello",)]
    assert "Erased" not in everything(clean)
    assert "oh-ree-el" not in everything(clean)


@pytest.mark.parametrize("inline", [False, True])
def test_a_value_split_across_runs_is_replaced_and_the_rest_keeps_its_looks(inline):
    def fill(book):
        bold = book.add_format({"bold": True})
        book.add_worksheet().write_rich_string("A1", " Ask Ori", bold, "el Vance <now>", " & then")

    clean, _ = cleaned(built(fill, constant_memory=inline, in_memory=not inline))
    runs = opened(clean, rich_text=True).active["A1"].value
    assert list(map(str, runs)) == [f" Ask {STAND_IN}", " <now>", " & then"]
    assert runs[1].font.b


def test_escaped_characters_hide_nothing():
    data = patched(of_rows([("Hello",)]), [("xl/sharedStrings.xml", "Hello", "Ori_x0065_l Vance_x000D_")])
    assert f">{STAND_IN}_x000D_<" in members(cleaned(data)[0])["xl/sharedStrings.xml"]


@pytest.mark.parametrize(
    ("number", "code", "shown", "role"),
    [
        (31228410, "000\\-00\\-0000", "031-22-8410", ROLE_FIELD),
        (4155550142, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(415) 555-0142", ROLE_FIELD),
        (5550142, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "555-0142", ROLE_FIELD),
        (2134, "00000", "02134", ROLE_FIELD),
        (40417, '"MRN"0000000', "MRN0040417", ROLE_FIELD),
        (531228410, "#\\ ###\\ ##0", "531228410", ROLE_NUMBER),
        (531228410, '#,##0.00" days"', "531228410", ROLE_NUMBER),
        (0.1 + 0.2, "0%", "0.3", ROLE_NUMBER),
        (4111111111111111e3, "General", "4111111111111111168", ROLE_NUMBER),
        (45366.75, "h:mm", "2024-03-15", ROLE_FIELD),
        (45366, "#,##0.00 USD", "45366", ROLE_NUMBER),
        (0.75, "h:mm", "0.75", ROLE_NUMBER),
        (450.5, "[h]:mm", "450.5", ROLE_NUMBER),
    ],
)
def test_a_number_is_handed_over_as_it_is_shown(number, code, shown, role):
    _, visitor = cleaned(formatted(number, code))
    assert [hint.role for text, hint, record in visitor.segments if record and text == shown] == [role]


@pytest.mark.parametrize(
    ("answer", "expected"), [("912345678901234", 912345678901234), ("null", None), ("5XX", "5XX")]
)
def test_a_number_stays_one_if_its_replacement_is_one(answer, expected):
    clean, _ = cleaned(of_rows([(531228410,)]), {"531228410": answer})
    assert opened(clean).active["A1"].value == expected


@pytest.mark.parametrize("from_1904", [False, True])
@pytest.mark.parametrize(
    ("answer", "expected"),
    [("2024-07-19", datetime(2024, 7, 19, 18, 30)), ("1982", datetime(1982, 1, 1)), ("[DOB]", "[DOB]")],
)
def test_a_date_stays_a_date(from_1904, answer, expected):
    data = formatted(datetime(2024, 3, 15, 18, 30), "d mmm yy hh:mm", date_1904=from_1904)
    assert values(cleaned(data, {"2024-03-15": answer})[0]) == [(expected,)]


def test_a_date_stored_as_text_moves():
    data = patched(of_rows([(1,)]), [(SHEET, "><v>1</v>", ' t="d"><v>2024-03-15T18:30:00</v>')])
    assert values(cleaned(data, {"2024-03-15": "2024-07-19"})[0]) == [(datetime(2024, 7, 19, 18, 30),)]


def test_a_replacement_never_becomes_a_formula_or_markup():
    cell = opened(cleaned(of_rows([(NAME,)]), {NAME: "=1+1</t>"})[0]).active["A1"]
    assert (cell.value, cell.data_type) == ("=1+1</t>", "s")


def test_a_held_row_is_left_empty_and_the_header_is_no_record():
    data = of_rows([("Name", "Amount"), ("Al Roe", 1, "=B2*2"), ("Bo Poe", 2)])
    clean, visitor = cleaned(data, held_records={1})
    assert list(opened(clean).active.values) == [("Name", "Amount", None), (None,) * 3, ("Bo Poe", 2, None)]
    assert "Al Roe" not in everything(clean)
    assert {record for _, hint, record in visitor.segments if hint.role == ROLE_KEY} == {0}


@pytest.mark.parametrize("inline", [False, True])
def test_a_long_sheet_reads_the_same_however_its_xml_is_spelled(inline):
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ("Name", "Day", "Amount", "Twice", "Paid"))
        for row in range(1, 2500):
            sheet.write_row(
                row, 0, (f" {NAME} & <{row}>", date(2024, 3, 15), row / 8, f'=C{row + 1}&"<"', True)
            )

    data = built(fill, constant_memory=inline, in_memory=not inline)
    unusual = {
        name: text.replace("<c r=", "<c  r=").replace("<si>", "<si >") for name, text in members(data).items()
    }
    (clean, visitor), (expected, slow) = cleaned(data), cleaned(patched(data, added=unusual))
    assert (members(clean), visitor.segments) == (members(expected), slow.segments)
    assert values(clean)[-1][:3] == (f" {STAND_IN} & <2499>", datetime(2024, 3, 15), 2499 / 8)


def test_a_sheet_with_a_prefix_and_no_addresses_is_read():
    cells = f'<x:row><x:c t="str"><x:v>{NAME}</x:v></x:c><x:c><x:v>2</x:v></x:c></x:row>'
    namespace = 'xmlns:x="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    sheet = f"<x:worksheet {namespace}><x:sheetData>{cells * 2}</x:sheetData></x:worksheet>"
    assert values(cleaned(patched(of_rows([(1,)]), added={SHEET: sheet}))[0]) == [(STAND_IN, 2)] * 2


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<v>0</v>", "<v>7</v>"),
        ("</sheetData>", ""),
        ('r="B1"', 'r="A1"'),
        ('r="B1"', 'r="ZZZ1"'),
        ('<row r="1"', '<row r="2000000"'),
        ("<worksheet", '<!DOCTYPE worksheet [<!ENTITY a "b">]><worksheet'),
    ],
)
def test_a_damaged_sheet_is_malformed(old, new):
    with pytest.raises(FileFailure) as failure:
        cleaned(patched(of_rows([("Hello", 2)]), [(SHEET, old, new)]))
    assert failure.value.code == FAILURE_MALFORMED
