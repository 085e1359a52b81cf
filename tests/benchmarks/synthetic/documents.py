"""Mail, markup, Office files and PDFs, with values in their bodies and in their out-of-the-way places."""

from email.message import EmailMessage
from html import escape

from pikepdf import Dictionary

from scrubgate.parser.formats.legacy import mapi
from tests.benchmarks.synthetic.sample import built
from tests.benchmarks.synthetic.texts import CUSTOMERS, STAFF, delimited
from tests.parser import cards, opendocuments, outlook, pdfs
from tests.parser import office_files as ooxml
from tests.workbook import building


def mail(prose):
    def parts():
        sender, recipient = prose.cast.in_records(), prose.cast.in_records()
        headers = [sender.fill("{name} <{email}>"), recipient.fill("{name} <{email}>"), sender["mailed"]]
        signature = sender.fill("\n\n{first}\n--\n{name} | Buyer\n{phone}\n")
        return headers, recipient.fill("Hi {first},\n\n") + prose.paragraph() + signature

    for encoding in ("8bit", "quoted-printable", "base64"):
        yield built("mail", "eml", _message, *parts(), encoding)
    yield built("mail", "eml", _with_attachment, *parts(), delimited(prose.rows(2, STAFF)))
    quoted = prose.cast.in_prose().fill("\nOn {date}, {name} wrote:\n> ") + prose.sentence()
    (headers, body), second = parts(), parts()
    yield built("mail", "mbox", _mailbox, [headers, body + quoted], second)


def _draft(headers, body, encoding="8bit"):
    message = EmailMessage()
    message["From"], message["To"], message["Date"] = headers
    message["Subject"] = "Pallets"
    message.set_content(body, cte=encoding)
    return message


def _message(headers, body, encoding="8bit"):
    return _draft(headers, body, encoding).as_bytes()


def _with_attachment(headers, body, table):
    message = _draft(headers, body)
    message.add_attachment(table.encode(), "text", "csv", filename="staff.csv")
    message.set_boundary("part")
    return message.as_bytes()


def _mailbox(*messages):
    return b"".join(
        b"From MAILER-DAEMON Fri Mar 15 10:00:00 2024\n%b\n" % _message(*each) for each in messages
    )


def markup(prose):
    contact = prose.cast.in_records()
    yield built("markup", "html", _page, prose.lines(5), contact["name"], contact["email"])
    yield built("markup", "xml", _export, prose.rows(2, CUSTOMERS), prose.lines(3))
    yield built("markup", "vtt", _subtitles, prose.cast.in_records()["name"], prose.lines(4))


def _page(lines, author, address):
    *shown, comment = map(escape, lines)
    body = "".join(f"<p>{line}</p>\n" for line in shown)
    return (
        f'<!DOCTYPE html>\n<html><head><meta name="author" content="{author}"><title>News</title></head>\n'
        f'<body>{body}<!-- {comment} --><a href="mailto:{address}">Write to us</a></body></html>\n'
    ).encode()


def _export(rows, notes):
    people = "".join(
        f'<customer email="{address}"><name>{name}</name><phone>{phone}</phone></customer>\n'
        for name, address, phone, *_ in rows[1:]
    )
    remarks = "".join(f"<note>{escape(note)}</note>\n" for note in notes)
    return f'<?xml version="1.0"?>\n<export>\n{people}{remarks}</export>\n'.encode()


def _subtitles(speaker, lines):
    cues = (
        f"00:0{at}.000 --> 00:0{at}.900\n<v {speaker}>{escape(line, False)}\n"
        for at, line in enumerate(lines)
    )
    return "\n".join(["WEBVTT\n", *cues]).encode()


def contacts(prose):
    lines = ("FN:{name}", "N:{last};{first};;;", "TEL:{phone}", "EMAIL:{email}", "BDAY:{birthday}")
    people = [prose.cast.in_records() for _ in range(2)]
    entries = [[[person.fill(line) for line in lines], prose.sentence()] for person in people]
    yield built("contacts", "vcf", _address_book, *entries)
    organizer = prose.cast.in_records().fill("ORGANIZER;CN={name}:mailto:{email}")
    yield built("contacts", "ics", _invitation, organizer, prose.paragraph())


def _escaped(text):
    return text.replace(",", "\\,").replace(";", "\\;")


def _address_book(*entries):
    return b"".join(cards.card(*lines, f"NOTE:{_escaped(note)}") for lines, note in entries)


def _invitation(organizer, description):
    lines = ("UID:1", "DTSTART:20240315T100000Z", organizer, f"DESCRIPTION:{_escaped(description)}")
    return cards.calendar(cards.event(*lines))


def office(prose):
    def author():
        return prose.cast.in_records()["name"]

    for _ in range(2):
        yield built("office", "docx", word_file, prose.lines(5), prose.rows(2, CUSTOMERS), author())
    for columns in (CUSTOMERS, STAFF):
        yield built("office", "xlsx", _workbook, prose.rows(3, columns), prose.lines(3), author())
    yield built("office", "pptx", _slides, prose.lines(4), prose.sentence())
    yield built("office", "odt", _open_text, prose.lines(5))
    yield built("office", "ods", _open_sheet, prose.rows(3, CUSTOMERS))


def word_file(lines, rows, author):
    """Each line is split over two runs, and the last is a comment."""
    *shown, remark = (ooxml.paragraph(escape(line[:25]), escape(line[25:])) for line in lines)
    comments = ooxml.xml("w:comments", f'<w:comment w:id="1" w:author="{author}">{remark}</w:comment>')
    return ooxml.docx(
        "".join(shown) + ooxml.table(*rows), ooxml.Linked("comments", "word/comments.xml", comments)
    )


def _workbook(rows, notes, author):
    def fill(book):
        book.set_properties({"author": author})
        sheet, hidden = book.add_worksheet("People"), book.add_worksheet("Notes")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        sheet.write_comment("A2", notes[0])
        hidden.write_column("A1", notes[1:])
        hidden.hide()

    return building.built(fill)


def _slides(lines, note):
    def shape(*texts):
        paragraphs = "".join(f"<a:p><a:r><a:t>{escape(text)}</a:t></a:r></a:p>" for text in texts)
        return f"<p:sp><p:txBody>{paragraphs}</p:txBody></p:sp>"

    notes = ooxml.Linked("notesSlide", "ppt/notes.xml", ooxml.xml("p:notes", shape(note)))
    return ooxml.pptx(ooxml.slide(shape(*lines), notes))


def _open_text(lines):
    return opendocuments.package("".join(f"<text:p>{escape(line)}</text:p>" for line in lines))


def _open_sheet(rows):
    return opendocuments.package(opendocuments.table("People", *rows), "spreadsheet")


def legacy(prose):
    yield built("legacy", "rtf", _rich_text, prose.lines(5), ships_as="docx")
    sender = prose.cast.in_records()
    yield built(
        "legacy", "msg", _outlook_item, sender["name"], sender["email"], prose.paragraph(), ships_as="eml"
    )


def _rich_text(lines):
    return ("{\\rtf1\\ansi " + "".join(f"{line}\\par\n" for line in lines) + "}").encode("cp1252")


def _outlook_item(name, address, body):
    sender = {mapi.AUTHOR_NAME: name, mapi.AUTHOR_ADDRESS: address}
    return outlook.msg({mapi.CLASS: "IPM.Note", mapi.SUBJECT: "Delivery", mapi.BODY: body, **sender})


def pdf(prose):
    for _ in range(2):
        yield built("pdf", "pdf", _annotated, prose.lines(6), prose.cast.in_records()["name"])
    yield built("pdf", "pdf", _listing, prose.rows(3, dict(list(STAFF.items())[:3])))
    yield built(
        "pdf", "pdf", _filled_form, prose.rows(1, {"Applicant": "{name}", "Card": "{card}", "Text3": "{dob}"})
    )


def _annotated(lines, author):
    *shown, note = lines
    draft = pdfs.Draft(
        "".join(pdfs.line(text, 50, 700 - 16 * row, size=10) for row, text in enumerate(shown))
    )
    draft.annotate("Text", (500, 740, 520, 760), Contents=note)
    draft.pdf.trailer.Info = draft.shared(Dictionary(Author=author))
    return draft.saved()


def _listing(rows):
    return pdfs.Draft(pdfs.table(rows)).saved()


def _filled_form(rows):
    draft = pdfs.Draft(pdfs.line("Application for a trade account"))
    for row, (name, value) in enumerate(zip(*rows, strict=True)):
        draft.field(name, value, (200, 600 - 30 * row, 400, 620 - 30 * row))
    return draft.saved()
