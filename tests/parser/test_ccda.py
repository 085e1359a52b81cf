import base64
import codecs
import gzip
import io
import zlib

import pytest
from lxml import etree

from scrubgate.notes import HELD_NOTE
from scrubgate.parser.registry import FORMATS, format_of
from scrubgate.parser.walk import Source
from scrubgate.v1.common_pb2 import (
    FAILURE_LIMIT_DEPTH,
    FAILURE_MALFORMED,
    ROLE_FIELD,
    ROLE_NUMBER,
    ROLE_PROSE,
)
from scrubgate.wire import FileFailure
from tests.parser.clinical import NOTE, SUMMARY, ccda, encoded
from tests.parser.visiting import Replacing

WALK = FORMATS["ccda"].walk


def body(markup, replacements=None, **options):
    return etree.fromstring(Replacing(replacements, **options).run(WALK, ccda(markup)))[-1][0]


def segments(data):
    visitor = Replacing()
    visitor.run(WALK, data)
    return visitor.segments


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + SUMMARY,
        SUMMARY.decode().replace("UTF-8", "UTF-16").encode("utf-16"),
        b"\r\n " + SUMMARY.replace(b"\n", b"\r\n"),
        b"<!-- Sent -->" + SUMMARY,
        SUMMARY.replace(b"Printed for", b"-- Printed for"),
    ],
    ids=range(5),
)
def test_the_way_it_was_saved_makes_no_difference(saved):
    assert format_of(Source(io.BytesIO(saved), "summary.txt")).name == "ccda"
    assert Replacing().run(WALK, saved) == Replacing().run(WALK, SUMMARY)


def test_a_prefix_or_an_envelope_makes_no_difference():
    patient = b"<c:patient><c:name>Odalys</c:name></c:patient>"
    inside = b'<c:ClinicalDocument xmlns:c="urn:hl7-org:v3">%s</c:ClinicalDocument>' % patient
    for data in (inside, b"<Envelope>%s</Envelope>" % inside):
        assert format_of(Source(io.BytesIO(data))).name == "ccda"
        assert [each.text for each in segments(data) if each.hint.kind == "name"] == ["Odalys"]


def test_a_schemas_location_loses_its_folders():
    [location] = body('<a xsi:schemaLocation="urn:hl7-org:v3 C:\\Users\\Odalys Marit V\\CDA.xsd"/>').values()
    assert location == "urn:hl7-org:v3 CDA.xsd"


def test_slips_of_syntax_are_mended():
    assert body("<text>R&D&nbsp;<5 mg&#xB;\x0c</text>").text == "R&D\xa0<5 mg "


def test_faults_of_namespaces_hold_nothing():
    data = ccda('<voc:note xmlns:schemaLocation="urn:hl7-org:v3 CDA.xsd" x:by="Odalys">Odalys</voc:note>')
    clean = Replacing({"Odalys": "X"}).run(WALK, data)
    assert b'<voc:note xmlns:schemaLocation="urn:hl7-org:v3 CDA.xsd" x:by="X">X</voc:note>' in clean


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (SUMMARY[:-300], FAILURE_MALFORMED),
        (ccda("<a><b></a></b>"), FAILURE_MALFORMED),
        (ccda("<a>" * 250 + "</a>" * 250), FAILURE_LIMIT_DEPTH),
    ],
    ids=range(3),
)
def test_what_cannot_be_read_whole_is_held(data, code):
    with pytest.raises(FileFailure) as failure:
        Replacing().run(WALK, data)
    assert failure.value.code == code


def test_an_entity_is_read_where_it_is_used_and_no_file_is_opened(tmp_path):
    (other := tmp_path / "other").write_text("elsewhere")
    document = (
        "<!DOCTYPE ClinicalDocument [<!ENTITY n {}>]><ClinicalDocument><title>&n;</title></ClinicalDocument>"
    )
    clean = Replacing({"Odalys": "X"}).run(WALK, document.format('"Odalys"').encode())
    assert clean.endswith(b"?>\n<ClinicalDocument><title>X</title></ClinicalDocument>\n")
    assert b"elsewhere" not in Replacing().run(WALK, document.format(f'SYSTEM "{other.as_uri()}"').encode())


@pytest.mark.parametrize(
    ("text", "path", "kind"),
    [
        ("Odalys Okonkwo", "patientRole.patient.name", "name"),
        ("Tamsin Oyelaran", "guardian.guardianPerson.name", "name"),
        ("MR48213377", "patientRole.id.extension", "mrn"),
        ("1902938475", "assignedAuthor.id.extension", "npi"),
        ("+1(608)867-2231", "patientRole.telecom", "phone"),
        ("1982-04-05T14:00:00-06:00", "patient.birthTime", "dob"),
        ("53913", "addr.postalCode", "postcode"),
        ("Northfork Pulmonary Clinic", "providerOrganization.name", "org"),
        ("Brightwater Annex", "playingEntity.name", "org"),
    ],
)
def test_a_field_is_declared_under_the_standards_path(text, path, kind):
    [hint] = [each.hint for each in segments(SUMMARY) if each.text == text]
    assert (hint.path[-len(path) :], hint.kind) == (path, kind)


def test_a_narrative_is_read_as_it_is_displayed():
    hints = {each.text: each.hint for each in segments(SUMMARY)}
    assert "Ms. Varnhagen saw Dr. Blakeslee.\nHer niece is Tamsin." in hints
    assert hints["20210315"].label == "Start date"
    assert hints["Albuterol Sulfate"][:2] == (ROLE_NUMBER, "test or drug")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("20210315", "20210719"),
        ("20210315093000.25", "20210719093000.25"),
        ("2021-03-15T09:30:00Z", "20210719093000+0000"),
        ("202103150930-600", "202107190930-0600"),
        ("202103", "202107"),
        ("2021", "2021"),
        ("202130315", None),
        ("March", None),
    ],
)
def test_a_time_keeps_its_precision(written, expected):
    moved = {"2021-03-15": "2021-07-19", "2021-03": "2021-07"}
    assert (
        body(f'<effectiveTime><center value="{written}"/></effectiveTime>', moved)[0].get("value") == expected
    )


@pytest.mark.parametrize(
    ("compression", "pack", "unpack"),
    [
        ("", bytes, bytes),
        ("ZL", zlib.compress, zlib.decompress),
        ("DF", zlib.compress, lambda data: zlib.decompress(data, -15)),
    ],
)
def test_a_body_in_base64_is_a_part(compression, pack, unpack):
    text = body(
        f'<text representation="B64" compression="{compression}"><reference value="a.txt"/>\n'
        f'{encoded(pack(NOTE))}<thumbnail representation="B64">AAAA</thumbnail></text>',
        clean_part=bytes.upper,
    )
    [reference] = text
    assert unpack(base64.b64decode(reference.tail)) == NOTE.upper()


def test_a_held_body_becomes_a_note():
    packed = encoded(gzip.compress(NOTE))
    markup = f'<text mediaType="image/png" representation="B64" compression="GZ">{packed}</text>'
    text = body(markup, clean_part=lambda data: None)
    assert dict(text.attrib) == {"mediaType": "text/plain", "representation": "B64"}
    assert base64.b64decode(text.text).decode() == HELD_NOTE


def test_a_page_that_is_written_as_text_is_a_part():
    text = body('<text mediaType="text/html"><![CDATA[<p>Odalys</p>]]></text>', clean_part=bytes.upper)
    assert (text.text, dict(text.attrib)) == ("<P>ODALYS</P>", {"mediaType": "text/html"})


def test_a_held_section_leaves_a_note():
    first, second = etree.fromstring(Replacing(held_records={1}).run(WALK, SUMMARY)).iter("{*}section")
    assert (first.get("nullFlavor"), len(first), "removed" in first[0].text) == ("MSK", 1, True)
    assert second.findtext("{*}title") == "Problems"


@pytest.mark.parametrize(
    ("header", "cell", "role"),
    [
        ("Allergen", "Ecotrin", ROLE_NUMBER),
        ("Allergen", "Ecotrin per Odalys", ROLE_FIELD),
        ("By", "Odalys", ROLE_FIELD),
    ],
)
def test_models_read_no_bare_name_of_a_concept_in_a_table(header, cell, role):
    rows = f"<tr><th>{header}</th><th>Nov 1, 2011</th></tr><tr><td>{cell}</td><td>2</td></tr>"
    roles = {each.text: each.hint.role for each in segments(ccda(f"<text><table>{rows}</table></text>"))}
    assert (roles[cell], roles["Nov 1, 2011"]) == (role, ROLE_PROSE)


def test_a_duration_is_no_time():
    assert body('<expectedUseTime><low value="10" unit="d"/></expectedUseTime>')[0].get("value") == "10"
