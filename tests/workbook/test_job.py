"""One real job over several workbooks, whose output LibreOffice then recalculates."""

import csv
import io
import re
from datetime import datetime, timedelta

import pytest

from tests.jobs.running import PINNED_WEEKS, RULES, User
from tests.workbook.building import (
    NAME,
    STAFF,
    everything,
    members,
    of_rows,
    patched,
    payroll,
    recalculated,
    values,
    with_pivot,
)

PIVOTED = [
    ("Last name", "Amount", None, "Row Labels", "Sum of Amount"),
    (NAME, 1, None, NAME, 1),
    ("Brown", 2, None, "Brown", 2),
]


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    return recalculated({"payroll.xlsx": payroll()}, tmp_path_factory.mktemp("before"))["payroll.xlsx"]


@pytest.fixture(scope="module")
def output(tmp_path_factory, before):
    user = User(tmp_path_factory.mktemp("user"))
    table = io.StringIO()
    csv.writer(table).writerows(STAFF)
    binary = (
        "[Content_Types].xml",
        "openxmlformats-officedocument.spreadsheetml.sheet.main+xml",
        "ms-excel.sheet.binary.macroEnabled.main",
    )
    source = user.write(
        {
            "payroll.xlsx": payroll(),
            "resaved.xlsx": before,
            "pivot.xlsx": with_pivot(of_rows(PIVOTED)),
            "staff.csv": table.getvalue(),
            "binary.xlsb": patched(payroll(), [binary]),
            "cut.xlsx": patched(payroll(), [("xl/worksheets/sheet2.xml", "</worksheet>", "")]),
        }
    )
    return user.scrub(source, *RULES, "--deal", user.pinned_deal())


def test_only_what_cannot_be_read_is_held(output):
    assert {file: reason for (file, _), reason in output.holds.items()} == {
        "binary.xlsb": "unsupported_format",
        "cut.xlsx": "malformed",
    }


@pytest.mark.parametrize("name", ["payroll.xlsx", "resaved.xlsx", "pivot.xlsx"])
def test_nobody_is_left(output, name):
    text = re.sub("<[^>]*>", "", everything(output.files[name])) + everything(output.files[name])
    assert not re.findall(
        "(?i)oriel|varnhagen|blakeslee|northfork|tidewater|Brown|531228410|555-?01(?:42|77)", text
    )


@pytest.mark.parametrize("name", ["payroll.xlsx", "resaved.xlsx"])
def test_a_sheet_gets_the_stand_ins_of_the_same_rows_in_csv(output, name):
    rows = list(csv.reader(io.StringIO(output.text("staff.csv"))))[1:]
    cells = values(output.files[name])[1:4]
    assert [list(row[:3]) for row in cells] == [row[:3] for row in rows]
    assert cells[0][3:6] == (
        datetime(1982, 1, 1),
        datetime(2021, 3, 15) + timedelta(weeks=PINNED_WEEKS),
        61_500,
    )


def test_formulas_give_what_they_gave(output, before, tmp_path):
    after = recalculated(
        {name: data for name, data in output.files.items() if name.endswith(".xlsx")}, tmp_path
    )

    def results(data):
        own = [row[1] for row in values(data, 1)]
        return [*own[:4], own[5], values(data, 2)[0][3], *(row[5:] for row in values(data)[1:])]

    assert results(before)[:6] == [61_500, pytest.approx(18_175.05), 2, 665, 123_000, 61_501]
    assert results(after["payroll.xlsx"]) == results(after["resaved.xlsx"]) == results(before)
    assert "xl/pivotTables/pivotTable1.xml" in members(after["pivot.xlsx"])
