"""A claim with planted values in typed elements, in notes and in an attachment, wrapped at 80 columns."""

import base64

from scrubgate.parser.walk import Planted


def canary(values: Planted) -> bytes:
    given, _, family = values.name.rpartition(" ")
    document = base64.b64encode(f"Refunds go to {values.iban}.".encode()).decode()
    segments = (
        f"ISA*00*{'':10}*00*{'':10}*ZZ*{'A':15}*ZZ*{'B':15}*240315*1200*^*00501*000000001*0*T*:",
        "GS*HC*AA*BB*20240315*1200*1*X*005010X222A1",
        "ST*837*0001",
        f"NM1*IL*1*{family}*{given}",
        f"PER*IC*{values.name}*EM*{values.email}*TE*{values.phone}",
        f"NTE*ADD*SSN {values.ssn}",
    )
    text = "".join(f"{segment}~" for segment in segments)
    lines = [text[start : start + 80] for start in range(0, len(text), 80)]
    trailers = f"BDS*B64*{len(document)}*{document}~SE*6*0001~GE*1*1~IEA*1*000000001~"
    return ("\n".join(lines) + trailers).encode()
