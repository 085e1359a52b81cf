"""PDFs through the real command."""

import email
import io
import re
import zipfile

import pikepdf
import pymupdf
import pytest

from tests.jobs.running import RULES, STAND_IN, User, message
from tests.parser.pdfs import Draft, everything, line, page_text, passes_qpdf, table

# The last three share a word with PDF's own syntax.
PEOPLE = ("Ilse Varnhagen", "Bo Okafor", "Roman Fields", "Greta Page", "Linus Parent")
LINES = (
    "Ask Ilse Varnhagen, or write to ilse.varnhagen@northfork.example today.",
    "Name: Bo Okafor, email: b@o.example, password: hunter2x, user: bokafor7, then stop.",
    "She lives at 12 Elm St, was born on 4/5/1982, and has SSN 531-22-8410 on file.",
    "The invoice of March 15, 2024 is to be paid, before the week is out, to DE89 3704 0044",
    "0532 0130 00 or else by card. With any question at all, please ring the office on (415)",
    "555-0134 and ask for Roman Fields, Greta Page or Linus Parent.",
)
VALUES = (
    "Varnhagen",
    "Okafor",
    "hunter2x",
    "531-22",
    "3704",
    "0532",
    "555-0134",
    "Greta",
    "March 15",
    "4/5/",
)


def letter():
    draft = Draft("".join(line(text, y=720 - 14 * number, size=10) for number, text in enumerate(LINES)))
    draft.pdf.docinfo["/Author"], draft.pdf.docinfo["/ModDate"] = "ivarnhagen", "D:20240315100000Z"
    draft.field("Last name", "Quillfeather")
    draft.field("Date of birth", "04/14/1995", (200, 500, 400, 520))
    name = "Ilse Varnhagen 2024-03-15.txt"
    draft.pdf.attachments[name] = pikepdf.AttachedFileSpec(draft.pdf, b"Bo Okafor", filename=name)
    return draft.saved()


def payroll():
    rows = [
        ("Payee name", "Amount", "Units"),
        ("Tamsin Oyelaran", "4111", "1111"),
        ("Dov Achterberg", "415", "555"),
    ]
    draft = Draft(
        table(rows) + "q 60 0 0 40 72 740 cm /I Do Q" + line("old offer", y=300) + "70 296 60 14 re f"
    )
    draft.page.Resources.XObject = {"/I": draft.image(b"\0\xff")}
    return draft.saved()


def zipped(name, data):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, data)
    return file.getvalue()


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("pdf"))
    files = {
        "people.csv": "full name,team\n" + "".join(f"{name},dock\n" for name in PEOPLE),
        "letter.pdf": letter(),
        "payroll.dat": payroll(),
        "locked.pdf": Draft().saved(encryption=pikepdf.Encryption(owner="a", user="b")),
        "mail.eml": message(
            "See this.", attachment=("a.zip", zipped("a.pdf", Draft(line(LINES[0])).saved()))
        ),
    }
    return user.scrub(user.write(files), *RULES, "--deal", user.pinned_deal())


def test_only_what_cannot_be_read_is_held(output):
    assert output.holds == {
        ("locked.pdf", "file"): "encrypted",
    }


def test_values_are_gone_and_the_rest_stays(output, tmp_path):
    data = output.files["letter.pdf"]
    assert [value for value in VALUES if value not in everything(letter())] == []
    assert [value for value in (*VALUES, "Quillfeather", "ivarnhagen") if value in everything(data)] == []
    assert "July 19, 2024 is to be paid, before the week is out" in page_text(data)
    document = pymupdf.open(stream=data)
    assert document.metadata["modDate"] == "D:20240719100000Z"
    assert [each.field_value for each in document[0].widgets()][1] == "1995"
    assert passes_qpdf(data, tmp_path)


def test_a_table_is_read_under_its_header(output):
    assert re.sub(STAND_IN, "X", page_text(output.files["payroll.dat"])) == (
        "Payee name Amount Units X 4111 1111 X 415 555"
    )


def test_a_name_in_a_pdf_in_a_zip_in_a_mail_has_the_same_stand_in_as_in_a_table(output):
    attachment = list(email.message_from_bytes(output.files["mail.eml"]).walk())[-1].get_payload(decode=True)
    text = page_text(zipfile.ZipFile(io.BytesIO(attachment)).read("a.pdf"))
    assert re.search(STAND_IN, text)[0] == re.search(STAND_IN, output.text("people.csv"))[0]
