"""A structured report, with planted values in its header and deep in its content."""

from pydicom import uid

from scrubgate.parser.formats.dicom.elements import Tree, encoded, file_head
from scrubgate.parser.walk import Planted


def report_canary(values: Planted) -> bytes:
    given, _, family = values.name.rpartition(" ")
    content = Tree().put(ValueType="TEXT", TextValue=f"SSN {values.ssn}, pay to {values.iban}")
    for _ in range(3):
        content = Tree().put(ValueType="CONTAINER", ContentSequence=[content])
    report = content.put(
        SOPClassUID=uid.BasicTextSRStorage,
        SOPInstanceUID="2.25.1",
        PatientName=f"{family}^{given}",
        PatientTelephoneNumbers=values.phone,
        PatientComments=f"Write to {values.email} today",
        SpecificCharacterSet="ISO_IR 192",
    )
    return file_head(report, uid.ImplicitVRLittleEndian) + encoded(report, is_implicit=True)
