"""A document with planted values in its header, its narrative and an embedded file."""

import base64
import zlib

from scrubgate.parser.walk import Planted


def canary(values: Planted) -> bytes:
    given, _, family = values.name.rpartition(" ")
    letter = base64.b64encode(zlib.compress(f"Refund to {values.iban}\n".encode())).decode()
    return f"""<ClinicalDocument xmlns="urn:hl7-org:v3">
  <recordTarget><patientRole>
    <id root="2.16.840.1.113883.4.1" extension="{values.ssn}"/>
    <telecom value="mailto:{values.email}"/>
    <patient><name><given>{given}</given><family>{family}</family></name></patient>
  </patientRole></recordTarget>
  <component><structuredBody><component><section>
    <text>
      <paragraph>{values.name}</paragraph>
      <paragraph>Phone: {values.phone[:6]}<content ID="rest">{values.phone[6:]}</content></paragraph>
    </text>
    <entry><observationMedia classCode="OBS" moodCode="EVN">
      <value mediaType="text/plain" representation="B64" compression="ZL">{letter}</value>
    </observationMedia></entry>
  </section></component></structuredBody></component>
</ClinicalDocument>
""".encode()
