"""A bundle with planted values in typed elements, a narrative and an attachment."""

import base64
import json

from scrubgate.parser.walk import Planted


def canary(values: Planted) -> bytes:
    given, _, family = values.name.rpartition(" ")
    patient = {
        "resourceType": "Patient",
        "id": "canary",
        "text": {
            "status": "generated",
            "div": f'<div xmlns="http://www.w3.org/1999/xhtml"><p>{values.name}</p>'
            f"<p>Write to {values.email[:3]}<b>{values.email[3:]}</b></p></div>",
        },
        "identifier": [{"system": "http://hl7.org/fhir/sid/us-ssn", "value": values.ssn}],
        "name": [{"text": values.name, "family": family, "given": [given]}],
        "telecom": [{"system": "phone", "value": values.phone}],
    }
    letter = {
        "resourceType": "Binary",
        "contentType": "text/plain",
        "data": base64.b64encode(f"Refund to {values.iban}\n".encode()).decode(),
    }
    entries = [{"resource": patient}, {"resource": letter}]
    return json.dumps({"resourceType": "Bundle", "type": "collection", "entry": entries}).encode()
