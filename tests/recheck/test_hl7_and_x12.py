import base64

import pytest

from tests.parser.hl7_and_x12 import hl7, interchange, transaction
from tests.recheck.checking import findings, readings

EMAIL = "odalys@northfork.example"
ENCODED = base64.b64encode(f"Write to {EMAIL} today".encode()).decode()


def message(*segments):
    return hl7("MSH|^~\\&", *segments)


def claim(*segments):
    return interchange("HC", "005010", transaction("837", "0001", *segments))


@pytest.mark.parametrize(
    "content",
    [
        message("ZZZ|1|a^b&odalys\\X40\\north\\H\\fork.example"),
        message(f"OBX|1|ED|D||^TEXT^^Base64^{ENCODED[:20]}", f"OBX|2|ED|D||^TEXT^^Base64^{ENCODED[20:]}"),
        message(f"OBX|1|ED|D||^TEXT^^Hex^{EMAIL.encode().hex()}"),
        message(f"NTE|1||one\\.br\\{EMAIL}").encode("utf_16"),
        f"\x0bMSH!$*?%\rPID!1!!$${EMAIL}\r\x1c\r",
        claim(f"PER*IC**EM*{EMAIL[:9]}\r\n{EMAIL[9:]}"),
        claim(f"BDS*B64*{len(ENCODED)}*{ENCODED}"),
        claim(f"BIN*{len(EMAIL) + 2}*~ {EMAIL}"),
        claim() + f"Sent by {EMAIL}",
    ],
)
def test_a_value_is_seen_behind_escapes_and_in_documents(content):
    assert [found for found in findings(content) if found[0] != "date"] == [("email", EMAIL)]


def test_a_compact_date_is_seen_in_any_field_but_a_code():
    content = message("ZZZ|20240115093000-0500|a^b&19710523", "DG1|1||20301004^Dysphasia^SCT")
    assert findings(content) == [("date", "2024-01-15"), ("date", "1971-05-23")]
    seen = [text for _, text in findings(claim("DTP*472*RD8*20240112-20240114", "HI*BR:1:D8:20240110"))]
    assert seen == ["2024-01-15", "2024-01-15", "2024-01-12", "2024-01-14", "2024-01-10"]


def test_bare_digits_are_an_ssn_where_the_standard_says_so():
    assert findings(message("PID" + "|" * 19 + "219099999")) == [("ssn", "219099999")]
    assert ("ssn", "219099999") in findings(claim("REF*SY*219099999"))


def test_stand_ins_in_capitals_are_shown_as_stand_ins():
    assert "[GOV_ID_0123456789abcdef]" in [
        each.text for each in readings(claim("REF*EI*GOV-ID-0123456789ABCDEF"))
    ]
