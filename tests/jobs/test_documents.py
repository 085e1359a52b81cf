"""A document and a deck that LibreOffice wrote, through the real command and back into LibreOffice."""

import base64
import re
import subprocess

import pytest

from tests.jobs.running import RULES, STAND_IN
from tests.libreoffice import convert
from tests.parser.office_files import everything_in, half_red_picture

VALUES = (
    "Varnhagen",
    "Blakeslee",
    "Okafor",
    "northfork",
    "531-22-8410",
    "555-0142",
    "2024-03-15",
    "second thoughts",
)
NAMESPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in {
        "office": "office",
        "text": "text",
        "table": "table",
        "meta": "meta",
        "draw": "drawing",
        "svg": "svg-compatible",
        "presentation": "presentation",
    }.items()
)
BY = "<dc:creator>Corwin Blakeslee</dc:creator><dc:date>2024-03-15T10:00:00</dc:date>"
LINK = '<text:a xlink:href="mailto:ilse@northfork.example">Write to us</text:a>'
PICTURE = (
    '<draw:frame svg:width="5cm" svg:height="2cm" svg:y="9cm"><draw:image><office:binary-data>'
    f"{base64.b64encode(half_red_picture()).decode()}</office:binary-data></draw:image>"
    "<svg:desc>Ilse Varnhagen at her desk</svg:desc></draw:frame>"
)
CELL = "<table:table-cell><text:p>{}</text:p></table:table-cell>"
ROW = f"<table:table-row>{CELL}{CELL}</table:table-row>"
ROWS = ROW.format("Surname", "Pallets") + ROW.format("Okafor", "12")
TEXT = (
    '<office:text><text:tracked-changes><text:changed-region text:id="a"><text:deletion>'
    f"<office:change-info>{BY}</office:change-info><text:p>second thoughts</text:p></text:deletion>"
    "</text:changed-region></text:tracked-changes>"
    f'<text:p>The rates for Ilse Varnhagen<text:change text:change-id="a"/> are agreed. {LINK}'
    f"<office:annotation>{BY}<text:p>Call (212) 555-0142</text:p></office:annotation>"
    '<text:note text:note-class="footnote"><text:note-body><text:p>SSN 531-22-8410</text:p></text:note-body>'
    f"</text:note>{PICTURE}</text:p><table:table>"
    f'<table:table-column table:number-columns-repeated="2"/>{ROWS}'
    "</table:table></office:text>"
)
BOX = (
    '<draw:frame svg:width="24cm" svg:height="3cm" {}>'
    "<draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>"
)
RATES = BOX.format("", f"The rates for Ilse Varnhagen are agreed. {LINK}")
NOTES = BOX.format('presentation:class="notes"', "SSN 531-22-8410")
SLIDES = (
    f"<office:presentation><draw:page>{RATES}{PICTURE}"
    f"<presentation:notes>{NOTES}</presentation:notes></draw:page></office:presentation>"
)


def flat(kind, body):
    return (
        f'<?xml version="1.0"?><office:document {NAMESPACES} xmlns:dc="http://purl.org/dc/elements/1.1/" '
        f'xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'office:mimetype="application/vnd.oasis.opendocument.{kind}">'
        "<office:meta><meta:initial-creator>Ilse Varnhagen</meta:initial-creator></office:meta>"
        f"<office:body>{body}</office:body></office:document>"
    )


@pytest.fixture(scope="module")
def output(new_user):
    user = new_user()
    drafts = user.write(
        {"letter.fodt": flat("text", TEXT), "deck.fodp": flat("presentation", SLIDES)}, "drafts"
    )
    convert(user.home, "docx", "source", drafts / "letter.fodt")
    convert(user.home, "pptx", "source", drafts / "deck.fodp")
    user.write({"staff.csv": "name,role\nIlse Varnhagen,buyer\n"})
    return user.scrub("source", *RULES)


def test_no_value_survives(output):
    before = "".join(everything_in(path.read_bytes()) for path in (output.user.home / "source").glob("*x"))
    after = everything_in(output.files["letter.docx"]) + everything_in(output.files["deck.pptx"])
    assert [value for value in VALUES if value not in before] == []
    assert [value for value in VALUES if value in after] == []


def test_nothing_is_held(output):
    assert output.holds == {}
    assert "1 tracked deletion" in output.run.stdout


def test_libreoffice_shows_the_same_stand_in_as_the_table_beside_them(output):
    [name] = re.findall(STAND_IN, output.text("staff.csv"))
    convert(output.user.home, "pdf", "shown", output.clean / "letter.docx", output.clean / "deck.pptx")
    for shown in ("letter.pdf", "deck.pdf"):
        text = subprocess.check_output(["pdftotext", output.user.home / "shown" / shown, "-"], text=True)
        assert f"The rates for {name} are agreed." in " ".join(text.split())
