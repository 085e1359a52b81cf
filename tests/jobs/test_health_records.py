"""Real jobs over what HL7 v2, X12, FHIR and C-CDA have in common."""

import json
import re

import pytest
from fhir.resources.R4B import get_fhir_model_class
from lxml import etree

from scrubgate.orchestrator.path_names import split_suffix
from tests.jobs.running import RULES, STAND_IN, User
from tests.parser.clinical import as_lines, ccda
from tests.parser.hl7_and_x12 import hl7, interchange, transaction

LOINC, NDC = "http://loinc.org", "http://hl7.org/fhir/sid/ndc"
MRN = {"system": "https://fhir.stbrendans.example/mrn", "value": "A100"}
PATIENT = {
    "resourceType": "Patient",
    "extension": [
        {"url": "http://hl7.org/fhir/StructureDefinition/patient-religion", "valueString": "Baptist"}
    ],
    "identifier": [MRN, {"system": "http://hl7.org/fhir/sid/us-ssn", "value": "531228410"}],
    "name": [{"family": "Varnhagen", "given": ["Odalys"]}],
    "telecom": [{"system": "phone", "value": "6088672231"}],
}
PUBLIC_CODES = ["0085-1132-01", "00085113201", "20301004", "4281910001241017", "162673000"]
MISPLACED = ["531228410", "219-09-9991", "(301)555-0177", "Varnhagen"]
OBSERVATION = {
    "resourceType": "Observation",
    "status": "final",
    "code": {"coding": [{"system": NDC, "code": code} for code in PUBLIC_CODES + MISPLACED]},
    "subject": {"reference": "Patient?identifier={system}|{value}".format(**MRN)},
    "valueQuantity": {"value": 6088672231, "unit": "1"},
    "note": [{"text": r"{\rtf1 Var{\b nhagen} called.}"}],
}
DEVICE = {
    "resourceType": "Device",
    "manufacturer": "Halvorsen Medical",
    "modelNumber": "HX 200 of Varnhagen",
    "owner": {"display": "Halvorsen Medical"},
}
ANSWERS = [
    {"resourceType": "Flag", "status": "active", "code": {"text": text}, "subject": {"display": "n/a"}}
    for text in ("a@northfork.example", "b@northfork.example", "c@northfork.example", "Fall@risk")
]
SIGNATURE = {("summary.xml", "part"): "unsupported_format"}
FILES = {
    "admission.hl7": hl7(
        "MSH|^~\\&|EPIC|ER",
        "SFT|Halvorsen Medical|1.2|Halvorsen Medical Suite",
        "PID|1||||Snow^Rose" + "|" * 12 + "CAT^Catholic^HL70006",
        "OBX|1|CE|1^Site^L||2^Tidewater fever^SCT",
        "OBX|2|TX|3^Note^L||Came to the ER from Tidewater.",
        "IN1|1|||Tidewater Inc",
        "OBX|3|FT|4^Report^L||{\\E\\rtf1 Varn\\E\\b hagen\\E\\b0  is well.\\E\\par No fever.}",
    ),
    "enrolment.edi": interchange(
        "BE",
        "005010X220A1",
        transaction("834", "0001", "NM1*PR*2*MEDICARE", "DMG*D8*19710523*F**:RET:2106-3", "REF*LU*11"),
    ),
    "records.ndjson": as_lines(PATIENT, OBSERVATION, DEVICE, *ANSWERS),
    "summary.xml": ccda(
        '<religiousAffiliationCode code="1013" displayName="Christian"/>'
        "<manufacturerModelName>Halvorsen Medical</manufacturerModelName>"
        '<code code="531228410" codeSystem="2.16.840.1.113883.6.1"/>'
        "<text><table><tr><th>Name</th><th>Dose</th><th>NDC</th><th>Policy ID</th></tr>"
        "<tr><td>Aranesp Singleject</td><td>1</td><td>0085-1132-01</td><td>1138345</td></tr></table></text>"
    ),
}


def scrubbed(tmp_path_factory, policy, *flags, files=FILES):
    user = User(tmp_path_factory.mktemp("home"))
    (path := user.home / "policy.yaml").write_text(policy)
    return user.scrub(user.write(files), *RULES, "--policy", path, "--json", *flags)


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    return scrubbed(tmp_path_factory, "profile: {surrogates: realistic}", "--linkage")


@pytest.fixture(scope="module")
def holding(tmp_path_factory):
    return scrubbed(tmp_path_factory, "profile: {special_categories: hold}")


def records(output):
    return list(map(json.loads, output.text("records.ndjson").splitlines()))


def test_everything_ships_valid_and_clean_with_surrogates(output):
    assert (set(FILES) <= set(output.files), output.holds) == (True, SIGNATURE)
    for record in records(output):
        get_fhir_model_class(record["resourceType"]).model_validate(record)
    gone = re.compile(r"(?i)hagen|odalys|531228410|6088672231|219-09|555-0177|stbrendans|1138345|rtf")
    assert {name: found for name in FILES if (found := gone.findall(output.text(name)))} == {}


def test_public_codes_stay(holding):
    codes = [each["code"] for each in records(holding)[1]["code"]["coding"]]
    assert codes[: len(PUBLIC_CODES)] == PUBLIC_CODES
    assert set(codes).isdisjoint(MISPLACED)
    assert "<td>Aranesp Singleject</td><td>1</td><td>0085-1132-01</td>" in holding.text("summary.xml")
    assert "*:RET:2106-3~\nREF*LU*11~" in holding.text("enrolment.edi")


def test_a_reference_by_a_local_identifier_resolves(output):
    patient, observation, *_ = records(output)
    expected = "Patient?identifier={system}|{value}".format(**patient["identifier"][0])
    assert observation["subject"]["reference"] == expected


def test_a_maker_stays_though_it_is_a_company_of_the_job(holding):
    device = records(holding)[2]
    assert device["manufacturer"] == "Halvorsen Medical" != device["owner"]["display"]
    assert re.fullmatch(r"HX 200 of \d{15}", device["modelNumber"])
    assert "SFT|Halvorsen Medical|1.2|Halvorsen Medical Suite" in holding.text("admission.hl7")
    assert ">Halvorsen Medical<" in holding.text("summary.xml")


def test_a_department_a_public_programme_and_a_coded_term_are_no_companies(holding):
    assert "2^Tidewater fever^SCT" in holding.text("admission.hl7")
    assert re.search(f"Came to the ER from {STAND_IN}", holding.text("admission.hl7"))
    assert "*MEDICARE~" in holding.text("enrolment.edi")


def test_values_in_one_place_say_nothing_of_the_next(holding):
    assert records(holding)[-1]["code"]["text"] == "Fall@risk"


def test_rtf_ships_as_its_words(holding):
    assert re.search(rf"\|{STAND_IN} is well.\\.br\\No fever.\r", holding.text("admission.hl7"))
    assert re.fullmatch(f"{STAND_IN} called.", records(holding)[1]["note"][0]["text"])


def test_a_religion_that_is_held_goes_alone(output, holding):
    religion = re.compile("CAT|Baptist|1013|Christian")
    names = [name for name in FILES if religion.search(output.text(name))]
    assert names == ["admission.hl7", "records.ndjson", "summary.xml"]
    assert holding.holds == SIGNATURE | {(name, "record"): "sensitive_held:religion" for name in names}
    assert not any(religion.search(holding.text(name)) for name in names)
    assert len(records(holding)) == len(records(output))
    masked = etree.fromstring(holding.files["summary.xml"]).find(".//{*}religiousAffiliationCode")
    assert dict(masked.attrib) == {"nullFlavor": "MSK"}


def test_only_what_is_written_is_counted(tmp_path_factory):
    message = hl7("MSH|^~\\&", "PID|1||||Snow^Rose||||||||^PRN^PH^^^608^8672231")
    output = scrubbed(tmp_path_factory, "{}", files={"a.hl7": message})
    assert output.run.json["removed"] == {"name": 2, "phone": 1}


@pytest.mark.parametrize("extension", [".hl7", ".x12", ".edi", ".ccda"])
def test_a_file_that_is_named_after_someone_keeps_its_extension(extension):
    assert split_suffix(f"varnhagen{extension}") == ("varnhagen", extension)
