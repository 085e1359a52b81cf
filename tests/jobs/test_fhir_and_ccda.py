"""Real jobs over a patient's record in FHIR and C-CDA. fhir.resources and lxml read what ships."""

import base64
import hashlib
import json
import re
import zlib

import pytest
from fhir.resources.R4B import get_fhir_model_class
from lxml import etree

from scrubgate.notes import HELD_NOTE
from tests.jobs.running import RULES, User
from tests.parser import clinical

GONE = re.compile(
    r"(?i)odalys|varn|hagen|marit|okonkwo|tamsin|oyelaran|corwin|blakeslee|brightwater|northfork|tidewater"
    r"|alder row|53913|531228410|867-?2231|48213377|1902938475|55012|77120945|7d3f1c52|43\.07|MTYxNTgw"
    r"|1982-?04|april|2021-?03-?15|15 March|2021-?01-?11"
)
STAND_IN = re.compile(r"[0-9a-f]{16}|[0-9a-f]{8}-[0-9a-f-]{27}|\d{15,}")
# As in the CDA schema's data types.
CDA_FORMS = {
    "//@root": r"[0-2](\.(0|[1-9]\d*))*|[0-9a-zA-Z]{8}(-[0-9a-zA-Z]{4}){3}-[0-9a-zA-Z]{12}",
    "(//v3:birthTime | //v3:time | //v3:effectiveTime | //v3:effectiveTime/v3:low)/@value": (
        r"\d{1,8}|(\d{9,14}|\d{14}\.\d+)([-+]\d{1,4})?"
    ),
    "//v3:telecom/@value": r"tel:\+\d{7,15}|mailto:\w+@\w+\.invalid",
    "//@ID": r"[A-Za-z_][\w.-]*",
}
V3 = {"v3": "urn:hl7-org:v3"}
FILES = {
    "bundle.json": clinical.as_json(clinical.TRANSACTION, indent=2),
    "export/Patient.ndjson": clinical.as_lines(clinical.PATIENT),
    "export/Providers.ndjson": clinical.as_lines(clinical.PRACTITIONER, clinical.ORGANIZATION),
    "export/Observation.ndjson": clinical.as_lines(clinical.OBSERVATION, clinical.CONDITION),
    "patient.xml": clinical.FHIR_XML,
    "summary.dat": clinical.SUMMARY,
}


def scrubbed(tmp_path_factory, *flags):
    user = User(tmp_path_factory.mktemp("home"))
    return user.scrub(user.write(FILES), *flags, "--deal", user.pinned_deal())


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    return scrubbed(tmp_path_factory, *RULES)


@pytest.fixture(scope="module")
def ruled(tmp_path_factory):
    policy = tmp_path_factory.mktemp("policy") / "policy.yaml"
    policy.write_text(
        "profile: {dates: year, places: tokenize}\n"
        "fields: {Patient.contact: drop, Patient.gender: drop, Medication.code: drop,"
        " Device.serialNumber: keep, patientRole.telecom: drop}\n"
    )
    return scrubbed(tmp_path_factory, *RULES, "--policy", policy)


def resources(output, name):
    if name.endswith(".ndjson"):
        return list(map(json.loads, output.text(name).splitlines()))
    return [entry["resource"] for entry in json.loads(output.text(name))["entry"]]


def cda(output):
    return etree.fromstring(output.files["summary.dat"])


def values_in(value):
    yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from values_in(each)


def test_only_a_program_and_the_signatures_are_held(output):
    assert set(output.files) == set(FILES)
    assert output.holds == {(name, "part"): "unsupported_format" for name in ("bundle.json", "summary.dat")}


def test_no_value_survives(output):
    assert [name for name, data in FILES.items() if not GONE.search(data.decode())] == []
    for name in FILES:
        assert GONE.findall(STAND_IN.sub("", output.text(name))) == [], name


@pytest.mark.parametrize("job", ["output", "ruled"])
def test_fhir_is_valid_and_has_nothing_empty(job, request):
    output = request.getfixturevalue(job)
    lines = [line for name in FILES if name.endswith(".ndjson") for line in output.text(name).splitlines()]
    for document in map(json.loads, [output.text("bundle.json"), *lines]):
        get_fhir_model_class(document["resourceType"]).model_validate(document)
        assert [each for each in values_in(document) if each in ("", [], {}, None)] == []
    patient = get_fhir_model_class("Patient").model_validate_xml(output.files["patient.xml"])
    assert patient.managingOrganization.reference == f"#{patient.contained[0].id}"
    assert (patient.id, patient.multipleBirthInteger) == (resources(output, "bundle.json")[0]["id"], 2)


@pytest.mark.parametrize("job", ["output", "ruled"])
def test_cda_keeps_its_elements_and_their_forms(job, request):
    clean, source = cda(request.getfixturevalue(job)), etree.fromstring(clinical.SUMMARY)
    etree.strip_elements(source, "{*}signatureText")
    assert [each.tag for each in clean.iter()] == [each.tag for each in source.iter("{*}*")]
    for place, form in CDA_FORMS.items():
        assert [each for each in clean.xpath(place, namespaces=V3) if not re.fullmatch(form, each)] == []
    links = clean.xpath("//v3:reference/@value | //@referencedObject", namespaces=V3)
    targets = [clean.xpath("local-name(//*[@ID=$name])", name=link.removeprefix("#")) for link in links]
    assert targets == ["observationMedia", "tr", "content"]


def test_references_resolve_across_files(output):
    [patient] = resources(output, "export/Patient.ndjson")
    practitioner, organization = resources(output, "export/Providers.ndjson")
    observation, condition = resources(output, "export/Observation.ndjson")
    assert observation["subject"]["reference"] == f"Patient/{patient['id']}"
    assert observation["device"]["reference"] == f"#{observation['contained'][0]['id']}"
    assert patient["managingOrganization"]["reference"] == f"Organization/{organization['id']}"
    assert f'href="Organization/{organization["id"]}"' in patient["text"]["div"]
    [npi] = practitioner["identifier"]
    assert observation["performer"] == [
        {"reference": "Practitioner?identifier={system}|{value}".format(**npi)}
    ]
    assert condition["asserter"]["identifier"] == npi
    assert re.fullmatch(
        rf"https://\w+\.invalid/r4/Patient/{patient['id']}/_history/2", condition["subject"]["reference"]
    )


def test_references_resolve_within_a_bundle(output):
    first, *others = json.loads(output.text("bundle.json"))["entry"]
    assert others[3]["resource"]["subject"]["reference"] == first["fullUrl"]
    assert first["request"]["ifNoneExist"] == "identifier={system}|{value}".format(
        **first["resource"]["identifier"][0]
    )
    for entry in others:
        assert entry["request"]["url"] == "{resourceType}/{id}".format(**entry["resource"])


def test_a_patient_has_one_number_and_one_name_in_both_formats(output):
    [patient] = resources(output, "export/Patient.ndjson")
    role = cda(output).find(".//{*}patientRole")
    assert [each.get("extension") for each in role.findall("{*}id")] == [
        each["value"] for each in patient["identifier"]
    ]
    assert role.findtext(".//{*}given") == patient["name"][0]["given"][0]


def test_codes_measurements_and_equipment_stay(output):
    _, observation, condition, medication, *_ = resources(output, "bundle.json")
    for clean, source in ((observation, "OBSERVATION"), (condition, "CONDITION"), (medication, "MEDICATION")):
        assert clean["code"] == getattr(clinical, source)["code"]
    assert observation["valueQuantity"] == clinical.OBSERVATION["valueQuantity"]
    assert '"value": 120.50,' in output.text("bundle.json")
    [device] = observation["contained"]
    assert (device["manufacturer"], device["modelNumber"]) == ("Halvorsen Instruments", "HX-200")
    kept = (
        "//@code | //@codeSystem | //@displayName | //v3:templateId/@* | //v3:doseQuantity//@*"
        " | //v3:period/@* | //v3:manufacturerModelName/text() | //v3:td[position() != 2]//text()"
    )
    assert cda(output).xpath(kept, namespaces=V3) == etree.fromstring(clinical.SUMMARY).xpath(
        kept, namespaces=V3
    )


def test_dates_move_together_and_their_offsets_suit_the_season(output):
    patient, observation, condition, *_ = resources(output, "bundle.json")
    assert observation["effectivePeriod"] == {"start": "2021-05-17T09:30:00-05:00", "end": "2021-07"}
    assert patient["birthDate"] == patient["_birthDate"]["extension"][0]["valueDateTime"] == "1982"
    assert (condition["onsetAge"]["value"], condition["onsetAge"]["comparator"]) == (90, ">=")
    document = cda(output)
    assert document.find("{*}effectiveTime").get("value") == "20210517093000-0500"
    assert document.find(".//{*}birthTime").get("value") == "1982"
    assert (
        document.find(".//{*}deceasedTime").get("value") == document.findall(".//{*}td")[1].text == "20210719"
    )
    assert dict(document.find("{*}legalAuthenticator/{*}time").attrib) == {"nullFlavor": "MSK"}
    assert document.find(".//{*}observation/{*}value").get("value") == "90"


def test_attachments_are_cleaned_and_described_as_they_now_are(output):
    note, program = (each["attachment"] for each in resources(output, "bundle.json")[4]["content"])
    for each in (note, program):
        data = base64.b64decode(each["data"])
        assert (each["size"], each["hash"]) == (len(data), clinical.encoded(hashlib.sha1(data).digest()))
    assert (program["contentType"], base64.b64decode(program["data"]).decode()) == ("text/plain", HELD_NOTE)
    text = base64.b64decode(note["data"])
    assert re.fullmatch(rb"\[NAME_.*\] was seen on 2021-07-19 for asthma. Call \[PHONE_\w+\].\n", text)
    media = cda(output).find(".//{*}observationMedia/{*}value")
    assert zlib.decompress(base64.b64decode(media.text), -15) == text
    assert "integrityCheck" not in media.attrib


def test_a_year_is_written_alone_but_in_an_instant(ruled):
    observation = resources(ruled, "bundle.json")[1]
    assert observation["effectivePeriod"] == {"start": "2021", "end": "2021"}
    assert observation["issued"] == "2021-01-01T00:00:00Z"
    assert cda(ruled).find("{*}effectiveTime").get("value") == "2021"
    assert not any(b"Baraboo" in data for data in ruled.files.values())


def test_a_policy_names_fields_by_the_standards_paths(ruled):
    patient, observation, _, medication, *_ = resources(ruled, "bundle.json")
    assert not {"contact", "gender"} & set(patient)
    assert "code" not in medication
    assert observation["contained"][0]["serialNumber"] == "SN77120945"
    assert [each.get("nullFlavor") for each in cda(ruled).iter("{*}telecom")] == ["MSK", "MSK"]
