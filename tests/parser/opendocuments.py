"""OpenDocument files for the tests. The people in them are invented."""

import base64
import io
import zipfile

from scrubgate.notes import HELD_PICTURE

_OASIS = "urn:oasis:names:tc:opendocument:xmlns"
_PREFIXES = ["office", "text", "table", "style", "meta", "presentation", "form", "config", "script", "chart"]
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{uri}"'
    for prefix, uri in {
        **{name: f"{_OASIS}:{name}:1.0" for name in _PREFIXES},
        "draw": f"{_OASIS}:drawing:1.0",
        "svg": f"{_OASIS}:svg-compatible:1.0",
        "fo": f"{_OASIS}:xsl-fo-compatible:1.0",
        "number": f"{_OASIS}:datastyle:1.0",
        "of": f"{_OASIS}:of:1.2",
        "ooo": "http://openoffice.org/2004/office",
        "dc": "http://purl.org/dc/elements/1.1/",
        "xlink": "http://www.w3.org/1999/xlink",
        "other": "urn:example:other",
    }.items()
)
MEDIA_TYPE = "application/vnd.oasis.opendocument."
# A picture that is not the held one.
PICTURE = HELD_PICTURE + b"Marit Oyelaran"
BY = "<dc:creator>Ilse Varnhagen</dc:creator><dc:date>2024-03-15T10:00:00</dc:date>"


def part(name, xml):
    return f'<office:document-{name} {NAMESPACES} office:version="1.3">{xml}</office:document-{name}>'


def content(body, kind="text", before=""):
    return part("content", f"{before}<office:body><office:{kind}>{body}</office:{kind}></office:body>")


def package(body, kind="text", before="", files=None):
    members = {"mimetype": MEDIA_TYPE + kind, "content.xml": content(body, kind, before), **(files or {})}
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def flat(body, kind="text", before=""):
    name = "drawing" if kind == "graphics" else kind
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<office:document {NAMESPACES} office:version="1.3" '
        f'office:mimetype="{MEDIA_TYPE}{kind}">{before}'
        f"<office:body><office:{name}>{body}</office:{name}></office:body></office:document>"
    ).encode()


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def cell(value, attributes=""):
    if isinstance(value, int):
        attributes += f' office:value-type="float" office:value="{value}"'
    elif value[:2] in ("19", "20") and value[4:5] == "-":
        attributes += f' table:style-name="day" office:value-type="date" office:date-value="{value}"'
        value = f"{value[8:]}/{value[5:7]}/{value[2:4]}"
    return f"<table:table-cell {attributes}><text:p>{value}</text:p></table:table-cell>"


def formula(text):
    return f"<table:table-cell table:formula='of:={text.replace(chr(39), '&apos;')}'/>"


def table(name, *rows, attributes="", shapes=""):
    cells = ([each if str(each).startswith("<table:") else cell(each) for each in row] for row in rows)
    xml = "".join(
        f"<table:table-row>{''.join(row) or '<table:table-cell/>'}</table:table-row>" for row in cells
    )
    width = max(map(len, rows))
    columns = f'<table:table-column table:number-columns-repeated="{width}"/>'
    return f'<table:table table:name="{name}" {attributes}>{shapes}{columns}{xml}</table:table>'


def frame(inside, attributes="", top=1):
    size = f'svg:x="1cm" svg:y="{top}cm" svg:width="12cm" svg:height="5cm"'
    return f"<draw:frame {size} {attributes}>{inside}</draw:frame>"


CUSTOMERS = [
    ["Full name", "Email", "SSN", "Date of birth", "Joined", "Amount"],
    ["Ilse Varnhagen", "ilse@northfork.example", 531228410, "1982-04-05", "2024-03-04", 120],
    ["Corwin Blakeslee", "corwin@tidewater.example", 467913352, "1975-11-30", "2024-03-15", 80],
]
_META = f"""<office:meta>{BY}<dc:title>Terms for Corwin Blakeslee</dc:title>
<meta:user-defined meta:name="Account number">48213377</meta:user-defined></office:meta>"""
_STYLES = """<office:automatic-styles>
<number:date-style style:name="N1"><number:year number:style="long"/><number:text>-</number:text>
<number:month number:style="long"/><number:text>-</number:text><number:day number:style="long"/>
</number:date-style><style:style style:name="day" style:family="table-cell" style:data-style-name="N1"/>
<style:style style:name="bold" style:family="text"><style:text-properties fo:font-weight="bold"/>
</style:style><style:style style:name="gone" style:family="table">
<style:table-properties table:display="false"/></style:style>
<style:style style:name="skipped" style:family="drawing-page">
<style:drawing-page-properties presentation:visibility="hidden"/></style:style>
<style:page-layout style:name="a4"/></office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="a4"><style:footer>
<text:p>Call (415) 867-2231</text:p></style:footer></style:master-page></office:master-styles>"""
_PHOTO = (
    f"<draw:image><office:binary-data>{base64.b64encode(PICTURE).decode()}</office:binary-data></draw:image>"
)
_SENTENCE = (
    '<text:p>Agreed with Cor<text:span text:style-name="bold">win Blake</text:span>slee on 15 March 2024. '
    '<text:a xlink:type="simple" xlink:href="mailto:ilse@northfork.example">Write to us</text:a></text:p>'
)
_CHART = f"""<draw:object draw:notify-on-update-of-ranges="'Ilse Varnhagen'.A1:'Ilse Varnhagen'.F3">
<office:document office:mimetype="{MEDIA_TYPE}chart" office:version="1.3"><office:body><office:chart>
<chart:chart chart:class="chart:bar"><chart:title><text:p>Owed to Ilse Varnhagen</text:p></chart:title>
<chart:plot-area><chart:axis chart:dimension="x">
<chart:categories table:cell-range-address="'Ilse Varnhagen'.A2:'Ilse Varnhagen'.A3"/></chart:axis>
<chart:axis chart:dimension="y"/>
<chart:series chart:values-cell-range-address="'Ilse Varnhagen'.F2:'Ilse Varnhagen'.F3"/></chart:plot-area>
{table("local-table", ["", "Amount"], ["Ilse Varnhagen", 120], ["Corwin Blakeslee", 80])}
</chart:chart></office:chart></office:body></office:document></draw:object>"""

LETTER = flat(
    f"""<office:forms><form:form form:name="Form"><form:text form:name="Phone" form:id="c1" xml:id="c1"
form:current-value="4158672231"/></form:form></office:forms>
<text:tracked-changes><text:changed-region text:id="d1"><text:deletion><office:change-info>{BY}
</office:change-info><text:p>an erased offer</text:p></text:deletion></text:changed-region>
<text:changed-region text:id="i1"><text:insertion><office:change-info>{BY}</office:change-info>
</text:insertion></text:changed-region></text:tracked-changes>
<text:user-field-decls><text:user-field-decl office:value-type="string" office:string-value="Tamsin Okonkwo"
text:name="Last name"/></text:user-field-decls>
<text:h text:outline-level="1"><text:bookmark text:name="Corwin Blakeslee"/>Supply terms</text:h>{_SENTENCE}
<text:p>We make <text:change text:change-id="d1"/><text:change-start text:change-id="i1"/>a fair offer
<text:change-end text:change-id="i1"/><office:annotation>{BY}<text:p>Her SSN is 531-22-8410</text:p>
</office:annotation>to <text:user-field-get text:name="Last name">Tamsin Okonkwo</text:user-field-get> on
<text:date text:fixed="true" style:data-style-name="N1" text:date-value="2024-03-04">2024-03-04</text:date>.
<text:note text:note-class="footnote"><text:note-citation>1</text:note-citation><text:note-body>
<text:p>Ask corwin@tidewater.example</text:p></text:note-body></text:note>
See <text:bookmark-ref text:reference-format="page" text:ref-name="Corwin Blakeslee">1</text:bookmark-ref>.
<draw:control text:anchor-type="as-char" svg:width="6cm" svg:height="1cm" draw:control="c1"/></text:p>
{table("Table1", *CUSTOMERS)}
<text:p>{frame(_PHOTO + "<svg:title>Ilse Varnhagen</svg:title>", 'text:anchor-type="as-char"')}</text:p>""",
    before=_META + _STYLES,
)
WORKBOOK = flat(
    table(
        "Totals",
        ["Total", formula("SUM([$'Ilse Varnhagen'.F2:.F3])")],
        ["One", formula("SUMIF([$'Ilse Varnhagen'.A2:.A3];\"Corwin Blakeslee\";Owed_Varnhagen)")],
        ["Later", formula("COUNTIF([$'Ilse Varnhagen'.E2:.E3];\"&gt;\"&amp;DATE(2024;3;10))")],
        shapes=f"<table:shapes>{frame(_CHART, top=3)}</table:shapes>",
    )
    + table("Ilse Varnhagen", *CUSTOMERS)
    + table("Notes", ["Ring (415) 867-2231"], attributes='table:style-name="gone"')
    + """<table:named-expressions><table:named-range table:name="Owed_Varnhagen"
table:base-cell-address="$'Ilse Varnhagen'.$A$1" table:cell-range-address="$'Ilse Varnhagen'.$F$2:.$F$3"/>
</table:named-expressions><table:data-pilot-tables><table:data-pilot-table table:name="DataPilot1"
table:target-range-address="Notes.A5:Notes.B9">
<table:source-cell-range table:cell-range-address="'Ilse Varnhagen'.A1:'Ilse Varnhagen'.F3"/>
<table:data-pilot-field table:source-field-name="Full name" table:orientation="row"/>
<table:data-pilot-field table:source-field-name="Amount" table:orientation="data" table:function="sum"/>
</table:data-pilot-table></table:data-pilot-tables>""",
    "spreadsheet",
    _META + _STYLES,
)
_PAGES = f"""<draw:page draw:name="Corwin Blakeslee" draw:master-page-name="Standard">
{frame(f"<draw:text-box>{_SENTENCE}</draw:text-box>")}{frame(table("", *CUSTOMERS), top=6)}
{frame(_PHOTO, top=14)}
<presentation:notes>{frame("<draw:text-box><text:p>SSN 531-22-8410</text:p></draw:text-box>")}
</presentation:notes></draw:page>
<draw:page draw:name="page2" draw:style-name="skipped" draw:master-page-name="Standard"/>"""
SLIDES = flat(_PAGES, "presentation", _META + _STYLES)
DRAWING = flat(_PAGES, "graphics", _META + _STYLES)
