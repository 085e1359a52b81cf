"""Pictures for the tests, and the markup that shows them."""

import base64
import io
import struct

from PIL import Image, ImageDraw, ImageFont

from tests.parser.office_files import OPEN, TYPES, Linked, package

SHEET = f"{OPEN}/spreadsheetml/2006/main"
RICH = "http://schemas.microsoft.com/office/spreadsheetml/2017/richdata"


def saved(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def opened(data):
    return Image.open(io.BytesIO(data))


def lettered(*lines):
    image = Image.new("RGB", (640, 60 * len(lines) + 40), "white")
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((24, 28 + 60 * number), line, "black", ImageFont.load_default(34))
    return image


def data_url(data, media_type="image/png"):
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def wmf(*lines):
    """Four inches wide, and half an inch for each line."""

    def record(function, body=b""):
        body += b"\0" * (len(body) % 2)
        return struct.pack("<IH", 3 + len(body) // 2, function) + body

    height = 50 * len(lines)
    records = [
        record(0x020C, struct.pack("<2h", height, 400)),
        record(0x02FB, struct.pack("<5h8x", -20, 0, 0, 0, 400) + b"Arial\0"),
        record(0x012D, b"\0\0"),
    ]
    for number, line in enumerate(lines):
        text = line.encode() + b"\0" * (len(line) % 2)
        records.append(
            record(0x0521, struct.pack("<h", len(line)) + text + struct.pack("<2h", 12 + 50 * number, 10))
        )
    body = b"".join(records) + record(0)
    placeable = struct.pack("<IH4hHI", 0x9AC6CDD7, 0, 0, 0, 400, height, 100, 0)
    checksum = 0
    for (word,) in struct.iter_unpack("<H", placeable):
        checksum ^= word
    return placeable + struct.pack("<4HIHIH", checksum, 1, 9, 0x300, 9 + len(body) // 2, 1, 64, 0) + body


def drawing(number, crop="", flip="", svg=0):
    """A picture in a Word paragraph. `number` and `svg` count the relationships."""
    vector = (
        '<a:extLst><a:ext uri="{96DAC541-7B7A-43D3-8B79-37D633B846F1}"><asvg:svgBlip'
        f' xmlns:asvg="http://schemas.microsoft.com/office/drawing/2016/SVG/main" r:embed="rId{svg}"/>'
        "</a:ext></a:extLst>"
    )
    size = 'cx="3600000" cy="900000"'
    return (
        f'<w:p><w:r><w:drawing><wp:inline><wp:extent {size}/><wp:docPr id="{number}" name="Picture 1"/>'
        f'<a:graphic><a:graphicData uri="{OPEN}/drawingml/2006/picture"><pic:pic><pic:blipFill>'
        f'<a:blip r:embed="rId{number}">{vector * bool(svg)}</a:blip><a:srcRect {crop}/>'
        f"<a:stretch><a:fillRect/></a:stretch></pic:blipFill>"
        f"<pic:spPr><a:xfrm {flip}><a:ext {size}/></a:xfrm>"
        '<a:prstGeom prst="rect"/></pic:spPr></pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing>'
        "</w:r></w:p>"
    )


def images(*contents):
    return [Linked("image", f"word/media/{number}.bin", each) for number, each in enumerate(contents)]


def workbook_with_cell_pictures(unused, shown):
    """As Excel's "Place in Cell" writes them. Only the second is in a cell."""
    ids = f'xmlns:r="{OPEN}/officeDocument/2006/relationships"'
    blocks = "".join(f'<bk><extLst><ext><rvb xmlns="{RICH}" i="{n}"/></ext></extLst></bk>' for n in (0, 1))
    parts = {
        "worksheet": f'<worksheet xmlns="{SHEET}"><sheetData><row r="1">'
        '<c r="A1" t="e" vm="2"><v>#VALUE!</v></c></row></sheetData></worksheet>',
        "sheetMetadata": f'<metadata xmlns="{SHEET}"><futureMetadata name="XLRICHVALUE">{blocks}'
        '</futureMetadata><valueMetadata><bk><rc t="1" v="0"/></bk><bk><rc t="1" v="1"/></bk>'
        "</valueMetadata></metadata>",
        "rdRichValue": f'<rvData xmlns="{RICH}"><rv s="0"><v>0</v><v>5</v></rv>'
        '<rv s="0"><v>1</v><v>5</v><v>Okafor</v></rv></rvData>',
        "rdRichValueStructure": f'<rvStructures xmlns="{RICH}"><s t="_localImage">'
        '<k n="_rvRel:LocalImageIdentifier"/><k n="CalcOrigin"/><k n="Text"/></s></rvStructures>',
    }
    listing = f'<richValueRels xmlns="{RICH}" {ids}><rel r:id="rId1"/><rel r:id="rId2"/></richValueRels>'
    links = (
        *(Linked(kind, f"xl/{kind}.xml", content.encode()) for kind, content in parts.items()),
        Linked(
            "richValueRel", "xl/richData/richValueRel.xml", listing.encode(), tuple(images(unused, shown))
        ),
    )
    sheets = '<sheets><sheet name="A" sheetId="1" r:id="rId1"/></sheets>'
    book = f'<workbook xmlns="{SHEET}" {ids}>{sheets}</workbook>'
    main_type = f"{TYPES}.spreadsheetml.sheet.main+xml"
    return package(Linked("officeDocument", "xl/workbook.xml", book.encode(), links, main_type))
