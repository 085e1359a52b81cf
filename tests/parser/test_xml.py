import base64
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubgate.parser.formats.markup import looks_like_xml, walk_xml, xml_tokens
from scrubgate.parser.formats.markup.xml_walk import MAX_DEPTH
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_DEPTH, FAILURE_MALFORMED, ROLE_FIELD
from scrubgate.wire import FileFailure
from tests.parser.visiting import Replacing

NAME = {"Ada Quill": "[NAME_1]"}
PICTURE = bytes(range(256))
EVERYWHERE = """<?xml version="1.0"?>
<!DOCTYPE Q PUBLIC "-//Q//EN" "Q.dtd" [<!-- Q's --><!ENTITY Q "Q"><!ATTLIST Q a CDATA 'Q'>]>
<?Q Q?><!--Q--><Q xmlns:Q="urn:Q" Q:Q='Q' b="Q &Q;">Q]&gt;&Q;<![CDATA[Q]>]]><c>Q]></c></Q>"""


def cleaned(document, replacements=NAME):
    return Replacing(replacements).run(walk_xml, document.encode()).decode()


@pytest.mark.parametrize(
    ("document", "clean"),
    [
        ("<r a='Ada&#32;Quill'>&#x41;da Quill &amp;</r>", "<r a='[NAME_1]'>[NAME_1] &amp;</r>"),
        ("<r>Ada <![CDATA[Quill <]]></r>", "<r>[NAME_1]<![CDATA[ <]]></r>"),
        ("<r>To Ada <b>Quill</b>.</r>", "<r>To [NAME_1]<b></b>.</r>"),
        ("<r><a>Ada</a> <b>Quill</b></r>", "<r><a>Ada</a> <b>Quill</b></r>"),
        ("<r><br>1 < 2 & Ada Quill</x></r> Ada Quill", "<r><br>1 < 2 & [NAME_1]</x></r> [NAME_1]"),
        ("<r a=Ada Quill><b c='Ada Quill", "<r a=[NAME_1]><b c='[NAME_1]"),
    ],
)
def test_values_are_replaced_in_place(document, clean):
    assert cleaned(document) == clean


def test_fields_have_labels_and_paths():
    visitor = Replacing()
    visitor.run(
        walk_xml,
        b'<r><p id="1"><x:ssn>2</x:ssn><field name="dob">3</field><add key="pin" value="4"/></p></r>',
    )
    assert [(s.text, s.hint.label, s.hint.path) for s in visitor.segments if s.hint.role == ROLE_FIELD] == [
        ("1", "id", "r.p.@id"),
        ("2", "ssn", "r.p.ssn"),
        ("3", "dob", "r.p.dob"),
        ("4", "pin", "r.p.pin.@value"),
    ]


def test_repeated_children_of_the_root_are_records():
    visitor = Replacing(held_records=[1, 3])
    clean = visitor.run(walk_xml, b'<r><h>0</h><p><a>1</a></p><p>2</p><p a="3"/><f>0</f></r>')
    assert clean == b"<r><h>0</h><p>2</p><f>0</f></r>"
    assert all(int(s.text) == s.record for s in visitor.segments if s.hint.role == ROLE_FIELD)


def test_attributes_that_get_one_stand_in_stay_distinct():
    clean = cleaned('<r Ada="1" ADA="2"/>', {"Ada": "[NAME_1]", "ADA": "[NAME_1]"})
    assert list(ElementTree.fromstring(clean).attrib.values()) == ["1", "2"]


def test_entities_are_not_expanded():
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(20))
    document = f'<!DOCTYPE r [<!ENTITY e0 "Ada Quill">{laughs}]><r>&e20;</r>'
    assert cleaned(document) == document.replace("Ada Quill", "[NAME_1]")


@pytest.mark.parametrize("encode", [base64.b64encode, base64.encodebytes, base64.b16encode])
def test_encoded_files_are_parts(encode):
    document = b"<r><photo>%s</photo></r>" % encode(PICTURE).strip()
    assert Replacing(clean_part=lambda data: None).run(walk_xml, document) == b"<r><photo></photo></r>"
    rereading = Replacing()
    rereading.run(walk_xml, Replacing(clean_part=lambda data: data[::-1]).run(walk_xml, document))
    assert rereading.parts == [("", "", PICTURE[::-1])]


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1", "ISO-8859-2"])
def test_the_declared_encoding_is_kept(encoding):
    document = f'<?xml version="1.0" encoding="{encoding}"?><r>Viele Grüße an Zoë Quill</r>'
    clean = Replacing({"Zoë Quill": "語"}).run(walk_xml, document.encode(encoding))
    assert ElementTree.fromstring(clean).text == "Viele Grüße an 語"


@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_tokens_may_straddle_reads(monkeypatch, size):
    whole = cleaned(EVERYWHERE, {"Q": "[X]"})
    monkeypatch.setattr(xml_tokens, "_READ_CHARS", size)
    assert cleaned(EVERYWHERE, {"Q": "[X]"}) == whole


@pytest.mark.parametrize(
    ("document", "code"),
    [
        ("<a>" * (MAX_DEPTH + 1), FAILURE_LIMIT_DEPTH),
        ("<r><![CDATA[a", FAILURE_MALFORMED),
        ("<!DOCTYPE r [<r>a</r>", FAILURE_MALFORMED),
    ],
    ids=range(3),
)
def test_refusals(document, code):
    with pytest.raises(FileFailure) as failure:
        cleaned(document)
    assert failure.value.code == code


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ('\ufeff<?xml version="1.0"?>', True),
        ('<!-- export -->\n<people a="1">\n <person>', True),
        ("<name>Ada</name>", True),
        ("<ada> hello\n<bo> hi\n", False),
        ("<34>Oct 11 22:14:15 host su: failed", False),
    ],
)
def test_recognition(head, expected):
    assert looks_like_xml(head) is expected


@settings(max_examples=100, deadline=None)
@given(st.lists(st.sampled_from([*"<>&%\"'-]?é1 \x01", "[NAME_1]", "]]>", "-->", "?>"])).map("".join))
def test_any_replacement_anywhere_leaves_it_well_formed(replacement):
    clean = cleaned(EVERYWHERE, {"Q": replacement})
    assert "Q" not in clean
    assert len(ElementTree.fromstring(clean)) == 1


TEXT = st.lists(st.sampled_from(["Ada Quill", "é", "<", "&", "]]>", '"', " ", "\n"])).map("".join)


@settings(max_examples=60, deadline=None)
@given(st.lists(st.tuples(TEXT, TEXT), max_size=4), st.sampled_from(["utf-8", "us-ascii", "utf-16"]))
def test_round_trip(rows, encoding):
    root = ElementTree.Element("r")
    for attribute, text in rows:
        ElementTree.SubElement(root, "row", note=attribute).text = text
    source = ElementTree.tostring(root, encoding)
    assert Replacing().run(walk_xml, source) == source
    clean = ElementTree.fromstring(Replacing(NAME).run(walk_xml, source))
    expected = [tuple(text.replace("Ada Quill", "[NAME_1]") for text in row) for row in rows]
    assert [(row.get("note"), row.text or "") for row in clean] == expected
