"""A patient's record in FHIR and in C-CDA. Everyone in it is invented."""

import base64
import hashlib
import json
import zlib

PATIENT_UUID = "7d3f1c52-9b0e-4a67-8c21-5e9a0f4b6d18"
NOTE = b"Odalys Varnhagen was seen on 2021-03-15 for asthma. Call 608-867-2231.\n"
PROGRAM = b"\x7fELF\x02\x01\x01" + bytes(200)
LOINC, SNOMED, UCUM = "http://loinc.org", "http://snomed.info/sct", "http://unitsofmeasure.org"
CORE = "http://hl7.org/fhir/StructureDefinition/"
MRN = {"system": "https://records.example/mrn", "value": "MR48213377"}
NPI = {"system": "http://hl7.org/fhir/sid/us-npi", "value": "1902938475"}
PRESSURE = "Systolic blood pressure"


def encoded(data):
    return base64.b64encode(data).decode()


def concept(system, code, display):
    return {"coding": [{"system": system, "code": code, "display": display}], "text": display}


def attachment(data, media_type):
    digest = encoded(hashlib.sha1(data).digest())
    return {"contentType": media_type, "data": encoded(data), "size": len(data), "hash": digest}


PATIENT = {
    "resourceType": "Patient",
    "id": "pat-55012",
    "meta": {"versionId": "MTYxNTgwMjQwMDAwMDAwMA", "lastUpdated": "2021-03-15T10:00:00.120-05:00"},
    "text": {
        "status": "generated",
        "div": '<div xmlns="http://www.w3.org/1999/xhtml"><p>Odalys <b>VARN</b>HAGEN &amp; family</p>'
        "<table><tr><td>Date of birth</td><td>5 April 1982</td></tr></table>"
        '<a href="Organization/northfork">Northfork Pulmonary Clinic</a></div>',
    },
    "extension": [
        {"url": f"{CORE}patient-mothersMaidenName", "valueString": "Okonkwo"},
        {"url": f"{CORE}patient-birthPlace", "valueAddress": {"city": "Baraboo", "state": "WI"}},
        {"url": "https://records.example/ext/pharmacy-note", "valueString": "ask okonkwo on 608-867-2231"},
    ],
    "identifier": [MRN, {"system": "http://hl7.org/fhir/sid/us-ssn", "value": "531228410"}],
    "name": [{"family": "Varnhagen", "given": ["Odalys", "Marit"], "prefix": ["Ms."]}],
    "telecom": [
        {"system": "phone", "value": "6088672231"},
        {"system": "email", "value": "odalys@tidewater.example"},
    ],
    "gender": "female",
    "birthDate": "1982-04-05",
    "_birthDate": {
        "extension": [{"url": f"{CORE}patient-birthTime", "valueDateTime": "1982-04-05T14:35:00-06:00"}]
    },
    "address": [
        {
            "extension": [
                {
                    "url": f"{CORE}geolocation",
                    "extension": [
                        {"url": "latitude", "valueDecimal": 43.074761},
                        {"url": "longitude", "valueDecimal": -89.383761},
                    ],
                }
            ],
            "line": ["18 Alder Row"],
            "city": "Baraboo",
            "state": "WI",
            "postalCode": "53913",
        }
    ],
    "contact": [{"name": {"text": "Tamsin Oyelaran"}}],
    "managingOrganization": {"reference": "Organization/northfork", "display": "Northfork Pulmonary Clinic"},
}
PRACTITIONER = {
    "resourceType": "Practitioner",
    "id": "blakeslee",
    "identifier": [NPI],
    "name": [{"family": "Blakeslee", "given": ["Corwin"]}],
}
ORGANIZATION = {"resourceType": "Organization", "id": "northfork", "name": "Northfork Pulmonary Clinic"}
OBSERVATION = {
    "resourceType": "Observation",
    "id": "systolic",
    "contained": [
        {
            "resourceType": "Device",
            "id": "cuff",
            "manufacturer": "Halvorsen Instruments",
            "serialNumber": "SN77120945",
            "modelNumber": "HX-200",
        }
    ],
    "status": "final",
    "code": concept(LOINC, "8480-6", PRESSURE),
    "subject": {"reference": "Patient/pat-55012", "display": "Odalys Varnhagen"},
    "effectivePeriod": {"start": "2021-01-11T09:30:00-06:00", "end": "2021-03"},
    "issued": "2021-03-15T10:00:00Z",
    "performer": [{"reference": "Practitioner?identifier={system}|{value}".format(**NPI)}],
    "valueQuantity": {"value": 120.5, "unit": "mmHg", "system": UCUM, "code": "mm[Hg]"},
    "note": [{"authorString": "Ilse Brightwater", "text": "Repeated by blakeslee on 15 March 2021"}],
    "device": {"reference": "#cuff"},
}
CONDITION = {
    "resourceType": "Condition",
    "id": "c1",
    # Read as text, the first code is a day in 1929.
    "code": concept(SNOMED, "19291007", "Asthma"),
    "subject": {"reference": "https://fhir.northfork.example/r4/Patient/pat-55012/_history/2"},
    "onsetAge": {"value": 93, "unit": "years", "system": UCUM, "code": "a"},
    "asserter": {"identifier": NPI},
}
MEDICATION = {
    "resourceType": "Medication",
    "id": "albuterol",
    # Read as text, this one is a telephone number.
    "code": concept("http://hl7.org/fhir/sid/ndc", "0069-2587-10", "Albuterol"),
}
DOCUMENT = {
    "resourceType": "DocumentReference",
    "id": "d1",
    "status": "current",
    "subject": {"reference": f"urn:uuid:{PATIENT_UUID}"},
    "date": "2021-03-15T10:00:00Z",
    "content": [
        {"attachment": attachment(NOTE, "text/plain; charset=utf-8")},
        {"attachment": attachment(PROGRAM, "application/octet-stream")},
    ],
}
PROVENANCE = {
    "resourceType": "Provenance",
    "id": "p1",
    "target": [{"reference": "Observation/systolic"}],
    "recorded": "2021-03-15T10:00:00Z",
    "agent": [{"who": {"reference": "Practitioner/blakeslee", "display": "Dr. Corwin Blakeslee"}}],
    "signature": [
        {
            "type": [{"system": "urn:iso-astm:E1762-95:2013", "code": "1.2.840.10065.1.12.1.1"}],
            "when": "2021-03-15T10:00:00Z",
            "who": {"reference": "Practitioner/blakeslee"},
            "data": encoded(b"CN=Corwin Blakeslee"),
        }
    ],
}
TRANSACTION = {
    "resourceType": "Bundle",
    "type": "transaction",
    "link": [
        {"relation": "self", "url": "https://fhir.northfork.example/r4/Patient?family=Varnhagen&_count=5"}
    ],
    "entry": [
        {
            "fullUrl": f"urn:uuid:{PATIENT_UUID}",
            "resource": PATIENT,
            "request": {
                "method": "POST",
                "url": "Patient",
                "ifNoneExist": "identifier={system}|{value}".format(**MRN),
            },
        },
        *(
            {"resource": each, "request": {"method": "PUT", "url": f"{each['resourceType']}/{each['id']}"}}
            for each in (OBSERVATION, CONDITION, MEDICATION, DOCUMENT, PROVENANCE)
        ),
    ],
}


def as_json(value, **options):
    """With a decimal whose last zero says how exact it is."""
    return json.dumps(value, **options).replace("120.5", "120.50").encode()


def as_lines(*resources):
    return b"".join(as_json(each) + b"\n" for each in resources)


FHIR_XML = b"""<?xml version="1.0" encoding="UTF-8"?>
<Patient xmlns="http://hl7.org/fhir">
  <!-- Exported for Odalys -->
  <id value="pat-55012"/>
  <text><status value="generated"/>
    <div xmlns="http://www.w3.org/1999/xhtml"><p>Odalys <b>Varnhagen</b></p></div></text>
  <contained><Organization><id value="o"/><name value="Northfork Pulmonary Clinic"/></Organization>
  </contained>
  <identifier><system value="https://records.example/mrn"/><value value="MR48213377"/></identifier>
  <active value="true"/>
  <name><family value="Varnhagen"/><given value="Odalys"/><given value="Marit"/></name>
  <birthDate value="1982-04-05">
    <extension url="http://hl7.org/fhir/StructureDefinition/patient-birthTime">
      <valueDateTime value="1982-04-05T14:35:00-06:00"/></extension></birthDate>
  <multipleBirthInteger value="2"/>
  <managingOrganization><reference value="#o"/></managingOrganization>
</Patient>
"""


def ccda(body):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<?xml-stylesheet type="text/xsl" href="C:\\Users\\cblakeslee\\CDA.xsl"?>
<!-- Printed for Odalys Varnhagen -->
<ClinicalDocument xmlns="urn:hl7-org:v3" xmlns:sdtc="urn:hl7-org:sdtc"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <typeId root="2.16.840.1.113883.1.3" extension="POCD_HD000040"/>
  <templateId root="2.16.840.1.113883.10.20.22.1.1" extension="2015-08-01"/>
  <templateId root="2.16.840.1.113883.19.77.4"/>
  <id root="{PATIENT_UUID.upper()}"/>
  <code code="34133-9" codeSystem="2.16.840.1.113883.6.1" codeSystemName="LOINC" displayName="Summary"/>
  <title>Summary for Odalys Varnhagen</title>
  <effectiveTime value="20210111093000-0600"/>
  <recordTarget><patientRole>
    <id root="2.16.840.1.113883.19.77" extension="MR48213377" assigningAuthorityName="Northfork"/>
    <id root="2.16.840.1.113883.4.1" extension="531228410"/>
    <addr use="HP"><streetAddressLine>18 Alder Row</streetAddressLine><city>Baraboo</city><state>WI</state>
      <postalCode>53913</postalCode>
      <useablePeriod xsi:type="IVL_TS"><low value="20210315"/></useablePeriod></addr>
    <telecom use="HP" value="tel:+1(608)867-2231"/>
    <telecom value="mailto:odalys@tidewater.example"/>
    <patient>
      <name use="L"><prefix>Ms.</prefix><given>Odalys</given><family qualifier="BR">Okonkwo</family>
        <family>Varnhagen</family></name>
      <birthTime value="198204051435-0600"/>
      <sdtc:deceasedInd value="true"/><sdtc:deceasedTime value="20210315"/>
      <guardian><guardianPerson><name>Tamsin Oyelaran</name></guardianPerson></guardian>
    </patient>
    <providerOrganization><id root="2.16.840.1.113883.19.77"/><name>Northfork Pulmonary Clinic</name>
    </providerOrganization>
  </patientRole></recordTarget>
  <author><time value="202103"/><assignedAuthor><id root="2.16.840.1.113883.4.6" extension="1902938475"/>
    <assignedAuthoringDevice><manufacturerModelName>Halvorsen HX-200</manufacturerModelName>
    </assignedAuthoringDevice></assignedAuthor></author>
  <legalAuthenticator><time value="20210231"/><signatureCode code="S"/>
    <sdtc:signatureText representation="B64">{encoded(b"CN=Corwin Blakeslee")}</sdtc:signatureText>
    <assignedEntity><id nullFlavor="NI"/>
      <assignedPerson><name><given>Corwin</given><family>Blakeslee</family></name></assignedPerson>
    </assignedEntity></legalAuthenticator>
  <component>{body}</component>
</ClinicalDocument>
""".encode()


SUMMARY = ccda(f"""<structuredBody>
  <component><section><title>Medications</title>
    <text><?author Corwin?>
      <paragraph>Ms. <content styleCode="Bold">Varn</content>hagen saw Dr.
            Blakeslee.<br/>Her niece is <linkHtml href="mailto:tamsin@tidewater.example">Tamsin</linkHtml>.
      </paragraph>
      <table><thead><tr><th>Name</th><th>Start date</th><th>Dose</th></tr></thead>
        <tbody><tr ID="row-MR48213377"><td><content ID="drug">Albuterol Sulfate</content></td>
          <td>20210315</td><td>2.50 mg</td></tr></tbody></table>
      <renderMultiMedia referencedObject="scan"/>
    </text>
    <entry><substanceAdministration classCode="SBADM" moodCode="EVN">
      <text><reference value="#row-MR48213377"/></text>
      <effectiveTime xsi:type="IVL_TS"><low value="20210315"/><high nullFlavor="UNK"/></effectiveTime>
      <effectiveTime xsi:type="PIVL_TS" operator="A"><period value="6" unit="h"/></effectiveTime>
      <doseQuantity><low value="2.50" unit="mg"/><high value="2000" unit="ug"/></doseQuantity>
      <consumable><manufacturedProduct><manufacturedMaterial>
        <code code="0069-2587-10" codeSystem="2.16.840.1.113883.6.69" displayName="Albuterol Sulfate">
          <originalText><reference value="#drug"/></originalText></code>
      </manufacturedMaterial></manufacturedProduct></consumable>
      <participant typeCode="LOC"><participantRole classCode="SDLOC">
        <playingEntity><name>Brightwater Annex</name></playingEntity></participantRole></participant>
    </substanceAdministration></entry>
    <entry><observationMedia ID="scan" classCode="OBS" moodCode="EVN">
      <value mediaType="text/plain" representation="B64" compression="DF"
        integrityCheck="{encoded(hashlib.sha1(NOTE).digest())}">
        {encoded(zlib.compress(NOTE, wbits=-15))}</value>
    </observationMedia></entry>
  </section></component>
  <component><section><title>Problems</title><text>Asthma, since the age of 93.</text>
    <entry><observation classCode="OBS" moodCode="EVN">
      <code code="445518008" codeSystem="2.16.840.1.113883.6.96" displayName="Age at onset"/>
      <value xsi:type="PQ" value="93" unit="a"/></observation></entry>
  </section></component>
</structuredBody>""")
