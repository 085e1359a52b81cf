"""The same content gives the same stand-ins however it was saved. Each file is cleaned by itself."""

import base64
import csv
import io
import json
import re
import unicodedata

import openpyxl
import pytest

from scrubgate.parser.mending import mend
from scrubgate.wire import CHUNK_BYTES, FileFailure
from tests.parser import opendocuments
from tests.parser.alone import cleaned
from tests.parser.running import apply, extract, scrub
from tests.recheck.checking import findings, readings

HEADER = ["Full Name", "Email", "Phone", "Date of Birth", "Zip", "Username"]
ROWS = [
    ["Zoë Müllerby", "zoe.m@northfork.example", "6085550142", "1980-02-21", "53703", "zmullerby"],
    ["René Varnhagen", "rene.v@northfork.example", "6085550119", "1991-07-14", "53715", "rvarn"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def table(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def with_cells(spelling):
    return table([HEADER, *([spelling(cell) for cell in row] for row in ROWS)])


SAMPLES = {
    "a.csv": table(),
    "a.json": json.dumps(RECORDS, indent=1, ensure_ascii=False),
    "a.jsonl": "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in RECORDS),
    "a.xml": "<people>\n<person><surname>Müllerby</surname><dob>1980-02-21</dob></person>\n</people>\n",
    "a.txt": "Dr. René Varnhagen signs on 2024-03-21.\nWrite to zoe.m@northfork.example.\n",
    "a.log": "2024-03-21 09:30:01 INFO user=zmullerby\n2024-03-21 09:30:05 WARN zoe.m@northfork.example\n",
    "a.vcf": "BEGIN:VCARD\nVERSION:3.0\nN:Müllerby;Zoë;;;\nBDAY:1980-02-21\nEND:VCARD\n",
}
TABLES = {
    "semicolons": table(delimiter=";", quoting=csv.QUOTE_ALL),
    "tabs": table(delimiter="\t"),
    "carets": table(delimiter="^"),
    "colons": table(delimiter=":"),
    "declared": "sep=;\n" + table(delimiter=";"),
    "long title": "".join(f"Filter {number},all\n" for number in range(30)) + "\n" + table(),
    "empty rows": "\n,,,,,\n \n" + table(),
    "title in lines": "Staff list\n" * 30 + table(),
    "title with a comma": '"Staff, by name"\n' + table(),
    "spelling": table([["FULLNAME", "E-MAIL", "Tel.", "D.O.B.", "ZIP CODE ", "userName"], *ROWS]),
    "ragged": table([[*HEADER, "Notes"], ROWS[0], [*ROWS[1], "late", "twice"]]),
    "rows in quotes": table([[line] for line in table().splitlines()]),
    "one row in quotes": table([HEADER, [",".join(ROWS[0])], ROWS[1]]),
    "decomposed": unicodedata.normalize("NFD", table()),
    "padded": with_cells(lambda cell: f" {cell}  "),
    "as formulas": with_cells(lambda cell: f'="{cell}"'),
    "apostrophes": with_cells(lambda cell: f"'{cell}"),
    "single quotes": with_cells(lambda cell: f"'{cell}'"),
    "floats": with_cells(lambda cell: cell + ".0" * cell.isdigit()),
    "other dates": table().replace("1980-02-21", "21.02.1980").replace("1991-07-14", "14 Jul 1991"),
}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    ("mark", "codec", "ending"),
    [
        ("\ufeff", "utf_8", "\r\n"),
        ("\ufeff", "utf_16_le", "\r\n"),
        ("", "utf_16_le", "\r\n"),
        ("", "utf_16_be", "\n"),
        ("", "cp1252", "\r\n"),
        ("", "utf_8", "\r"),
    ],
)
def test_the_output_is_the_same_text_saved_in_the_same_way(name, mark, codec, ending):
    ending = "\r\n" if (name, ending) == ("a.vcf", "\r") else ending  # A card's lines are written afresh.

    def saved(text):
        return (mark + text.replace("\n", ending)).encode(codec)

    expected = cleaned(SAMPLES[name], name)[0].decode()
    assert not re.search("llerby|Varnhagen|northfork|02-21", expected)
    assert cleaned(saved(SAMPLES[name]), name)[0] == saved(expected)


def test_a_long_file_without_a_mark_comes_back_whole():
    text = "the crate is ready\n" * (CHUNK_BYTES // 15) + "ask Zoë"
    assert scrub(text.encode("utf_16_le"), {"Zoë": "[N]"}) == f"{text[:-3]}[N]".encode("utf_16_le")


@pytest.mark.parametrize("name", ["a.csv", "a"])
@pytest.mark.parametrize("form", TABLES)
def test_a_table_in_another_form(form, name):
    clean, written = cleaned(TABLES[form], name)
    assert written == cleaned(table(), "a.csv")[1]
    assert len(written) == 12
    assert [clean.decode().count(mark) for mark in "\"',;:^\t\n"] == [
        TABLES[form].count(mark) for mark in "\"',;:^\t\n"
    ]


@pytest.mark.parametrize("extension", ["", ".txt", ".xls", ".json", ".md", ".html", ".sql", ".pdf"])
@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.vcf"])
def test_a_wrong_extension(name, extension):
    assert cleaned(SAMPLES[name], f"a{extension}") == cleaned(SAMPLES[name], name)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.log"])
@pytest.mark.parametrize("spelling", ["\ufeff{0}\ufeff{0}", "{0}{0}\x1a", "{0}{0}" + "\0" * 300])
def test_files_that_were_joined_or_padded(name, spelling):
    data = spelling.format(SAMPLES[name])
    assert extract(data, name).format == extract(SAMPLES[name], name).format
    assert cleaned(data, name)[1] == cleaned(SAMPLES[name], name)[1] * 2


@pytest.mark.parametrize(
    "addition",
    [
        b"it is 219-09\0-9999\n",
        b"card 4111 1111" + b"\0" * 9 + b" 1111 1111\n",
        b"card 4111 1111" + b"\0" * 2 * CHUNK_BYTES + b" 1111 1111\n",
        *(
            text.encode(codec)
            for text in ("Al", "Иван Петров", "王伟\n")
            for codec in ("utf_16_le", "utf_16_be", "utf_32_le")
        ),
    ],
    ids=range(12),
)
def test_a_nul_that_is_no_padding_stays_for_the_recheck_to_refuse(addition):
    for lines in (40, CHUNK_BYTES // 16 - 1):  # The second puts it where two chunks meet.
        data = b"the crate is in\n" * lines + addition
        assert mended(data) == data
    with pytest.raises(FileFailure):
        readings(data[-40 * 16 - len(addition) :], "a.log")


def mended(data):
    file = io.BytesIO(data)
    mend(file, "")
    return file.getvalue()


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.log", "a.vcf"])
def test_padding_at_any_edge_of_a_line_is_dropped(name):
    text = SAMPLES[name]
    for edge in re.finditer("(?m)^|$", text):
        padded = text[: edge.start()] + "\0" * 8 + text[edge.start() :]
        assert cleaned(padded, name) == cleaned(text, name)
        with pytest.raises(FileFailure):
            readings(padded.encode(), name)


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.xml", "a.txt", "a.log", "a.vcf"])
def test_a_nul_that_ends_a_file_is_dropped(name):
    assert cleaned(SAMPLES[name] + "\0", name) == cleaned(SAMPLES[name], name)


def test_the_last_byte_of_utf_16_is_no_terminator():
    wide = ("\ufeff" + "箱" * 200 + "上\n").encode("utf_16_le")
    assert mended(wide) == wide


def letter(body, encoding="8bit"):
    return (
        "From zoe.m@northfork.example Thu Mar 21 09:30:00 2024\nFrom: zoe.m@northfork.example\n"
        f"Content-Transfer-Encoding: {encoding}\n\n{body}\n\n"
    )


def test_a_nul_that_ends_a_mails_body_is_dropped():
    def mailbox(nul):
        packed = base64.b64encode(f"The crate is in.\r\n{nul}".encode()).decode()
        quoted = letter("The crate is in." + "=00" * len(nul), "quoted-printable")
        return letter(f"The crate is in.\n{nul}") + letter(packed, "base64") + quoted

    assert cleaned(mailbox("\0"), "a.mbox") == cleaned(mailbox(""), "a.mbox")


def test_any_other_nul_costs_a_mailbox_one_message():
    mailbox = letter("First crate.") + letter("It is 219-09\0-9999.") + letter("Third crate.")
    clean = apply(mailbox, "a.mbox", parts=[None])
    assert clean.decode() == letter("First crate.") + letter("Third crate.")


def test_padding_goes_across_chunks_but_only_from_text():
    line = b"the crate is in\n"
    assert mended(line + bytes(2 * CHUNK_BYTES - 20) + line + bytes(9)) == line * 2
    for other in (bytes(1024), b"%PDF-1.7\n" + bytes(8) + line, b"\1\2\3\n" * 99 + bytes(8)):
        assert mended(other) == other


@pytest.mark.parametrize("codec", ["utf_16_le", "utf_16_be"])
def test_the_recheck_reads_narrow_text_amid_utf_16_that_has_no_mark(codec):
    wide = "the crate is in\n".encode(codec) * 40
    assert findings(wide, "a.log") == []
    found = findings(wide + b"SSN 219-09-9999\n" + wide, "a.log")
    assert [value for _, value in found] == ["219-09-9999"]


@pytest.mark.parametrize("codec", ["utf_16_le", "utf_16_be", "utf_32_le"])
def test_wide_text_in_a_json_string(codec):
    output = "sent to zoe.m@northfork.example today".encode(codec).decode()
    assert cleaned(json.dumps({"out": output}), "a.json")[1] == cleaned("zoe.m@northfork.example", "a.txt")[1]


@pytest.mark.parametrize("codec", ["utf_16_le", "utf_16_be"])
def test_a_few_bytes_appended_to_utf_16_hold_it(codec):
    with pytest.raises(FileFailure):
        extract(SAMPLES["a.log"].encode(codec) + b"SSN 219-09-9999.", "a.log")


def test_a_log_in_colour():
    coloured = re.sub(r"zmullerby|zoe\S+", "\x1b[1;32m\\g<0>\x1b[0m", SAMPLES["a.log"])
    clean, written = cleaned(coloured, "a.log")
    assert written == cleaned(SAMPLES["a.log"], "a.log")[1]
    assert clean.count(b"\x1b[1;32m") == clean.count(b"\x1b[0m") == 2


@pytest.mark.parametrize(
    ("value", "goes"),
    [("Tobias Oak", True), ("Oak, Tobias", True), ("Solid Oak", False), ("Victor Services", False)],
)
def test_a_surname_that_is_a_word_under_a_bare_header(value, goes):
    assert len(cleaned(table([["name", "qty"], [value, 1]]), "a.csv")[1]) == goes


@pytest.mark.parametrize(
    ("sender", "subject", "body", "left"),
    [
        ("ilse@northfork.example", "Curves", "No 10/31/01 or later.", "10/31"),
        ("ilse@northfork.example", "Ships", "3-7 May '01\tfirst\n22-26 Jun '01\tnext", "3-7|22-26"),
        ("Ilse Varnhagen <i@northfork.example>", "Bill", "See VarnhagenMay2001.xls", "May2001"),
        ("ilse@northfork.example", "Offer", "See http://www.northfork.example/home/Save75.asp", "northfork"),
        ("Ilse </O=NORTHFORK/CN=ILSEV>", "Pallets, Attn.\n Corwin Blakeslee", "They came.", "Blakeslee"),
    ],
)
def test_an_ordinary_mail_passes_the_gates(sender, subject, body, left):
    clean, _ = cleaned(f"From: {sender}\nSubject: {subject}\n\n{body}\n", "a.eml")
    assert not re.search(left, clean.decode())


@pytest.mark.parametrize("rest", ["=1+1", "+A1", "-A1", "@SUM(A1)"])
def test_no_removal_uncovers_a_formula(rest):
    cell, removal = f"Vance {rest}", {"Vance ": ""}
    for delimiter in ",\t":
        clean = scrub(table([["id", "notes"], [7, cell]], delimiter=delimiter), removal, "a.csv")
        assert clean == f"id{delimiter}notes\n7{delimiter}'{rest}\n"
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append([cell])
    book.save(file)
    clean = openpyxl.load_workbook(io.BytesIO(scrub(file.getvalue(), removal, "a.xlsx"))).active["A1"]
    assert (clean.value, clean.data_type) == (rest, "s")
    sheet = opendocuments.package(opendocuments.table("One", [cell]), "spreadsheet")
    content = opendocuments.members(scrub(sheet, removal, "a.ods"))["content.xml"]
    assert f"<text:p>{rest}</text:p>" in str(content)
    assert "formula=" not in str(content)
