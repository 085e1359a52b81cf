import pytest

from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure
from tests.parser import clinical
from tests.recheck.checking import findings, readings

PHONE = "608-867-2231"
SNOMED = 'codeSystem="2.16.840.1.113883.6.96"'


def resource(**members):
    return clinical.as_json({"resourceType": "Observation", **members})


def document(body):
    return f'<ClinicalDocument xmlns="urn:hl7-org:v3">{body}</ClinicalDocument>'


@pytest.mark.parametrize(
    "content",
    [
        resource(text={"div": "<div>608-<b>867</b>-2231</div>"}),
        resource(text={"div": f"<div>{PHONE}<br></div>"}),
        resource(text={"div": f'<div><a title="Call {PHONE}"/></div>'}),
        resource(valueAttachment={"data": clinical.encoded(PHONE.encode())}),
        resource(extension=[{"url": "urn:x", "valueBase64Binary": clinical.encoded(PHONE.encode())}]),
        resource(code=clinical.concept(clinical.SNOMED, PHONE, "Asthma")),
        resource(subject={"reference": f"Patient?telecom={PHONE}"}),
        resource(**{PHONE: True}),
        b'{"resourceType":"Observation","a":"%s","a":"none"}' % PHONE.encode(),
        f'<Patient xmlns="http://hl7.org/fhir"><telecom><value value="{PHONE}"/></telecom></Patient>',
        document("<text>608-<content>867</content>-2231</text>"),
        document(f"<!-- {PHONE} -->"),
        document(f"<?note {PHONE}?>"),
        document(f'<telecom value="tel:{PHONE}"/>'),
        document(f'<code code="{PHONE}" {SNOMED}/>'),
        document(f'<templateId root="1.2.3" extension="{PHONE}"/>'),
        document(f"<entry>{PHONE}<act/></entry>"),
        document(f'<text representation="B64">{clinical.encoded(PHONE.encode())}</text>'),
    ],
    ids=range(18),
)
def test_a_value_is_found_wherever_it_stands(content):
    assert findings(content) == [("phone", PHONE)]


def test_a_compressed_note_is_read():
    assert any(reading.text == clinical.NOTE.decode() for reading in readings(clinical.SUMMARY))


def test_a_time_is_read_as_its_day():
    content = document('<time value="202103150930-0600"/><birthTime value="19820405"/><time value="2021"/>')
    assert findings(content) == [("date", "2021-03-15"), ("dob", "1982-04-05")]


def test_codes_and_versions_of_templates_are_syntax():
    texts = {
        reading.text
        for content in (clinical.SUMMARY, clinical.as_lines(clinical.OBSERVATION, clinical.CONDITION))
        for reading in readings(content)
    }
    assert "MR48213377" in texts
    assert not texts & {"19291007", "2015-08-01", "120.50", clinical.LOINC}


def test_a_drug_code_as_long_as_a_personal_number_is_read_but_is_no_finding():
    code = "0069-2587-10"
    content = document(f'<code code="{code}" codeSystem="2.16.840.1.113883.6.69"/>')
    assert code in {reading.text for reading in readings(content)}
    assert findings(content) == []


@pytest.mark.parametrize(
    "content",
    [
        resource(valueAttachment={"data": "not base64!"}),
        document('<text representation="B64" compression="DF">AAAA</text>'),
    ],
    ids=range(2),
)
def test_a_file_that_does_not_decode_is_refused(content):
    with pytest.raises(FileFailure) as failure:
        readings(content)
    assert failure.value.code == FAILURE_MALFORMED
