"""Scans, and the other pictures of a PDF, through the real command."""

import io
import re
import subprocess

import pymupdf
import pytest
from pikepdf import Name

from scrubgate.parser.formats.pdf.document import MAX_SCANNED_PAGES
from tests.jobs.running import RULES, STAND_IN, User
from tests.parser.pdfs import (
    Draft,
    embedded,
    encoded,
    everything,
    images_in,
    in_strips,
    line,
    outlined,
    page_text,
    passes_qpdf,
    seen,
    showing,
    writing,
)

LINES = (
    "Ask Ilse Varnhagen about the dock.",
    "Her SSN is 531-22-8410 on file.",
    "Signed March 15, 2024 in person.",
)
VALUES = ("Varnhagen", "531-22", "8410", "March 15")
NOTE = writing(*LINES, size=(640, 240))
WHOLE_PAGE = "q 612 0 0 792 0 0 cm /I Do Q "
PAGE = writing(*LINES, size=(850, 1100))


def mixed():
    def jpeg(draft):
        return draft.picture(NOTE, encoded(NOTE, "JPEG"), Filter=Name.DCTDecode)

    return showing("q 320 0 0 120 72 500 cm /I Do Q " + line("Typed by Ilse Varnhagen"), I=jpeg).saved()


def strips():
    content, pictures = in_strips(PAGE, 100)
    return showing(content, **pictures).saved()


FILES = {
    "scan.pdf": showing(WHOLE_PAGE + line("Varnhagen", state="3 Tr"), I=PAGE.convert("1", dither=0)).saved(),
    "strips.pdf": strips(),
    "mixed.pdf": mixed(),
    "outlines.pdf": Draft(
        outlined("".join(line(text, y=700 - 20 * row) for row, text in enumerate(LINES)))
    ).saved(),
    "unmapped.pdf": embedded("\n".join(LINES), has_map=False, prose="Plain words."),
}


def shown(data):
    """By the `tesseract` command."""
    picture = encoded(seen(data, 200).crop((0, 0, 1400, 900)), "PNG")
    command = ["env", "OMP_THREAD_LIMIT=1", "tesseract", "-", "-", "--psm", "11"]
    return subprocess.run(command, input=picture, capture_output=True, check=True).stdout.decode()


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("scans"))
    long = pymupdf.open()
    for _ in range(MAX_SCANNED_PAGES + 1):
        long.insert_pdf(pymupdf.open(stream=io.BytesIO(FILES["scan.pdf"])))
    files = FILES | {"people.csv": "full name,team\nIlse Varnhagen,dock\n", "long.pdf": long.tobytes()}
    return user.scrub(user.write(files), *RULES, "--deal", user.pinned_deal())


def test_only_a_scan_of_too_many_pages_is_held(output):
    assert output.holds == {("long.pdf", "file"): "limit_length"}


@pytest.mark.parametrize("name", FILES)
def test_values_are_gone_and_the_rest_can_be_read(output, name, tmp_path):
    before, data = shown(FILES[name]), output.files[name]
    after = shown(data)
    assert [value for value in VALUES if value not in before] == []
    assert [value for value in VALUES if value in after + page_text(data)] == []
    assert "Varnhagen" not in everything(data)
    assert [words for words in ("the dock", "signed", "person") if words not in after.lower()] == []
    assert passes_qpdf(data, tmp_path)


@pytest.mark.parametrize("name", sorted(FILES.keys() - {"mixed.pdf"}))
def test_the_text_layer_has_the_stand_ins_of_the_other_files(output, name):
    text = page_text(output.files[name])
    name = re.search(STAND_IN, output.text("people.csv"))[0]
    assert re.search(f"Ask .?{re.escape(name)} .?about the dock", text)
    assert "July 19, 2024" in text


def test_pictures_keep_their_encoding(output):
    [scan], [photograph] = images_in(output.files["scan.pdf"]), images_in(output.files["mixed.pdf"])
    assert (scan["BitsPerComponent"], photograph["Filter"]) == ("1", "/DCTDecode")
    assert len(output.files["mixed.pdf"]) < 1.2 * len(FILES["mixed.pdf"])
