"""A small document with a planted value in each kind of hiding place."""

from html import escape

from scrubgate.parser.walk import Planted
from scrubgate.parser.zipped import ZipWriter

_OASIS = "urn:oasis:names:tc:opendocument:xmlns"
_NAMESPACES = (
    " ".join(f'xmlns:{name}="{_OASIS}:{name}:1.0"' for name in ("office", "text", "table", "style", "meta"))
    + f' xmlns:draw="{_OASIS}:drawing:1.0" xmlns:svg="{_OASIS}:svg-compatible:1.0" xmlns:of="{_OASIS}:of:1.2"'
    + ' xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xlink="http://www.w3.org/1999/xlink"'
)


def canary(kind: str, values: Planted) -> bytes:
    name, email, phone, ssn, iban = map(escape, values)
    link = f'<text:p><text:a xlink:type="simple" xlink:href="mailto:{email}">Write to us</text:a></text:p>'
    split = f"<text:p>SSN {ssn[:5]}<text:span>{ssn[5:]}</text:span></text:p>"
    frame = (
        f'<draw:frame svg:width="9cm" svg:height="3cm"><draw:text-box>{link}{split}</draw:text-box>'
        f"<svg:desc>Pay to {iban}</svg:desc></draw:frame>"
    )
    page = f'<draw:page draw:name="page1" draw:master-page-name="Standard">{frame}</draw:page>'
    sheet = (
        f'<table:table table:name="Sheet1"><table:table-column/><table:table-row><table:table-cell>{link}'
        f"</table:table-cell><table:table-cell><office:annotation>{split}</office:annotation></table:table-cell>"
        f'<table:table-cell table:formula="of:=LEN(&quot;{iban}&quot;)"/></table:table-row></table:table>'
    )
    body = "drawing" if kind == "graphics" else kind
    content = {"text": f"<text:p>{frame}</text:p>", "spreadsheet": sheet}.get(kind, page)
    parts = {
        "content": f"<office:body><office:{body}>{content}</office:{body}></office:body>",
        "styles": '<office:master-styles><style:master-page style:name="Standard"><style:footer>'
        f"<text:p>Phone: {phone}</text:p></style:footer></style:master-page></office:master-styles>",
        "meta": f"<office:meta><dc:creator>{name}</dc:creator></office:meta>",
    }
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    writer = ZipWriter()
    writer.add("mimetype", [media_type.encode()], stored=True)
    for part, xml in parts.items():
        root = f"office:document-{part}"
        writer.add(f"{part}.xml", [f"<{root} {_NAMESPACES}>{xml}</{root}>".encode()])
    listed = {"/": media_type, **{f"{part}.xml": "text/xml" for part in parts}}
    entries = "".join(
        f'<m:file-entry m:full-path="{path}" m:media-type="{listed[path]}"/>' for path in listed
    )
    manifest = f'<m:manifest xmlns:m="{_OASIS}:manifest:1.0">{entries}</m:manifest>'
    writer.add("META-INF/manifest.xml", [manifest.encode()])
    return b"".join(writer.finished())
