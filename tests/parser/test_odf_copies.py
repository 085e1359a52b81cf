"""What a spreadsheet keeps of a cell outside that cell."""

import re

import pytest

from scrubgate.parser.formats.odf import tree
from scrubgate.parser.registry import FORMATS
from tests.parser import opendocuments as odf
from tests.parser.opendocuments import cell, formula, table
from tests.parser.visiting import Replacing

STAFF = table("Our staff", ["SSN", "Born", "Staff ID", "Pay"], [531228410, "1982-04-05", 482133, 30046])
BORN = "'Our staff'.B2"


class ByHeader(Replacing):
    def edits(self, text, hint):
        edits = super().edits(text, hint)
        return edits if hint.label in ("SSN", "Born", "Staff ID") or text == "1982-04-06" else []


def cleaned(xml):
    data = odf.flat(xml, "spreadsheet")
    answers = {"531228410": "[SSN_1]", "482133": "[ID_1]", "1982-04-05": "1982", "1982-04-06": "1982-04-13"}
    visitor, unchanging = ByHeader(answers), Replacing()
    output = visitor.run(FORMATS["ods"].walk, data)
    unchanging.run(FORMATS["ods"].walk, data)
    assert visitor.segments == unchanging.segments
    return tree.parsed([output])


def shown(root):
    return ["".join(each.itertext()) for each in tree.find_all(root, "table:table-cell")]


def result(value, source):
    return cell(value, f'table:formula="of:={source}"')


@pytest.mark.parametrize(
    ("source", "stored", "kept"),
    [
        ("RIGHT([$'Our staff'.A2];4)", "8410", ""),
        (f"MONTH([${BORN}])", 4, ""),
        (f"[${BORN}]*1", 30046, ""),
        ("LEFT([$'Our staff'.D2];2)", "30", "30"),
        ("COUNT([$'Our staff'.A2:.A9])", 1, "1"),
    ],
)
def test_a_result_that_is_cut_from_a_changed_cell_goes_and_so_does_its_copy(source, stored, kept):
    root = cleaned(table("First", [result(stored, "[.B1]"), result(stored, source)]) + STAFF)
    assert shown(root)[:2] == [kept, kept]
    copy = tree.find_all(root, "table:table-cell")[0]
    assert tree.get(copy, "table:formula") and (kept or len(copy.attrib) == 1)


def test_a_short_id_in_a_formula_follows_its_cell():
    root = cleaned(table("First", [formula("COUNTIF([$'Our staff'.C2];482133)")]) + STAFF)
    assert tree.get(tree.find_all(root, "table:table-cell")[0], "table:formula").endswith(';"[ID_1]")')


@pytest.mark.parametrize(
    "holder",
    [
        '<table:content-validation table:condition="of:cell-content-is-date() and cell-content()&gt;={}"/>',
        f'<style:map style:condition="cell-content()={{}}" style:base-cell-address="{BORN}"/>',
        """<table:database-range table:target-range-address="'Our staff'.A1:'Our staff'.D2">"""
        '<table:filter-condition table:field-number="1" table:value="{}"/></table:database-range>',
        '<chart:chart><table:table><table:table-row><table:table-cell office:value="{0}"><text:p>{0}</text:p>'
        f"<draw:g><svg:desc>{BORN}</svg:desc></draw:g></table:table-cell></table:table-row></table:table>"
        "</chart:chart>",
        '<number:date-style style:name="N9"/><style:style style:name="ch1" style:data-style-name="N9">'
        '<style:chart-properties chart:minimum="{}"/></style:style>'
        '<chart:chart><chart:axis chart:style-name="ch1"/></chart:chart>',
    ],
    ids=["validation", "format", "filter", "chart", "axis"],
)
def test_a_count_of_days_moves_with_the_dates(holder):
    root = cleaned(STAFF + holder.format(30046) + holder.format(30047).replace("ch1", "ch2"))
    serials = re.findall(r"\b(?:299|300)\d\d\b", tree.written(root).decode())
    assert serials[:2] == ["30046"] * 2  # The pay.
    assert set(serials[2:]) == {"29952", "30054"}


@pytest.mark.parametrize(
    ("grouping", "expected"),
    [("", ["1982-01-01", "[ID_1]", "7"]), ('<table:data-pilot-groups table:grouped-by="months"/>', [""] * 3)],
)
def test_a_pivot_table_follows_its_cells_or_is_emptied_if_it_groups_dates(grouping, expected):
    pivot = f'<table:data-pilot-table table:target-range-address="Sums.A1:Sums.C1">{grouping}'
    root = cleaned(f"{table('Sums', ['1982-04-05', 482133, 7])}{STAFF}{pivot}</table:data-pilot-table>")
    assert shown(root)[:3] == expected
