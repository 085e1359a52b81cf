"""Workbooks of invented people, and ways to look into one."""

import io
import re
import zipfile
from datetime import date, datetime

import openpyxl
import xlsxwriter

from scrubgate.parser.formats.office.workbook.book import walk_workbook
from tests.libreoffice import convert
from tests.parser.visiting import Replacing

NAME, STAND_IN = "Oriel Vance", "[NAME_0123456789abcdef]"
MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
STAFF = [
    ("Full name", "Email", "SSN", "Date of birth", "Hired", "Salary"),
    (NAME, "oriel.vance@northfork.example", 531228410, date(1982, 4, 5), date(2021, 3, 15), 61_500),
    ("Ilse Varnhagen", "ilse@northfork.example", 402719356, date(1975, 11, 23), date(2019, 7, 1), 72_250.5),
    ("Corwin Blakeslee", "corwin@tidewater.example", 217648093, date(1990, 2, 17), date(2023, 1, 9), 48_000),
]


def built(fill, **options):
    file = io.BytesIO()
    with xlsxwriter.Workbook(
        file, {"in_memory": True, "default_date_format": "yyyy-mm-dd", **options}
    ) as book:
        fill(book)
    return file.getvalue()


def of_rows(rows, **options):
    def fill(book):
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)

    return built(fill, **options)


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name).decode(errors="replace") for name in archive.namelist()}


def everything(data):
    return "\n".join(f"{name}\n{text}" for name, text in members(data).items())


def patched(data, replacements=(), added=None):
    """`replacements` are a member's name, old text and new text."""
    parts = {**members(data), **(added or {})}
    for name, old, new in replacements:
        assert old in parts[name]
        parts[name] = parts[name].replace(old, new, 1)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return file.getvalue()


def with_part(data, owner, kind, name, markup, identifier="rId90"):
    """`kind` is a relationship's type, whole or its last word."""
    folder, _, file = owner.rpartition("/")
    listing = f"{folder}/_rels/{file}.rels"
    empty = (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"></Relationships>'
    )
    word, full_type = kind.rpartition("/")[2], kind if "/" in kind else f"{RELATIONSHIPS}/{kind}"
    link = f'<Relationship Id="{identifier}" Type="{full_type}" Target="/{name}"/>'
    content_type = f"application/vnd.openxmlformats-officedocument.spreadsheetml.{word}+xml"
    edits = [(listing, "</Relationships>", f"{link}</Relationships>")]
    if name not in members(data):
        override = f'<Override PartName="/{name}" ContentType="{content_type}"/>'
        edits.append(("[Content_Types].xml", "</Types>", f"{override}</Types>"))
    return patched(data, edits, {listing: empty, name: markup} | members(data))


def cleaned(data, replacements=None, **options):
    """Also holds the walk to its contract: what it hands over does not depend on the answers."""
    visitor, unchanging = Replacing(replacements or {NAME: STAND_IN}, **options), Replacing()
    unchanging.writes = False
    clean = visitor.run(walk_workbook, data, "book.xlsx")
    unchanging.run(walk_workbook, data, "book.xlsx")
    assert visitor.segments == unchanging.segments
    return clean, visitor


def opened(data, **options):
    return openpyxl.load_workbook(io.BytesIO(data), **options)


def values(data, sheet=0):
    return list(opened(data, data_only=True).worksheets[sheet].values)


def recalculated(files, folder):
    """By LibreOffice, which is given no stored result to fall back on."""
    for name, data in files.items():
        book = {
            part: re.sub(r"(</f>|<f [^>]*/>)<v>[^<]*</v>", r"\1", text)
            for part, text in members(data).items()
            if "/worksheets/sheet" in part
        }
        with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(folder / name, "w") as target:
            for part in source.namelist():
                target.writestr(part, book.get(part) or source.read(part))
    convert(folder, "xlsx", "again", *files)
    return {name: (folder / "again" / name).read_bytes() for name in files}


def _payroll(book):
    book.set_properties({"author": NAME, "manager": "Ilse Varnhagen", "created": datetime(2024, 3, 15)})
    staff, own, old = (book.add_worksheet(name) for name in ("Staff", f"{NAME}'s pay", "Leavers"))
    bold, ssn = book.add_format({"bold": True}), book.add_format({"num_format": "000\\-00\\-0000"})
    staff.set_column(0, 6, 24)
    columns = [{"header": name} for name in STAFF[0]]
    columns[0]["total_string"], columns[5]["total_function"] = "Total", "sum"
    columns.append({"header": f"Share for {NAME}", "formula": "=People[[#This Row],[Salary]]/10"})
    staff.add_table("A1:G5", {"name": "People", "columns": columns, "data": STAFF[1:], "total_row": True})
    for row, person in enumerate(STAFF[1:], 1):
        staff.write_number(row, 2, person[2], ssn)
    staff.write_rich_string("A2", "Ori", bold, "el Van", "ce")
    staff.write_comment("B3", "Ilse Varnhagen rang from (415) 555-0142.", {"author": "Corwin Blakeslee"})
    staff.set_header("&L&BPrepared by Oriel&B Vance&R&P of &N")
    staff.conditional_format(
        "A2:A4", {"type": "text", "criteria": "containing", "value": NAME, "format": bold}
    )
    staff.conditional_format(
        "E2:E4", {"type": "date", "criteria": ">", "value": date(2021, 1, 4), "format": bold}
    )
    staff.set_landscape()
    staff.fit_to_pages(1, 1)
    own.set_column(0, 1, 30)
    own.write_column("A1", ["Pay", "Share", "Joined lately", "Days between", "Last four", "Named", "Pick"])
    own.write_formula("B1", f'=VLOOKUP("{NAME}",Staff!A2:F4,6,FALSE)', None, 61_500)
    own.write_formula("B2", f"=SUM(People[Share for {NAME}])", None, 18_175.05)
    own.write_formula("B3", '=COUNTIF(Staff!E2:E4,">="&DATE(2021,3,15))', None, 2)
    own.write_formula("B4", "=Staff!E4-Staff!E2", None, 665)
    own.write_formula("B5", "=RIGHT(Staff!C2,4)", None, "8410")
    own.write_formula("B6", "=Oriel_Vance_pay*2", None, 123_000)
    own.data_validation(
        "B7", {"validate": "list", "source": [NAME, "Ilse Varnhagen"], "input_message": f"Ask {NAME}"}
    )
    own.write_url("A9", "mailto:corwin@tidewater.example", string="Write to us")
    own.insert_textbox("D1", f"Checked by {NAME}", {"height": 40})
    book.define_name("Oriel_Vance_pay", "='Oriel Vance''s pay'!$B$1")
    chart = book.add_chart({"type": "column"})
    chart.add_series({"name": "=Staff!$F$1", "categories": "=Staff!$A$2:$A$4", "values": "=Staff!$F$2:$F$4"})
    chart.set_title({"name": f"Pay in the team of {NAME}"})
    own.insert_chart("A11", chart)
    own.fit_to_pages(1, 1)
    old.write_row("A1", ["Phone:", 4155550177, "Pay"])
    old.write_formula("D1", "='Oriel Vance''s pay'!B1+1", None, 61_501)
    old.write_url("A2", "internal:'Oriel Vance''s pay'!A1", string="Back")
    old.hide()


def payroll():
    return built(_payroll)


def with_pivot(
    data, source='<worksheetSource ref="A1:B4" sheet="Sheet1"/>', items=(NAME, "Brown", "Gone Away")
):
    """A pivot table at D1 over a name and an amount."""
    shared = "".join(f'<s v="{item}"/>' for item in items)
    cache = (
        f'<pivotCacheDefinition xmlns="{MAIN}" xmlns:r="{RELATIONSHIPS}" r:id="rId90" refreshedBy="{NAME}"'
        f' refreshedDate="45366.5"><cacheSource type="worksheet">{source}</cacheSource>'
        f'<cacheFields count="2"><cacheField name="Last name">'
        f'<sharedItems count="3">{shared}</sharedItems></cacheField>'
        '<cacheField name="Amount"><sharedItems containsNumber="1" minValue="531228410"/></cacheField>'
        "</cacheFields></pivotCacheDefinition>"
    )
    table = (
        f'<pivotTableDefinition xmlns="{MAIN}" name="{NAME} totals" cacheId="1" dataCaption="Values">'
        '<location ref="D1:E5" firstHeaderRow="1" firstDataRow="1" firstDataCol="1"/><pivotFields count="2">'
        '<pivotField axis="axisRow"><items><item x="0"/><item x="1"/><item x="2"/></items></pivotField>'
        '<pivotField dataField="1"/></pivotFields><rowFields count="1"><field x="0"/></rowFields>'
        '<dataFields count="1"><dataField name="Sum of Amount" fld="1"/></dataFields></pivotTableDefinition>'
    )
    records = f'<pivotCacheRecords xmlns="{MAIN}"><r><s v="Deleted Row"/><n v="1"/></r></pivotCacheRecords>'
    cache_name, table_name = "xl/pivotCache/pivotCacheDefinition1.xml", "xl/pivotTables/pivotTable1.xml"
    data = with_part(data, "xl/workbook.xml", "pivotCacheDefinition", cache_name, cache)
    data = with_part(data, cache_name, "pivotCacheRecords", "xl/pivotCache/pivotCacheRecords1.xml", records)
    data = with_part(data, "xl/worksheets/sheet1.xml", "pivotTable", table_name, table)
    data = with_part(data, table_name, "pivotCacheDefinition", cache_name, cache)
    caches = '<pivotCaches><pivotCache cacheId="1" r:id="rId90"/></pivotCaches></workbook>'
    return patched(data, [("xl/workbook.xml", "</workbook>", caches)])
