import base64
import codecs
import io
import json

import pytest
from lxml import etree

from scrubgate.parser.registry import FORMATS, format_of
from scrubgate.parser.walk import Source
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, ROLE_NUMBER
from scrubgate.wire import FileFailure
from tests.parser import clinical
from tests.parser.visiting import Replacing

WALK = FORMATS["fhir"].walk
PATIENT = clinical.as_json(clinical.PATIENT, indent=2)


def cleaned(resource, replacements=None, **options):
    return json.loads(Replacing(replacements, **options).run(WALK, clinical.as_json(resource)))


def hints(resource):
    visitor = Replacing()
    visitor.run(WALK, clinical.as_json(resource))
    return {segment.text: segment.hint for segment in visitor.segments}


@pytest.mark.parametrize(
    ("data", "name", "expected"),
    [
        (PATIENT, "patient.js", "fhir"),
        (clinical.as_lines(clinical.ORGANIZATION, clinical.ORGANIZATION), "", "fhir"),
        (clinical.as_json([clinical.PRACTITIONER]), "", "fhir"),
        (clinical.as_json({"status": 200, "body": clinical.PRACTITIONER}), "", "fhir"),
        (clinical.as_json({"data": "QUJD" * 40_000, "resourceType": "Binary"}), "", "fhir"),
        (clinical.FHIR_XML, "", "fhir"),
        (b'{"id": "7", "meta": {"resourceType": "Group"}}', "scim.json", "json"),
        (b'{"resourceType": "Bucket"}', "", "json"),
        (b'{"resourceType": "Patient", {% include "name" %}}', "patient.liquid", "code"),
        (b"<Patient><name>Odalys</name></Patient>", "", "xml"),
    ],
    ids=range(10),
)
def test_content_decides_the_format(data, name, expected):
    assert format_of(Source(io.BytesIO(data), name)).name == expected


@pytest.mark.parametrize(
    "data",
    [
        PATIENT,
        PATIENT.replace(b"\n", b"\r\n") + b"\r\n",
        clinical.as_json(clinical.OBSERVATION, separators=",:"),
        b'{"resourceType":"Basic","a":[1e2,0.10,-0,NaN,null,true,false,{},[],""],"b":"\\ud800\xc3\xa9"}\n',
    ],
    ids=range(4),
)
def test_a_resource_with_nothing_to_remove_is_written_as_it_was(data):
    assert Replacing().run(WALK, data) == data


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + PATIENT,
        PATIENT.decode().encode("utf-16"),
        b"\n\n" + PATIENT,
        b"// Exported for Odalys\n" + PATIENT.replace(b'"female",', b'"female", /* checked */'),
        PATIENT.replace(b'"Marit"', b'"Marit",'),
        PATIENT.replace(b'"gender"', b'"gender": "Odalys", "gender"'),
    ],
    ids=range(6),
)
def test_the_way_it_was_saved_makes_no_difference(saved):
    assert format_of(Source(io.BytesIO(saved))).name == "fhir"
    assert Replacing().run(WALK, saved) == PATIENT


def test_a_document_that_stops_short_is_held():
    with pytest.raises(FileFailure) as failure:
        Replacing().run(WALK, PATIENT[:-200])
    assert failure.value.code == FAILURE_MALFORMED


def test_a_line_that_stops_short_or_is_held_goes_alone():
    visitor = Replacing(held_records={1})
    lines = clinical.as_lines(clinical.PATIENT, clinical.ORGANIZATION, clinical.PRACTITIONER)[:-20]
    assert json.loads(visitor.run(WALK, lines)) == clinical.ORGANIZATION
    assert visitor.refused == [FAILURE_MALFORMED]


@pytest.mark.parametrize(("held", "total", "left"), [({1}, 11, 2), ({3}, 12, 2), ({1, 2, 3}, 10, 0)])
def test_a_bundles_total_loses_the_matches_that_are_held(held, total, left):
    entries = [
        {"resource": clinical.MEDICATION, "search": {"mode": mode}} for mode in ("match", "match", "include")
    ]
    clean = cleaned({"resourceType": "Bundle", "total": 12, "entry": entries}, held_records=held)
    assert (clean["total"], len(clean.get("entry", ())), "entry" in clean) == (total, left, bool(left))


@pytest.mark.parametrize(
    ("text", "path", "kind"),
    [
        ("Marit", "Patient.name.given", "name"),
        ("Odalys Varnhagen", "Observation.subject.display", "name"),
        ("Okonkwo", "Patient.extension.valueString.patient-mothersMaidenName", "name"),
        ("Tamsin Oyelaran", "Patient.contact.name.text", "name"),
        ("Ilse Brightwater", "Observation.note.authorString", "name"),
        ("1982-04-05T14:35:00-06:00", "Patient.birthDate.extension.valueDateTime.patient-birthTime", "dob"),
        ("531228410", "Patient.identifier.value", "ssn"),
        ("MR48213377", "Bundle.entry.request.ifNoneExist", "mrn"),
        ("Baraboo", "Patient.address.city", "location"),
        ("SN77120945", "Device.serialNumber", "device"),
        ("Northfork Pulmonary Clinic", "Patient.managingOrganization.display", "org"),
    ],
)
def test_a_field_is_declared_under_the_standards_path(text, path, kind):
    hint = hints(clinical.TRANSACTION)[text]
    assert (hint.path, hint.kind) == (path, kind)


def test_a_reference_is_known_under_the_name_of_an_attachment():
    content = [{"reference": "Patient/1", "display": "Odalys"}]
    assert hints({"resourceType": "DocumentManifest", "content": content})["Odalys"].kind == "name"


def test_no_word_becomes_a_known_value_for_being_an_id():
    seen = hints(clinical.MEDICATION)
    assert [text for text, hint in seen.items() if hint.kind] == [f"x{b'albuterol'.hex()}"]
    assert seen["Albuterol"].role == seen["albuterol"].role == ROLE_NUMBER


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("Patient/55012", "Patient/ID-0123456789"),
        ("Patient/55012/_history/3", "Patient/ID-0123456789/_history/3"),
        (
            "Patient/55012/Observation?code=8480-6&date=ge2021-03-15",
            "Patient/ID-0123456789/Observation?code=8480-6&date=ge2021",
        ),
        ("Patient/55012/$everything", "Patient/ID-0123456789/$everything"),
        ("Encounter?patient=55012,Patient%2F55012", "Encounter?patient=ID-0123456789,Patient/ID-0123456789"),
        ("Patient?identifier=urn:oid:1.2.3%7C55012", "Patient?identifier=urn:oid:1.2.3|ID_0123456789"),
        ("Patient?family=Varnhagen", "Patient?family=A%20%26%20B"),
        (
            "https://user:word@hl7.org/fhir/Patient/55012#55012",
            "https://hl7.org/fhir/Patient/ID-0123456789#ID-0123456789",
        ),
        ("55012", "ID-0123456789"),
        ("#", "#"),
    ],
)
def test_a_reference_keeps_its_syntax(reference, expected):
    replacements = {"55012": "[ID_0123456789]", "2021-03-15": "2021", "Varnhagen": "A & B"}
    clean = cleaned({"resourceType": "Flag", "subject": {"reference": reference}}, replacements)
    assert clean["subject"]["reference"] == expected


def test_a_system_that_goes_whole_is_still_a_uri():
    clean = cleaned(clinical.PATIENT, {clinical.MRN["system"]: "912345678901234"})
    assert clean["identifier"][0]["system"] == "urn:x-id:912345678901234"


def test_what_is_emptied_goes_with_its_empty_parents():
    gone = dict.fromkeys(("Tamsin Oyelaran", "Marit", "Okonkwo"), "") | {"1982-04-05": "[DOB_0123456789]"}
    clean = cleaned(clinical.PATIENT, gone)
    assert not {"contact", "birthDate", "_birthDate"} & set(clean)
    assert clean["name"][0]["given"] == ["Odalys"]
    assert clean["extension"] == clinical.PATIENT["extension"][1:]


@pytest.mark.parametrize(
    "div", ["<div><p>Varn<b>hagen</b>&nbsp;R&D</p></div>", "<div><p>Varn<b>hagen</b></p></div>"]
)
def test_a_narrative_is_well_formed_whatever_comes_back(div):
    clean = cleaned({"resourceType": "Basic", "text": {"div": div}}, {"Varnhagen": "<O'Hara & Sons>"})
    assert etree.fromstring(clean["text"]["div"]).findtext("p") == "<O'Hara & Sons>"


def test_a_narrative_that_is_only_html_is_still_read():
    clean = cleaned(
        {"resourceType": "Basic", "text": {"div": "<div>Varnhagen<br></div>"}}, {"Varnhagen": "X"}
    )
    assert clean["text"]["div"] == "<div>X<br></div>"


def test_every_kind_of_encoded_file_is_a_part():
    note = clinical.encoded(clinical.NOTE)
    resource = {
        "resourceType": "Binary",
        "contentType": 'text/plain; name="varnhagen.txt"',
        "data": note,
        "extension": [
            {"url": "urn:x", "valueBase64Binary": note},
            {"url": "urn:x", "valueAttachment": {"url": "letter.pdf", "hash": "AAAA"}},
        ],
    }
    clean = cleaned(resource, clean_part=lambda data: data[:4])
    assert [
        base64.b64decode(each) for each in (clean["data"], clean["extension"][0]["valueBase64Binary"])
    ] == [b"Odal"] * 2
    assert (clean["contentType"], clean["extension"][1]["valueAttachment"]) == (
        "text/plain",
        {"url": "letter.pdf"},
    )


def test_xml_keeps_its_elements_in_order():
    def outline(data):
        return [(each.tag, dict(each.attrib)) for each in etree.fromstring(data).iter("{*}*")]

    clean = Replacing({"Marit": "<M>"}).run(WALK, clinical.FHIR_XML)
    assert outline(clean) == outline(clinical.FHIR_XML.replace(b"Marit", b"&lt;M>"))
    assert b"Exported" not in clean
