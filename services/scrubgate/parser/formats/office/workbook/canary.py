"""A workbook with a value in each of five hiding places."""

from html import escape

from scrubgate.parser.formats.office.sample import RELATIONSHIPS, SamplePart, sample_package
from scrubgate.parser.walk import Planted

_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'


def workbook_canary(planted: Planted) -> bytes:
    name, email, phone, ssn, iban = map(escape, planted)
    headers = "".join(
        f'<c r="{column}1" t="inlineStr"><is><t>{header}</t></is></c>'
        for column, header in zip("ABCD", ("Full name", "Reach", "SSN", "Payment"), strict=True)
    )
    cells = (
        '<c r="A2" t="s"><v>0</v></c><c r="B2" t="s"><v>1</v></c>'
        f'<c r="C2" s="1"><v>{int("".join(filter(str.isdigit, ssn)))}</v></c>'
        f'<c r="D2" t="str"><f>IF(1,"IBAN {iban}")</f><v>IBAN {iban}</v></c>'
    )
    parts = {
        "xl/workbook.xml": SamplePart(
            "spreadsheetml.sheet.main",
            f'<workbook {_MAIN} xmlns:r="{RELATIONSHIPS}"><sheets>'
            '<sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>',
            (
                ("worksheet", "xl/worksheets/sheet1.xml"),
                ("sharedStrings", "xl/sharedStrings.xml"),
                ("styles", "xl/styles.xml"),
            ),
        ),
        "xl/worksheets/sheet1.xml": SamplePart(
            "spreadsheetml.worksheet",
            f'<worksheet {_MAIN}><sheetData><row r="1">{headers}</row><row r="2" hidden="1">{cells}</row>'
            "</sheetData><headerFooter>"
            f"<oddFooter>&amp;LPhone: {phone}&amp;R&amp;P</oddFooter></headerFooter></worksheet>",
        ),
        "xl/sharedStrings.xml": SamplePart(
            "spreadsheetml.sharedStrings",
            f"<sst {_MAIN}><si><t>{name}</t></si>"
            f"<si><r><t>{email[:4]}</t></r><r><rPr><b/></rPr><t>{email[4:]}</t></r></si></sst>",
        ),
        "xl/styles.xml": SamplePart(
            "spreadsheetml.styles",
            f'<styleSheet {_MAIN}><numFmts><numFmt numFmtId="164" formatCode="000\\-00\\-0000"/></numFmts>'
            '<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>',
        ),
    }
    return sample_package(parts)
