from datetime import date

import pytest

from scrubgate.parser.formats.office.workbook.book import walk_workbook
from tests.parser.visiting import Replacing
from tests.workbook.building import NAME, STAND_IN, built, cleaned, members, of_rows, opened, patched, values

BARE = STAND_IN.strip("[]")
SHEET = "xl/worksheets/sheet1.xml"
ANSWERS = {
    NAME: STAND_IN,
    "Oriel_Vance": STAND_IN,
    "531228410": "912345678901234",
    "2024-03-15": "2024-07-19",
}


def with_formula(formula, result=0):
    def fill(book):
        first, second = book.add_worksheet("Data"), book.add_worksheet(NAME)
        first.write_row("A1", ("Last name", "SSN", "Day", "Amount"))
        first.write_row("A2", ("Brown", 531228410, date(2024, 3, 15), 20))
        first.write_formula("F4", formula, None, result)
        second.add_table("A1:B2", {"name": "Oriel_Vance_1", "columns": [{"header": NAME}, {"header": "Pay"}]})
        book.define_name("Oriel_Vance", "=Data!$D$2")
        book.define_name("Far", "=[1]Prices!$A$1")
        book.define_name("Farther", "=Far*2")

    return built(fill)


class KnowsColumns(Replacing):
    """Takes `Brown` for a name only under its header, as the detector does."""

    def edits(self, text, hint):
        return super().edits(text, hint) if text != "Brown" or hint.label == "Last name" else []


def scrubbed(formula, result=0):
    data = with_formula(formula, result)
    cleaned(data, ANSWERS)
    return KnowsColumns({**ANSWERS, "Brown": "[NAME_b]"}).run(walk_workbook, data)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=SUM($D$2:D9,D:D,2:2)*1.5E+3&TRUE&#REF!&LOG10(D2)", None),
        ('=IF(D2>1,"say ""hi""",{1,2;3,4})', None),
        (f'="Dear {NAME},"', f'="Dear {STAND_IN},"'),
        (f"='{NAME}'!A1+'Data:{NAME}'!B2+Data!A1", f"='{BARE}'!A1+'Data:{BARE}'!B2+Data!A1"),
        ("=Oriel_Vance+oriel_vance", f"={BARE}+{BARE}"),
        (f"=SUM(Oriel_Vance_1[[#Data],[{NAME}]:[Pay]])", f"=SUM({BARE}_1[[#Data],['[{BARE}']]:[Pay]])"),
        (f"=INDIRECT(\"'{NAME}'!A1\")", f"=INDIRECT(\"'{BARE}'!A1\")"),
        ("=MATCH(531228410,B:B,0)", "=MATCH(912345678901234,B:B,0)"),
        ("=C2>DATE(2024, 3, 15)", "=C2>DATE(2024,7,19)"),
        ('=COUNTIF(A:A,"<>brown")', '=COUNTIF(A:A,"<>[NAME_b]")'),
        ('=IF(D2>1,"Brown","Red")', None),
    ],
)
def test_a_formula_follows_the_names_and_the_cells(formula, expected):
    assert opened(scrubbed(formula))["Data"]["F4"].value == (expected or formula)


def test_a_text_that_outgrows_a_formula_is_joined_from_pieces():
    formula = opened(scrubbed(f'="{f"{NAME}, " * 19}"'))["Data"]["F4"].value
    pieces = formula.removeprefix('=("').removesuffix('")').split('"&"')
    assert "".join(pieces) == f"{STAND_IN}, " * 19
    assert max(map(len, pieces)) <= 255


@pytest.mark.parametrize(
    "formula",
    ["=[1]Prices!A1", "='[2]Oriel Vance'!A1", "=Farther+1", "=_xll.Quote(D2)", '=INDIRECT("\'"&A2&"\'!A1")'],
)
def test_a_formula_that_cannot_work_any_more_leaves_its_result(formula):
    assert opened(scrubbed(formula, 42))["Data"]["F4"].value == 42


@pytest.mark.parametrize(
    ("formula", "result", "expected"),
    [
        ("=D2*2", 40, 40),
        ("=SUMIF(A:A,A2,D:D)", 20, 20),
        ('="Due: "&D2', "Due: 20", "Due: 20"),
        ("=A2", "Brown", "[NAME_b]"),
        ("=INDEX(A:A,2)", "Brown", "[NAME_b]"),
        ("=B2", 531228410, 912345678901234),
        ("=RIGHT(B2,4)", "8410", None),
        ("=MOD(B2,10000)", 8410, None),
        ('=LEFT(A2,3)&"-1"', "Bro-1", None),
        ('=A2&"/"&D2', "Brown/20", None),
        ("=MONTH(C2)", 3, None),
        ("=C2+30", 45396, None),
    ],
)
def test_a_stored_result_gives_no_changed_cell_away(formula, result, expected):
    assert opened(scrubbed(formula, result), data_only=True)["Data"]["F4"].value == expected


def test_a_shared_formula_is_judged_for_each_row_and_survives_its_first_row_being_held():
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write_row("A1", ("Customer name", "Short", "Count"))
        for row, name in enumerate(("Al Roe", NAME, "Nobody"), 1):
            sheet.write_row(row, 0, (name, None, row))
            sheet.write_formula(row, 1, f"=LEFT(A{row + 1},4)", None, name[:4])

    shared = [(SHEET, "<f>LEFT(A2", '<f t="shared" ref="B2:B4" si="0">LEFT(A2')]
    shared += [(SHEET, f"<f>LEFT(A{row},4)</f>", '<f t="shared" si="0"/>') for row in (3, 4)]
    clean, _ = cleaned(patched(built(fill), shared), held_records={1})
    assert values(clean)[1:] == [(None, None, None), (STAND_IN, None, 2), ("Nobody", "Nobo", 3)]
    assert opened(clean).active["B2"].value == "=LEFT(A2,4)"


def test_a_formula_that_is_filled_down_is_cleaned_alike_in_every_row():
    names = ["", "Brown", "", "Nobody"] * 4
    rows = [(name, row, f'=IF(A{row}="Brown",B{row}*2,"{NAME} 3")') for row, name in enumerate(names, 2)]
    clean = KnowsColumns({**ANSWERS, "Brown": "[NAME_b]"}).run(
        walk_workbook, of_rows([("Last name", "Count", "Pay"), *rows])
    )
    expected = [formula.replace("Brown", "[NAME_b]").replace(NAME, STAND_IN) for _, _, formula in rows]
    assert [cell.value for cell in opened(clean).active["C"][1:]] == expected


def test_a_formula_that_spills_still_does_and_its_cells_follow_their_sources():
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write_column("A1", ("Last name", NAME, "Brown"))
        sheet.write_dynamic_array_formula("C6:C7", "=UNIQUE(A2:A3)", None, NAME)
        sheet.write("C7", "Brown")

    clean = KnowsColumns({"Brown": "[NAME_b]"}).run(walk_workbook, built(fill))
    assert values(clean)[-1][-1] == "[NAME_b]"
    assert 'cm="1"' in members(clean)[SHEET]
    assert 'fDynamic="1"' in members(clean)["xl/metadata.xml"]


def test_a_short_id_in_a_formula_follows_its_cell_and_a_round_number_does_not():
    class ByHeader(Replacing):
        def edits(self, text, hint):
            return super().edits(text, hint) if hint.label == "Employee ID" else []

    data = of_rows(
        [("Employee ID", "Pay"), (482133, 1), (10000, 2), (), ("=SUMIF(A2:A3,482133,B2:B3)*10000",)]
    )
    clean = ByHeader({"482133": "912345678901234", "10000": "999999999999999"}).run(walk_workbook, data)
    assert opened(clean).active["A5"].value == "=SUMIF(A2:A3,912345678901234,B2:B3)*10000"


def test_a_copy_of_a_cut_result_goes_though_it_comes_first():
    def fill(book):
        book.add_worksheet("Summary").write_formula("A1", "=Data!B2", None, "8410")
        sheet = book.add_worksheet("Data")
        sheet.write_column("A1", ("SSN", 531228410))
        sheet.write_formula("B2", "=RIGHT(A2,4)", None, "8410")

    clean, _ = cleaned(built(fill), ANSWERS)
    assert values(clean) == [(None,)] and opened(clean).active["A1"].value == "=Data!B2"
