import base64
import hashlib
import json
from importlib import resources
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrubgate.recheck.task import rules_hash
from tests.recheck.checking import findings

HEX = "4111111111111111"  # A stand-in's digits can spell a valid card.
ADDRESS = "orla.finch@example.org"

# The value stands between « and ».
VALUES = {
    "secret": [
        "key «AKIA" + "Q3ZT7WNB5RD2KX6M»",
        "«ghp_" + "a1B2c3D4e5F6" * 3 + "»",
        "«eyJhbGciOiJub25lIn0.eyJzdWIiOiI0MiJ9.c2lnbmF0dXJlc2lnbmF0dXJl»",
        "-----BEGIN RSA PRIVATE KEY-----\n«" + "MIIEow1B" * 8 + "»\n",
        "Authorization: Bearer «9fK2mQ7xLp4Rt8Vw1Zb6Nc3»",
        "postgres://app:«Wren4Lantern»@db/orders",
        "Server=db;Pwd=«Heron!Kite31»;Pooling=true",
        "DB_PASSWORD=«q8Zr41LmXw»",
        'api_key = "«7Hq2Lm9Xw4Rt6Zb1Nc»"',
    ],
    "email": [
        f"write to <«{ADDRESS}»>.",
        "😀😀 «zoë@müller.example» 😀",
        f"[NAME_{HEX}] «{ADDRESS}»",
        "?to=«orla%40example.org»&x=1",
        "«orla%2540example.org»",
        "«orla&#64;example&period;org»",
        "«orla=40example=2Eorg»",
        "x " * 32 + "«orla@exam=\r\nple.org»",
        "«orla\u200b@\u200bexample.org»",
        "«orla＠example.org»",
        "«orla\\u0040example.org»",
        f"blob «{base64.b64encode(ADDRESS.encode()).decode()}» end",
    ],
    "phone": [
        "«(415) 555-0142»",
        "«415.555.0142»",
        "«+44 20 7946 0958»",
        "«+14155550142»",
        "Tel: «4155550142»",
    ],
    "ssn": ["«531-22-8410»", "SSN: «531228410»", "«531\u201122\u20118410»"],
    "health_id": ["NPI «1234567893»", "MRN: «A00482913»", "NHS number «943 476 5919»"],
    "card": ["«4111 1111 1111 1111» 12/29", "paid with «5555555555554444»", "«3782 822463 10005»"],
    "iban": ["«GB82 WEST 1234 5698 7654 32»", "to «DE89370400440532013000»."],
    "ip": [
        "from «203.0.113.9» port 22",
        "ip=«240.17.3.9»",
        "«255.12.3.9»",
        "«10.0.0.5»:8080",
        "http://«8.8.4.4»/",
        "[«2001:db8::7f3a»]:443",
        "«2001:db8:1:2:3:4:5:6»",
    ],
    "dob": ["DOB: «03/14/1974»", "born on «14 March 1974»"],
    "date": [
        "«2021-03-14»T09:30:00Z",
        "date=«2021-03-14»",
        "report_«2021-03-14».txt",
        "Sun, «14 Mar 2021» 09:30:00 -0800 (PST)",
        "Sunday, «March 14th, 2021»",
        "«March 14,\n2021»",
        "the «14th day of March, 2021»",
        "[«14/Mar/2021»:09:30:00 +0000]",
        "«14-MAR-21»",
        "«14.03.2021»",
        "«14. März 2021»",
        "«3/14/2021»",
        "«03/14/21»",
        "due «3/14/21»",
        "«3/14/21» 9:30 AM",
        "«20210314»T093000Z",
        "Sun «Mar 14» 09:30:00 2021",
        "DOB: «1974-01-01»",  # A typed birth date cut to its year, which the orchestrator can explain.
    ],
    "url_param": ["/reset?token=«9fK2mQ7xLp4Rt8»&x=1", "/join?a=1&last_name=«Finch»"],
}

HARMLESS = [
    f"[CARD_{HEX}] CARD_{HEX} [PHONE_4155550142] [UK_NINO_{HEX}]",
    f"user_{HEX}@{HEX}.invalid <{HEX}@{HEX}.invalid> https://{HEX}.invalid/ support@{HEX}.invalid",
    f"user_{HEX}%40{HEX}.invalid",
    f"password: [SECRET_{HEX}] password=SECRET_{HEX} Bearer [SECRET_{HEX}]",
    f"?token=[URL_PARAM_{HEX}]&username=%5BURL_PARAM_{HEX}%5D&token=URL%5FPARAM%5F{HEX}",
    f"password=&#91;SECRET_{HEX}&#93; postgres://app:[SECRET_{HEX}]@{HEX}.invalid/db",
    "SSN: [SSN_5312284100] MRN: [MRN_0048291300] born 1974, aged 90+, in 770XX",
    "password = os.environ['DB_1'] password=${PASS1} password: changeme1 password = new_value2",
    "password: required\nCACHE_PASSWORD=\nCACHE_V2_ENABLED=1\npassword = config.db1.value",
    "api_key = YOUR_API_KEY_0123456789 ?token={token} ?username=USERNAME",
    "icon@2x.png lodash@4.17.21 git@github.com:a/b.git user@example.com getty@tty1.service",
    "sd_IN@devanagari.UTF-8",
    "1.2.3.4 version 52.1.0.7 Chrome/120.0.6.71 1.3.6.1.4.1.311 Section 12.3.1.2 300.1.1.1",
    "127.0.0.1 0.0.0.0 255.255.255.0 224.0.0.251 192.168.0.0/16 ::1 std::vector 12:30:45",
    "1712340987618 4111111111111112 9111111111111110 0.4111111111111111 order 4111111111111111",
    "4155550142 531228410 000-12-3456 part no. 415-555-0142 +0100 2021 123 +12 345 678",
    "GB83 WEST 1234 5698 7654 32, NPI 1234567890",
    "March 2021, Mar 14 09:30:00, 10/20/30, 2021-13-40, 31/31/2021, 1970-01-01, Version: 2012-10-17",
]


@pytest.mark.parametrize(("kind", "marked"), [(kind, text) for kind in VALUES for text in VALUES[kind]])
def test_value_is_found_exactly(kind, marked):
    value = marked.partition("«")[2].partition("»")[0]
    assert findings(marked.replace("«", "").replace("»", ""), "note.md") == [(kind, value)]


@pytest.mark.parametrize("text", HARMLESS)
def test_stand_ins_and_look_alikes_are_not_findings(text):
    assert findings(text, "note.md") == []


@pytest.mark.parametrize(
    ("label", "value", "kind"),
    [
        ("password", "Fern!29", "secret"),
        ("client_secret", "7Hq2Lm9Xw4Rt6Zb1Nc", "secret"),
        ("SSN", "531228410", "ssn"),
        ("mrn", "00482913", "health_id"),
        ("npi", "1234567893", "health_id"),
        ("dateOfBirth", "1974-03-14", "dob"),
        ("release_date", "2021-03-14", "date"),
        ("card", 4111111111111111, "card"),
        ("paid", "4111111111111111", "card"),
        ("password", f"[SECRET_{HEX}]", None),
        ("dob", "1974", None),
        ("ssn", 531228410, None),
        ("card", 378282246310005, None),
        ("order_id", "4111111111111111", None),
        ("version", "52.1.0.7", None),
    ],
)
def test_label_decides(label, value, kind):
    assert findings(json.dumps([{label: value}] * 2)) == ([(kind, str(value))] * 2 if kind else [])


def test_nothing_is_found_across_two_readings():
    assert findings('["password:", "q8Zr41LmXw", "March 14,", "2021", "orla", "@example.org"]') == []


@given(st.text("0123456789abcdef", min_size=16, max_size=16), st.sampled_from([10, 16]))
def test_no_stand_in_is_a_finding(digits, length):
    token = digits[:length]
    text = f"SSN: [SSN_{token}] pwd=SECRET_{token} user_{token}@{token}.invalid ?token=[URL_PARAM_{token}]"
    assert findings(f"{text}\n{quote(text)}") == []


@given(st.lists(st.sampled_from(["%41", "&amp;", "\u200b", "ﬁ", "😀", "=3D", "é", "%C3%A9", " "])), st.data())
def test_decoded_finding_maps_to_its_encoded_stretch(noise, data):
    spellings = [st.sampled_from([char, f"%{ord(char):02X}", f"&#{ord(char)};"]) for char in ADDRESS]
    encoded = "".join(data.draw(spelling) for spelling in spellings)
    assert ("email", encoded) in findings(f"{''.join(noise)} {encoded} {''.join(noise)}", "note.md")


def test_hash_is_of_the_rule_file():
    content = resources.files("scrubgate.recheck").joinpath("rules.json").read_bytes()
    assert rules_hash() == hashlib.sha256(content).hexdigest()
