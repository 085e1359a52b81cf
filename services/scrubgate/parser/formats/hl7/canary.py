"""A message with planted values in typed fields, behind escapes and in an embedded document."""

import base64

from scrubgate.parser.walk import Planted


def canary(values: Planted) -> bytes:
    given, _, family = values.name.rpartition(" ")
    document = base64.b64encode(f"Refunds go to {values.iban}.".encode()).decode()
    ssn = values.ssn.replace("-", "\\X2D\\")
    segments = (
        "MSH|^~\\&|||||||ORU^R01||P|2.5.1",
        f"PID|1||||{family}^{given}||||||||^NET^Internet^{values.email}",
        f"NTE|1||Seen by {values.name}\\.br\\Phone: {values.phone}",
        f"OBX|1|ED|||^TEXT^^Base64^{document}",
        f"ZPI|1|SSN {ssn}",
    )
    return "".join(f"{segment}\r" for segment in segments).encode()
