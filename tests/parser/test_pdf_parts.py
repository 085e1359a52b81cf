"""What becomes of everything in a PDF that is not a page's text."""

import io

import pikepdf
import pymupdf
import pytest
from pikepdf import Dictionary, Name

from scrubgate.notes import HELD_NOTE
from scrubgate.parser.formats.pdf import FORMATS, interpreter, original, recognise
from scrubgate.parser.walk import Source
from scrubgate.v1.common_pb2 import FAILURE_MACRO, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure
from tests.parser.pdfs import Draft, everything, line, page_text, passes_qpdf
from tests.parser.visiting import Replacing
from tests.recheck.checking import readings

pytestmark = pytest.mark.filterwarnings("ignore:This document has . form widget")

WALK = FORMATS[0].walk
NAME = "Ilse Varnhagen"
REPLACEMENTS = {NAME: "[NAME]", "Varnhagen": "NAME", "2024-03-15": "2024-07-19"}


def cleaned(source, **options):
    visitor = Replacing(REPLACEMENTS, **options)
    data = visitor.run(WALK, source.saved() if isinstance(source, Draft) else source)
    return data, visitor


def opened(data):
    return pikepdf.open(io.BytesIO(data))


def full_of_the_name():
    marked = f"/Varnhagen <</MCID 0 /ActualText ({NAME})>> BDC {line('Hello')} EMC % {NAME}\n"
    draft = Draft(f"{marked} /OC /Varnhagen BDC {line(NAME, y=500)} EMC /Pattern cs /P scn 0 0 99 20 re f")
    root, page, shared = draft.root, draft.page, draft.shared
    xmp = draft.stream(f"<x>{NAME}</x>", Type=Name.Metadata)
    private = Dictionary(App=Dictionary(Private=NAME))
    draft.pdf.docinfo = shared(
        Dictionary(Author=NAME, Title=f"For {NAME}", Varnhagen=NAME, CreationDate="D:20240315100000+01'00'")
    )
    root.Metadata = page.Metadata = page.Resources.Font.F.Metadata = xmp
    root.PieceInfo = page.PieceInfo = private
    page.Thumb = draft.image(NAME.encode(), (len(NAME), 1))
    layer = shared(Dictionary(Type=Name.OCG, Name=f"Notes of {NAME}", Usage=private))
    page.Resources.Properties = {"/Varnhagen": layer}
    page.Resources.XObject = {"/Unused": draft.form(line(NAME))}
    tile = {"PatternType": 1, "PaintType": 1, "TilingType": 1, "XStep": 99, "YStep": 20}
    page.Resources.Pattern = {"/P": draft.form(line(NAME, 0, 5), (0, 0, 99, 20), **tile)}
    root.OCProperties = Dictionary(
        OCGs=[layer], D=Dictionary(OFF=[layer], Order=[[NAME, layer]], Creator=NAME)
    )
    script = Dictionary(S=Name.JavaScript, JS=f"alert('{NAME}')")
    root.Names = Dictionary(
        Dests=Dictionary(Names=[NAME, [page, Name.Fit]]), JavaScript=Dictionary(Names=[NAME, script])
    )
    root.OpenAction, page.AA = script, Dictionary(O=script)
    root.Outlines = shared(Dictionary(Count=1))
    root.Outlines.First = root.Outlines.Last = shared(
        Dictionary(Title=f"About {NAME}", Dest=NAME, Parent=root.Outlines)
    )
    root.PageLabels = Dictionary(Nums=[0, Dictionary(P=f"{NAME} ", S=Name.D)])
    root.StructTreeRoot = shared(Dictionary(Type=Name.StructTreeRoot, RoleMap=Dictionary(Varnhagen=Name.H1)))
    root.StructTreeRoot.K = shared(
        Dictionary(
            S=Name.Varnhagen, P=root.StructTreeRoot, Pg=page, K=0, Alt=f"Of {NAME}", ActualText=NAME, T=NAME
        )
    )
    draft.annotate("Text", T=NAME, Contents=f"Ask {NAME}", RC=f"<p>{NAME}</p>", NM=NAME, Subj=NAME)
    draft.annotate("Link", A=Dictionary(S=Name.URI, URI="https://example.com/Varnhagen"))
    draft.annotate("Link", A=Dictionary(S=Name.Launch, F=f"C:\\{NAME}\\a.exe"))
    draft.annotate(
        "FreeText", (0, 0, 612, 792), Contents=NAME, AP=Dictionary(N=draft.form(line(NAME, y=400)))
    )
    draft.field(f"Seen by {NAME}", NAME, DV=NAME, TU=NAME, DA="/Varnhagen 9 Tf")
    faces = Dictionary(Varnhagen=draft.form(line(NAME)), Off=draft.form(""))
    draft.annotate("Widget", FT=Name.Btn, T="pick", V=Name.Varnhagen, AS=Name.Off, AP=Dictionary(N=faces))
    draft.annotate("Widget", FT=Name.Ch, T="who", V=NAME, Opt=[[NAME, NAME], "Nobody"])
    signature = Dictionary(Name=NAME, Contents=NAME, Reason=NAME)
    draft.annotate("Widget", FT=Name.Sig, T="sign", V=signature, AP=Dictionary(N=draft.form(line(NAME))))
    root.Perms, root.AcroForm.XFA = Dictionary(DocMDP=signature), ["datasets", xmp]
    return draft


def test_no_hiding_place_keeps_a_value(tmp_path):
    source = full_of_the_name().saved()
    data, visitor = cleaned(source)
    assert everything(source).count("Varnhagen") > 40
    assert "Varnhagen" not in everything(data)
    assert not any("Varnhagen" in reading.text for reading in readings(data))
    assert visitor.refused == [FAILURE_MACRO]
    assert passes_qpdf(data, tmp_path)
    assert cleaned(source)[0] == data


def test_what_a_reader_uses_still_works():
    data, _ = cleaned(full_of_the_name())
    document = pymupdf.open(stream=data)
    page = document[0]
    assert document.get_toc() == [[1, "About [NAME]", 1]]
    assert document.metadata["title"] == "For [NAME]"
    assert document.metadata["creationDate"] == "D:20240719100000+01'00'"
    assert page.get_label() == "[NAME] 1"
    layer = document.layer_ui_configs()[1]
    assert (layer["text"], layer["on"]) == ("Notes of [NAME]", False)
    assert [link["uri"] for link in page.get_links()] == ["https://example.com/NAME"]
    assert [each.info["content"] for each in page.annots()] == ["Ask [NAME]", "[NAME]"]
    with opened(data) as pdf:
        text, button, choice, signature = pdf.Root.AcroForm.Fields
        assert (text.T, text.V, choice.V, choice.Opt[1]) == ("Seen by [NAME]", "[NAME]", "[NAME]", "Nobody")
        assert str(button.V) in button.AP.N
        assert "/V" not in signature
        tag = pdf.Root.StructTreeRoot.K
        assert (tag.S, tag.Alt, tag.Pg) == (Name.H1, "Of [NAME]", pdf.pages[0].obj)


def test_both_passes_are_handed_the_same():
    source = full_of_the_name().saved()
    extract = Replacing()
    extract.run(WALK, source)
    assert [tuple(each) for each in extract.segments] == [tuple(each) for each in cleaned(source)[1].segments]


def test_a_field_is_read_under_its_name_and_the_printed_label():
    draft = Draft(line("Last name:", 130, 605))
    draft.field("f1_07", "Vance")
    draft.field("zip", "53703", (200, 300, 400, 320), drawn="an older answer")
    read = {(each.hint.label, each.text) for each in cleaned(draft)[1].segments}
    assert {("Last name", "Vance"), ("f1_07", "Vance"), ("zip", "53703"), ("zip", "an older answer")} <= read


def test_a_value_above_several_widgets_is_cleaned_and_a_password_is_dropped():
    draft = Draft(line("Hello"))
    parent = draft.shared(Dictionary(FT=Name.Tx, T="who", V=NAME))
    parent.Kids = [draft.annotate("Widget", Parent=parent) for _ in range(2)]
    draft.field("pin", "opensesame", drawn="****", Ff=1 << 13)
    with opened(cleaned(draft)[0]) as pdf:
        assert [(each.V, len(each.get("/Kids", []))) for each in pdf.Root.AcroForm.Fields] == [
            ("[NAME]", 2),
            ("", 0),
        ]


def test_a_number_typed_into_three_gaps_is_read_as_one():
    draft = Draft(line("Phone: (       )        -"))
    for left, digits in ((117, "415"), (146, "555"), (175, "0134")):
        face = draft.form(line(digits, 0, 4), (0, 0, 30, 16))
        draft.annotate("FreeText", (left, 696, left + 30, 712), Contents=digits, AP=Dictionary(N=face))
    data = Replacing({"(415) 555-0134": "[PHONE]"}).run(WALK, draft.saved())
    assert "[PHONE]" in everything(data)
    with opened(data) as pdf:
        assert {str(each.Contents) for each in pdf.pages[0].Annots} <= {"", "[PHONE]"}


def test_handwriting_is_dropped_and_listed():
    draft = Draft(line("Hello"))
    scrawl = Dictionary(N=draft.form("9 9 m " + "10 11 12 13 14 9 c " * 40 + "S"))
    draft.annotate("Ink", InkList=[[1, 2, 3, 4]])
    draft.annotate("Stamp", AP=scrawl)
    data, visitor = cleaned(draft)
    assert not list(pymupdf.open(stream=data)[0].annots())
    assert visitor.refused == [FAILURE_UNSUPPORTED_FORMAT] * 2


def test_attachments_go_through_the_queue_and_a_held_one_becomes_a_note():
    draft = Draft(line("Hello"))
    draft.pdf.attachments["1"] = pikepdf.AttachedFileSpec(draft.pdf, b"first", filename=f"C:\\x\\{NAME}.txt")
    draft.root.Collection = Dictionary(View=Name.T)
    draft.annotate("FileAttachment", FS=pikepdf.AttachedFileSpec(draft.pdf, b"second", filename="b.bin").obj)
    data, visitor = cleaned(draft, clean_part={b"first": b"clean"}.get)
    assert sorted(part[2] for part in visitor.parts) == [b"first", b"second"]
    with opened(data) as pdf:
        [listed], pinned = pdf.attachments.values(), pdf.pages[0].Annots[0].FS
        assert listed.get_file().read_bytes() == b"clean"
        assert (pinned.UF, pinned.EF.F.read_bytes()) == ("b.bin.txt", HELD_NOTE.encode())
        assert pdf.Root.Collection.View == Name.T


def test_the_data_of_a_form_that_is_only_xfa_is_attached():
    draft = Draft(line("Please wait"))
    typed = f"<xfa:datasets xmlns:xfa='x'><who>{NAME}</who></xfa:datasets>"
    packets = ["template", draft.stream(f"<template>{NAME}</template>"), "datasets", draft.stream(typed)]
    draft.root.AcroForm = Dictionary(Fields=[], XFA=packets)
    data, visitor = cleaned(draft, clean_part=lambda data: b"<clean/>")
    assert visitor.parts == [("form-data.xml", "", typed.encode())]
    assert visitor.refused == [FAILURE_UNSUPPORTED_FORMAT]
    assert "Varnhagen" not in everything(data)


def test_an_earlier_revision_and_stray_bytes_are_gone(tmp_path):
    (tmp_path / "a.pdf").write_bytes(Draft(line("First thoughts")).saved(compress_streams=False))
    document = pymupdf.open(tmp_path / "a.pdf")
    document.update_stream(document[0].get_contents()[0], line("Second").encode())
    document.saveIncr()
    source = b"stray\n" + (tmp_path / "a.pdf").read_bytes() + b"trailing"
    assert recognise(Source(io.BytesIO(source)), source) == "pdf"
    data, _ = cleaned(source)
    assert page_text(data) == "Second"
    assert not any(
        gone in data or gone.decode() in everything(data) for gone in (b"First", b"stray", b"trailing")
    )


def test_text_that_mentions_a_pdf_is_not_one():
    for head in (
        b"A file starts with %PDF-1.4 or so.",
        b"Content-Type: application/pdf\n\n%PDF-1.4\n1 0 obj",
    ):
        assert recognise(Source(io.BytesIO(head)), head) == ""


@pytest.mark.parametrize("revision", [4, 6])
def test_the_empty_password_is_no_password(revision):
    locked = full_of_the_name().saved(encryption=pikepdf.Encryption(owner="secret", user="", R=revision))
    assert cleaned(locked)[0] == cleaned(full_of_the_name())[0]


def nested_forms(depth, calls):
    draft = Draft("/X Do")
    inner = draft.form("0 0 m")
    for _ in range(depth):
        outer = draft.form("/X Do " * calls)
        outer.Resources.XObject, inner = {"/X": inner}, outer
    draft.page.Resources.XObject = {"/X": inner}
    return draft.saved()


@pytest.mark.parametrize(
    ("data", "failure"),
    [
        (Draft(line("a")).saved(encryption=pikepdf.Encryption(owner="b", user="c")), "ENCRYPTED"),
        (b"%PDF-1.7\n" + bytes(64), "MALFORMED"),
        (Draft(line("a")).saved()[:60], "MALFORMED"),
        (Draft(line("a")).saved().partition(b"4 0 obj")[0], "MALFORMED"),
        (Draft(" " * 5000).saved(), "LIMIT_SIZE"),
        (nested_forms(30, 1), "LIMIT_DEPTH"),
        (nested_forms(9, 9), "LIMIT_COUNT"),
    ],
    ids=["password", "no objects", "cut short", "no content", "stream", "deep forms", "many forms"],
)
def test_refusals(data, failure, monkeypatch):
    monkeypatch.setattr(original, "MAX_STREAM_BYTES", 4096)
    monkeypatch.setattr(interpreter, "MAX_PAGE_OPERATORS", 10_000)
    with pytest.raises(FileFailure, match=failure):
        cleaned(data)
