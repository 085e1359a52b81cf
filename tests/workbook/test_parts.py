import io
import re
from datetime import date

import pytest

from scrubgate.parser.formats.office.document.walk import walk_document
from scrubgate.parser.formats.office.sample import SamplePart, sample_package
from scrubgate.parser.formats.office.workbook.book import walk_workbook
from scrubgate.parser.walk import VOCABULARY
from scrubgate.v1.common_pb2 import FAILURE_MACRO
from scrubgate.v1.parser_pb2 import CONCEALED_HIDDEN_SHEET
from tests.parser.visiting import Replacing
from tests.recheck.checking import readings
from tests.workbook.building import (
    MAIN,
    NAME,
    RELATIONSHIPS,
    STAND_IN,
    built,
    cleaned,
    everything,
    members,
    of_rows,
    opened,
    patched,
    payroll,
    values,
    with_part,
    with_pivot,
)
from tests.workbook.test_formulas import KnowsColumns

BARE = STAND_IN.strip("[]")
BOOK, SHEET = "xl/workbook.xml", "xl/worksheets/sheet1.xml"
CACHE = "xl/pivotCache/pivotCacheDefinition1.xml"
MICROSOFT = "http://schemas.microsoft.com/office"
PIVOTED = [
    ("Last name", "Amount", None, "Row Labels", "Sum of Amount"),
    (NAME, 1, None, "Brown", 2),
    ("Brown", 2),
]


def test_a_name_goes_from_every_part():
    data = payroll()
    clean, visitor = cleaned(data, {NAME: STAND_IN, "Oriel_Vance": STAND_IN, "oriel.vance": "user_1"})
    assert sum("Oriel" in text for text in members(data).values()) >= 9
    assert not re.search("(?i)oriel|vance\\b(?<!advance)", everything(clean))
    assert visitor.concealments == [CONCEALED_HIDDEN_SHEET]
    staff = opened(clean)["Staff"]
    assert [column.name for column in staff.tables["People"].tableColumns] == [
        cell.value for cell in staff[1]
    ]
    assert cleaned(data)[0] == cleaned(data)[0]


def test_sheet_names_stay_legal_and_distinct():
    names = [NAME, "O. Vance", f"Hours of {NAME} this year", "Data"]
    clean, _ = cleaned(
        built(lambda book: list(map(book.add_worksheet, names))),
        {NAME: STAND_IN, "O. Vance": STAND_IN, "Data": "'a/b?"},
    )
    assert opened(clean).sheetnames == [BARE, f"{BARE} (2)", "Hours of NAME_012345 this year", "a_b_"]


def test_columns_of_a_table_stay_distinct():
    columns = [{"header": NAME}, {"header": "O. Vance"}]
    data = built(lambda book: book.add_worksheet().add_table("A1:B2", {"columns": columns}))
    sheet = opened(cleaned(data, {NAME: STAND_IN, "O. Vance": STAND_IN})[0]).active
    assert [column.name for column in sheet.tables["Table1"].tableColumns] == [STAND_IN, f"{STAND_IN} (2)"]
    assert [cell.value for cell in sheet[1]] == [STAND_IN, f"{STAND_IN} (2)"]


def test_filters_and_lists_go_on_matching_their_cells():
    def fill(book):
        sheet = book.add_worksheet()
        for row, cells in enumerate([("Last name", "Day", "Amount"), ("Brown", date(2024, 3, 15), 4)]):
            sheet.write_row(row, 0, cells)
        sheet.autofilter("A1:C2")
        sheet.filter_column_list("A", ["Brown"])
        sheet.filter_column("B", "x > 45360")
        sheet.filter_column("C", "x > 3")
        sheet.data_validation("A2", {"validate": "list", "source": ["Brown", "Other"]})
        sheet.data_validation("A3", {"validate": "list", "source": [NAME] * 12})
        sheet.data_validation("B2", {"validate": "date", "criteria": ">", "value": date(2024, 3, 15)})

    answers = {"Brown": "[NAME_b]", NAME: STAND_IN, "2024-03-15": "2024-03-22"}
    cleaned(built(fill), answers)
    sheet = opened(KnowsColumns(answers).run(walk_workbook, built(fill))).active
    names, amounts = sheet.auto_filter.filterColumn
    assert (names.filters.filter, amounts.colId) == (["[NAME_b]"], 2)
    assert [each.formula1 for each in sheet.data_validations.dataValidation] == ['"[NAME_b],Other"', "45373"]


def test_margins_and_number_formats_keep_their_codes():
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write(
            0, 0, 4, book.add_format({"num_format": f'0.0" for {NAME}";\\O\\r\\i\\e\\l\\ \\V\\a\\n\\c\\e'})
        )
        sheet.set_footer('&L&"Arial,Bold"&9R&&D: Oriel &IVance&I&RPage &P')
        sheet.set_header(f"&C{f'{NAME} ' * 20}")

    clean, _ = cleaned(built(fill))
    assert opened(clean).active["A1"].number_format == f'0.0" for {STAND_IN}";"{STAND_IN}"'
    margins = members(clean)[SHEET].replace("&amp;", "&")
    assert f'>&L&"Arial,Bold"&9R&&D: {STAND_IN}&I&I&RPage &P<' in margins
    assert f">&C{f'{STAND_IN} ' * 10}<" in margins


def test_threads_lose_their_accounts_and_mentions():
    namespace = f'xmlns="{MICROSOFT}/spreadsheetml/2018/threadedcomments"'
    person = f'<person displayName="{NAME}" id="{{1}}" userId="S::ovance@northfork.example::17"/>'
    thread = (
        f'<threadedComment ref="A1" dT="2024-03-15T10:00:00.12" personId="{{1}}">'
        f"<text>@{NAME} see this</text>"
        '<mentions><mention startIndex="0" length="12"/></mentions></threadedComment>'
    )
    kinds = f"{MICROSOFT}/2017/10/relationships"
    data = with_part(
        of_rows([(1,)]),
        BOOK,
        f"{kinds}/person",
        "xl/persons/person.xml",
        f"<personList {namespace}>{person}</personList>",
    )
    data = with_part(
        data,
        SHEET,
        f"{kinds}/threadedComment",
        "xl/threadedComments/threadedComment1.xml",
        f"<ThreadedComments {namespace}>{thread}</ThreadedComments>",
    )
    text = everything(cleaned(data, {NAME: STAND_IN, "2024-03-15": "2024-07-19"})[0])
    assert f'displayName="{STAND_IN}"' in text
    assert f'dT="2024-07-19T10:00:00.12" personId="{{1}}"><text>@{STAND_IN} see this</text></thr' in text
    assert "ovance" not in text


def test_a_pivot_table_follows_its_cells_and_loses_its_copy_of_them():
    data = with_pivot(of_rows(PIVOTED))
    answers = {NAME: STAND_IN, "Brown": "[NAME_b]", "Gone Away": STAND_IN}
    cleaned(data, answers)
    clean = KnowsColumns(answers).run(walk_workbook, data)
    assert values(clean)[1][3] == "[NAME_b]"
    [pivot] = opened(clean).active._pivots
    assert pivot.cache.refreshOnLoad
    assert [item.v for item in pivot.cache.cacheFields[0].sharedItems._fields] == [
        STAND_IN,
        "[NAME_b]",
        f"{STAND_IN} (3)",
    ]
    assert not re.search("Oriel|Deleted Row|531228410|45366", everything(clean))


def test_the_words_that_excel_writes_in_a_pivot_table_are_not_for_the_models():
    rows = [*PIVOTED, (), (None, None, None, "Gesamtergebnis", 3)]
    _, visitor = cleaned(with_pivot(of_rows(rows)))
    words = {text for text, hint, _ in visitor.segments if hint == VOCABULARY}
    assert {"Row Labels", "Gesamtergebnis"} <= words
    assert not {"Brown", "Last name"} & words


def test_a_slicer_follows_the_names_that_it_joins():
    namespace, kinds = f'xmlns="{MICROSOFT}/spreadsheetml/2009/9/main"', f"{MICROSOFT}/2007/relationships"
    cache = (
        f'<slicerCacheDefinition {namespace} name="Slicer_Oriel_Vance" sourceName="Last name"><pivotTables>'
        f'<pivotTable tabId="1" name="{NAME} totals"/></pivotTables></slicerCacheDefinition>'
    )
    slicers = (
        f'<slicers {namespace}><slicer name="{NAME}" cache="Slicer_Oriel_Vance" caption="{NAME}"/></slicers>'
    )
    data = with_part(
        with_pivot(of_rows(PIVOTED)),
        BOOK,
        f"{kinds}/slicerCache",
        "xl/slicerCaches/slicerCache1.xml",
        cache,
        "rId91",
    )
    data = with_part(data, SHEET, f"{kinds}/slicer", "xl/slicers/slicer1.xml", slicers, "rId91")
    text = everything(cleaned(data, {NAME: STAND_IN, "Oriel_Vance": STAND_IN})[0])
    assert (text.count(f'"Slicer_{BARE}"'), text.count(f'name="{STAND_IN} totals"')) == (2, 2)
    assert "Oriel" not in text


def test_a_pivot_table_over_outside_data_is_left_as_its_cells():
    data = patched(
        with_pivot(of_rows(PIVOTED), source=""), [(CACHE, '"worksheet"', '"external" connectionId="1"')]
    )
    clean, _ = cleaned(data)
    assert "pivot" not in everything(clean).lower().replace("defaultpivotstyle", "").replace(
        "pivotstylelight", ""
    )
    assert values(clean)[1][3:] == ("Brown", 2)


@pytest.mark.parametrize(
    ("owner", "kind"),
    [(BOOK, kind) for kind in ("connections", "externalLink", "revisionHeaders", "usernames", "xmlMaps")]
    + [(SHEET, kind) for kind in ("queryTable", "printerSettings", "customProperty")],
)
def test_a_part_that_is_not_needed_is_dropped(owner, kind):
    data = with_part(of_rows([(1,)]), owner, kind, "xl/other.xml", f'<other xmlns="{MAIN}" login="ovance"/>')
    assert members(cleaned(data)[0]).keys() == members(of_rows([(1,)])).keys()


def test_views_passwords_and_scenarios_are_dropped():
    in_book = (
        '<fileSharing userName="ovance"/><workbookProtection workbookPassword="C0DE" lockStructure="1"/>'
        '<customWorkbookViews><customWorkbookView name="ovance"/></customWorkbookViews><bookViews>'
    )
    in_sheet = (
        '<sheetProtection password="C0DE" sheet="1"/>'
        '<scenarios><scenario user="ovance"/></scenarios><pageMargins'
    )
    clean, _ = cleaned(
        patched(of_rows([(1,)]), [(BOOK, "<bookViews>", in_book), (SHEET, "<pageMargins", in_sheet)])
    )
    assert not re.search("ovance|C0DE", everything(clean))
    assert opened(clean).active.protection.sheet


def test_macros_go_and_what_they_calculated_stays():
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write_formula("A1", "=OrielsRate(2)", None, 7)
        sheet.write_formula("B1", "=SUM(A1)", None, 7)
        sheet.insert_button("A3", {"macro": "OrielsButton", "caption": f"Mail {NAME}"})
        book.add_vba_project(io.BytesIO(b"Sub OrielsButton"), True)

    clean, visitor = cleaned(built(fill))
    assert visitor.refused == [FAILURE_MACRO]
    assert list(opened(clean).active.values) == [(7, "=SUM(A1)")]
    assert f"Mail {STAND_IN}" in everything(clean)
    assert "Oriel" not in everything(clean)
    assert readings(clean)


def test_a_macro_sheet_goes_and_the_others_keep_their_names():
    def fill(book):
        book.add_worksheet("Macro1").write("A1", "ovance")
        book.add_worksheet("Data").print_area("A1:B2")

    link = (
        "xl/_rels/workbook.xml.rels",
        "http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet",
        f"{MICROSOFT}/2006/relationships/xlMacrosheet",
    )
    clean, visitor = cleaned(patched(built(fill), [link]))
    assert visitor.refused == [FAILURE_MACRO]
    assert [(sheet.title, sheet.print_area) for sheet in opened(clean)] == [("Data", "'Data'!$A$1:$B$2")]
    assert "ovance" not in everything(clean)


def test_a_chart_follows_its_cells():
    def fill(book):
        sheet = book.add_worksheet(NAME)
        for row, cells in enumerate([("Last name", "Day", "Amount"), ("Brown", date(2024, 3, 15), 4)]):
            sheet.write_row(row, 0, cells)
        for column in (0, 1):
            chart = book.add_chart({"type": "line"})
            chart.add_series({"categories": [NAME, 1, column, 1, column], "values": [NAME, 1, 2, 1, 2]})
            if column:
                chart.set_x_axis({"date_axis": True, "min": date(2024, 3, 15)})
            sheet.insert_chart("E1", chart)

    answers = {NAME: STAND_IN, "Brown": "[NAME_b]", "2024-03-15": "2024-03-22"}
    cleaned(built(fill), answers)
    parts = members(KnowsColumns(answers).run(walk_workbook, built(fill)))
    assert re.findall("<c:[fv]>([^<]*)", parts["xl/charts/chart1.xml"]) == [
        f"'{BARE}'!$A$2",
        "[NAME_b]",
        f"'{BARE}'!$C$2",
        "4",
    ]
    assert re.findall(r"453\d\d", parts["xl/charts/chart2.xml"]) == ["45373", "45373"]


def test_a_chart_in_a_document_is_cleaned_without_its_workbook():
    chart = members(payroll())["xl/charts/chart1.xml"].replace("Staff!", f"'[Pay.xlsx]{NAME}'!")
    chart = chart.replace("Corwin Blakeslee", NAME)
    body = (
        '<document xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><body><p><r><drawing>'
        f'<chart xmlns:r="{RELATIONSHIPS}" r:id="rId1"/></drawing></r></p></body></document>'
    )
    name = "word/charts/chart1.xml"
    main = SamplePart("wordprocessingml.document.main", body, (("chart", name),))
    data = sample_package({"word/document.xml": main, name: SamplePart("drawingml.chart", chart)})
    clean = Replacing({NAME: STAND_IN}).run(walk_document, data)
    assert f"<c:f>'{BARE}'!$A$2:$A$4</c:f>" in members(clean)[name]
    assert "Oriel" not in everything(clean)
    assert {STAND_IN, "Ilse Varnhagen", "72250.5"} <= {reading.text for reading in readings(clean)}


def test_a_pivot_table_by_month_is_empty_until_it_refreshes():
    months = '<fieldGroup base="0"><rangePr groupBy="months" startDate="2021-03-15T00:00:00"/></fieldGroup>'
    edits = [
        (CACHE, "</sharedItems></cacheField>", f"</sharedItems>{months}</cacheField>"),
        (
            "xl/pivotTables/pivotTable1.xml",
            "</rowFields>",
            '</rowFields><rowItems><i><x v="2"/></i></rowItems>',
        ),
    ]
    clean, _ = cleaned(patched(with_pivot(of_rows(PIVOTED)), edits))
    assert {value for row in values(clean) for value in row[3:]} == {None}
    assert values(clean)[0][:2] == PIVOTED[0][:2]
    assert "rowItems" not in everything(clean) and opened(clean).active._pivots[0].cache.refreshOnLoad


def test_a_chart_keeps_no_date_as_a_plain_number():
    def fill(book):
        sheet, chart = book.add_worksheet(), book.add_chart({"type": "column"})
        sheet.write_column("A1", ("Date of birth", date(1982, 4, 5), date(1975, 11, 23)))
        sheet.write_column("B1", ("Pay", 1, 2))
        chart.add_series({"categories": "=Sheet1!$A$2:$A$3", "values": "=Sheet1!$B$2:$B$3"})
        sheet.insert_chart("D1", chart)

    chart = members(cleaned(built(fill), {"1982-04-05": "1982"})[0])["xl/charts/chart1.xml"]
    assert "30046" not in chart and ">29952<" in chart
