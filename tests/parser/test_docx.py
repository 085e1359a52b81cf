import pytest

from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_KEY
from scrubgate.v1.parser_pb2 import CONCEALED_TRACKED_DELETION
from tests.parser.office_files import (
    NAME,
    OPEN,
    STAND_IN,
    Cleaned,
    Linked,
    docx,
    everything_in,
    members_of,
    paragraph,
    runs,
    table,
    xml,
    zipped,
)
from tests.recheck.checking import readings

SPLIT = paragraph("Dear Il", "se Varn", "hagen, hello")
DOCUMENT = "word/document.xml"


def field(*instruction):
    marks = [f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "end")]
    pieces = (
        each if each.startswith("<") else f"<w:r><w:instrText>{each}</w:instrText></w:r>"
        for each in instruction
    )
    return "".join(pieces).join(marks)


def part(kind, root, content, *links):
    return Linked(kind, f"word/{kind}.xml", xml(root, content), links)


def in_a_run(content):
    return f"<w:p><w:r>{content}</w:r></w:p>"


def control(properties, content=""):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


BOX = f"<w:pict><v:shape><v:textbox><w:txbxContent>{SPLIT}</w:txbxContent></v:textbox></v:shape></w:pict>"
DRAWING_TEXT = "<a:p><a:r><a:t>Ilse Varn</a:t></a:r><a:r><a:t>hagen</a:t></a:r></a:p>"
REPLACED = {
    "runs": docx(SPLIT),
    "runs in an insertion and a link": docx(
        f"<w:p>{runs('Ilse V')}<w:ins>{runs('arn')}</w:ins><w:hyperlink>{runs('hagen')}</w:hyperlink></w:p>"
    ),
    "cell": docx(table([NAME])),
    "header": docx('<w:sectPr><w:headerReference r:id="rId1"/></w:sectPr>', part("header", "w:hdr", SPLIT)),
    "footnote": docx("", part("footnotes", "w:footnotes", f"<w:footnote>{SPLIT}</w:footnote>")),
    "comment": docx("", part("comments", "w:comments", f"<w:comment>{SPLIT}</w:comment>")),
    "comment's author": docx("", part("comments", "w:comments", f'<w:comment w:author="{NAME}"/>')),
    "insertion's author": docx(f'<w:p><w:ins w:author="{NAME}"/></w:p>'),
    "people": docx("", part("people", "w15:people", f'<w15:person w15:author="{NAME}"/>')),
    "glossary": docx(
        "", part("glossaryDocument", "w:glossaryDocument", f"<w:docPartBody>{SPLIT}</w:docPartBody>")
    ),
    "text box and its fallback": docx(
        in_a_run(
            f"<mc:AlternateContent><mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent>"
        )
    ),
    "watermark": docx(in_a_run(f'<w:pict><v:shape><v:textpath string="{NAME}"/></v:shape></w:pict>')),
    "field": docx("<w:p>" + field(' AUTHOR "Ilse Varn', r'hagen" \* MERGEFORMAT') + "</w:p>"),
    "field after a nested one": docx("<w:p>" + field("IF ", field("PAGE"), f' = 1 "{NAME}"') + "</w:p>"),
    "simple field": docx(f'<w:p><w:fldSimple w:instr="MACROBUTTON NoMacro {NAME}"/></w:p>'),
    "form field": docx(
        in_a_run(f'<w:ffData><w:textInput><w:default w:val="{NAME}"/></w:textInput></w:ffData>')
    ),
    "link": docx(
        '<w:p><w:hyperlink r:id="rId1"/></w:p>', Linked("hyperlink", "https://a.example/Ilse%20Varnhagen")
    ),
    "alt text": docx(in_a_run(f'<wp:docPr id="1" name="Picture 1" descr="{NAME}"/>')),
    "control's title": docx(control(f'<w:alias w:val="{NAME}"/>')),
    "control's choice": docx(control(f'<w:comboBox><w:listItem w:value="{NAME}"/></w:comboBox>')),
    "variable": docx("", part("settings", "w:settings", f'<w:docVar w:name="client" w:val="{NAME}"/>')),
    "SmartArt": docx(
        in_a_run('<dgm:relIds r:dm="rId1"/>'),
        part("diagramData", "dgm:dataModel", f"<dgm:t>{DRAWING_TEXT}</dgm:t>"),
    ),
    "unknown text": docx(f"<w15:novelty>{NAME}</w15:novelty>"),
    "unknown attribute": docx(f'<w:p w15:novelty="{NAME}"/>'),
}
DROPPED = {
    "mail merge": docx(
        "", part("settings", "w:settings", f'<w:mailMerge><w:query w:val="{NAME}"/></w:mailMerge>')
    ),
    "template": docx(
        "",
        part(
            "settings",
            "w:settings",
            '<w:attachedTemplate r:id="rId1"/>',
            Linked("attachedTemplate", "file:///Varnhagen"),
        ),
    ),
    "account": docx(
        "",
        part("people", "w15:people", '<w15:person><w15:presenceInfo w15:userId="Varnhagen"/></w15:person>'),
    ),
    "custom XML": docx(control('<w:dataBinding w:xpath="/Varnhagen"/>'), part("customXml", "name", NAME)),
    "smart tag": docx(f'<w:smartTag><w:smartTagPr><w:attr w:val="{NAME}"/></w:smartTagPr></w:smartTag>'),
    "citation manager": docx("<w:p>" + field('ADDIN ZOTERO_ITEM {"family": "Varnhagen"}') + "</w:p>"),
    "copy of a shape": docx(in_a_run('<v:shape o:gfxdata="Varnhagen"/>')),
    "deletion": docx(f"<w:p><w:del><w:r><w:delText>{NAME}</w:delText></w:r></w:del></w:p>"),
    "move": docx(f"<w:p><w:moveFrom>{runs(NAME)}</w:moveFrom></w:p>"),
    "deleted row": docx(table([NAME], ["kept"]).replace("<w:tr>", "<w:tr><w:trPr><w:del/></w:trPr>", 1)),
    "deleted link": docx(
        '<w:p><w:del><w:hyperlink r:id="rId1"/></w:del></w:p>',
        Linked("hyperlink", "https://a.example/Varnhagen"),
    ),
    "deleted footnote": docx(
        '<w:p><w:del><w:r><w:footnoteReference w:id="2"/></w:r></w:del></w:p>',
        part("footnotes", "w:footnotes", f'<w:footnote w:id="2">{SPLIT}</w:footnote>'),
    ),
    "unused header": docx("", part("header", "w:hdr", SPLIT)),
}


@pytest.mark.parametrize("place", REPLACED)
def test_a_name_is_replaced_where_the_recheck_would_see_it(place):
    assert any(NAME in reading.text for reading in readings(REPLACED[place]))
    cleaned = Cleaned(REPLACED[place])
    assert "hagen" not in cleaned.everything
    assert STAND_IN in cleaned.readings


@pytest.mark.parametrize("place", DROPPED)
def test_dropped_whatever_it_says(place):
    assert "Varnhagen" in everything_in(DROPPED[place])
    cleaned = Cleaned(DROPPED[place], replacements={"nothing": "at all"})
    assert "hagen" not in cleaned.everything + cleaned.readings


def test_the_stand_in_goes_into_the_run_where_the_name_began():
    texts = [each.text for each in Cleaned(docx(SPLIT)).find(DOCUMENT, "t")]
    assert texts == [f"Dear {STAND_IN}", None, ", hello"]


def test_paragraphs_tabs_and_hyphens_are_read_together():
    number = "<w:p><w:r><w:t>SSN</w:t><w:tab/><w:t>531</w:t><w:noBreakHyphen/><w:t>22</w:t></w:r></w:p>"
    assert "12 Mill Lane\nSSN\t531-22" in Cleaned(docx(paragraph("12 Mill Lane") + number)).hints


def test_text_closes_up_over_a_deletion_and_a_deleted_paragraph_mark():
    erased = "<w:del><w:r><w:delText>mistake</w:delText></w:r></w:del>"
    first = f"<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{runs('Ilse V')}{erased}</w:p>"
    cleaned = Cleaned(docx(first + paragraph("arnhagen")))
    assert (len(cleaned.find(DOCUMENT, "p")), cleaned.readings) == (1, STAND_IN)
    assert cleaned.visitor.concealments == [CONCEALED_TRACKED_DELETION]


def test_cells_are_labelled_by_their_column_or_by_the_cell_before():
    staff = table(["Surname", "Phone"], ["Blakeslee", "5550142"], ["Okafor", "5550177"])
    form = table(["Date of birth:", "3/4/81", "Account:", "7731"])
    blank = table(["Name", "Signature", "Date"], ["", "", ""])
    hints = Cleaned(docx(staff + form + blank)).hints
    assert hints["Signature"].label == ""
    assert hints["Surname"].role == ROLE_KEY
    assert {text: hints[text].label for text in ("Okafor", "5550142", "3/4/81", "7731")} == {
        "Okafor": "Surname",
        "5550142": "Phone",
        "3/4/81": "Date of birth",
        "7731": "Account",
    }


def test_a_control_is_read_in_its_sentence_and_under_its_title():
    typed = control('<w:alias w:val="Surname"/>', runs("Varnhagen"))
    cleaned = Cleaned(docx(f"<w:p>{runs('Dear Ms ')}{typed}</w:p>"))
    assert "Dear Ms Varnhagen" in cleaned.hints
    assert cleaned.hints["Varnhagen"][:2] == (ROLE_FIELD, "Surname")
    assert f"Dear Ms {STAND_IN}" in cleaned.readings.splitlines()


def test_a_bookmark_is_renamed_with_all_that_names_it():
    marks = '<w:bookmarkStart w:name="Ilse_Varnhagen"/><w:bookmarkStart w:name="Terms"/>'
    uses = field(r" REF Ilse_Varnhagen \h") + field(r'HYPERLINK \l "Ilse_Varnhagen"')
    cleaned = Cleaned(docx(f'<w:p>{marks}{uses}<w:hyperlink w:anchor="Ilse_Varnhagen"/></w:p>'))
    assert cleaned.members[DOCUMENT].count(b"Bookmark_1") == 4
    assert b'"Terms"' in cleaned.members[DOCUMENT]


@pytest.mark.parametrize(
    "instruction", [r' TOC \o "1-3" \h \z ', r" PAGEREF _Toc531228410 \h", r'DATE \@ "d MMMM yyyy"']
)
def test_an_ordinary_field_is_unchanged(instruction):
    cleaned = Cleaned(docx(f"<w:p>{field(instruction)}</w:p>"), replacements={"531228410": "0", "TOC": "x"})
    assert [each.text for each in cleaned.find(DOCUMENT, "instrText")] == [instruction]


@pytest.mark.parametrize("mark", ['w:customStyle="1"', ""])
def test_a_custom_style_loses_the_id_that_spells_its_name(mark):
    style = f'<w:style {mark} w:styleId="IlseVarnhagen"><w:name w:val="{NAME}"/></w:style>'
    body = '<w:p><w:pPr><w:pStyle w:val="IlseVarnhagen"/></w:pPr></w:p>'
    cleaned = Cleaned(docx(body, part("styles", "w:styles", style)), replacements={NAME: "7"})
    assert "Varnhagen" not in cleaned.everything
    assert all(b'"customStyle1"' in cleaned.members[name] for name in (DOCUMENT, "word/styles.xml"))


def test_keywords_and_standard_typefaces_are_not_taken_for_names():
    look = '<w:rFonts w:ascii="Times New Roman"/><w:highlight w:val="green"/>'
    assert (
        look.encode()
        in Cleaned(docx(in_a_run(look)), replacements={"Roman": "1", "green": "2"}).members[DOCUMENT]
    )


def test_strict_ooxml_is_read_alike():
    def strict(content):
        for name in ("wordprocessingml/2006/main", "officeDocument/2006/relationships"):
            content = content.replace(
                f"{OPEN}/{name}".encode(), f"http://purl.oclc.org/ooxml/{name.replace('/2006', '')}".encode()
            )
        return content

    cleaned = Cleaned(
        zipped({name: strict(content) for name, content in members_of(REPLACED["header"]).items()})
    )
    assert b"purl.oclc.org" in cleaned.members["word/header.xml"]
    assert f"Dear {STAND_IN}, hello" in cleaned.readings


def test_a_date_picker_keeps_only_its_text():
    picker = control('<w:date w:fullDate="1982-04-05T00:00:00Z"/>', runs("Spring"))
    clean = everything_in(Cleaned(docx(f"<w:p>{picker}</w:p>")).data)
    assert "Spring" in clean and "fullDate" not in clean
