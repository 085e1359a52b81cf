"""One real job over HL7 v2 and X12. hl7apy and pyx12 judge what it writes."""

import base64
import io
import json
import re
from datetime import date, timedelta

import pytest
from hl7apy.consts import VALIDATION_LEVEL
from hl7apy.parser import parse_message
from pyx12.params import params
from pyx12.x12n_document import x12n_document
from stdnum import luhn

from tests.jobs.running import PINNED_WEEKS, RULES, STAND_IN, User
from tests.parser import hl7_and_x12 as samples
from tests.parser.hl7_and_x12 import hl7, interchange

ABUSE = "CHILD SEXUAL ABUSE MATERIAL WAS FOUND ON HIS PHONE"
WRAPPED = re.sub(".{80}", "\\g<0>\r\n", samples.CLAIMS.replace("\n", ""))
MESSAGES = {"admission.hl7": samples.ADMISSION, "results.hl7": samples.RESULTS, "old.hl7": samples.OLD}
INTERCHANGES = {
    "claims.txt": samples.CLAIMS,
    "hospital.837": samples.INSTITUTIONAL,
    "remittance.835": samples.REMITTANCE,
    "enrolment.edi": samples.ENROLMENT,
    "inquiry.x12": samples.INQUIRY,
    "answer.x12": samples.ANSWER,
    "partly.x12": interchange("HC", "005010X222A1", samples.claim(note=ABUSE), samples.claim("0002")),
}
FILES = {
    **MESSAGES,
    **INTERCHANGES,
    "local.dat": "\x0b" + samples.LOCAL + "\x1c\r",
    "wrapped.txt": WRAPPED,
    "order.edi": samples.ORDER,
    "windows.hl7": samples.RESULTS.replace("\r", "\r\n").encode("utf_16"),
    "batch.hl7": hl7("FHS|^~\\&|||||20240115", "BHS|^~\\&")
    + samples.RESULTS
    + hl7(f"NTE|1||{ABUSE}")
    + samples.ADMISSION
    + hl7("BTS|2", "FTS|1"),
    "note.txt": "spoke to odalys about 55120934",
}
SECRETS = (
    "varnhagen odalys renate quennell thaddeus blakeslee corwin halloran ignatius snow rose tidewater "
    "northfork brightwater larkspur quarry foundry 55120934 5512093 219-09-999 219099999 5550177 -0177 "
    "-0188 5550166 5550199 -0142 20770 710523 681104 19211104 90017745 V512 1245319599 1679576722 "
    "20017734 7700123 550017 99120044 880123 990456 771200456 77120045 7741 1234987 011000015 021000021 "
    "7700412345 8800567890 HUNTER2 240115 2024011 20231220 01/14/2024 "
)


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("health"))
    return user.scrub(user.write(FILES), *RULES, "--deal", user.pinned_deal())


def shifted(day):
    return (date.fromisoformat(day) + timedelta(weeks=PINNED_WEEKS)).strftime("%Y%m%d")


def rows(output, name):
    text = output.text(name)
    is_x12 = text.startswith("ISA")
    return [line.strip().split("*" if is_x12 else "|") for line in text.split("~" if is_x12 else "\r")]


def row(output, name, *opening):
    return next(each for each in rows(output, name) if tuple(each[: len(opening)]) == opening)


def x12_errors(text, charset):
    settings, report = params(), io.StringIO()
    settings.set("charset", charset)
    is_valid = x12n_document(settings, io.StringIO(text), None, None, fd_json=report)
    return is_valid, re.findall(r'"err_str": ("(?:\\.|[^"])*")', json.dumps(json.loads(report.getvalue())))


def test_every_file_ships_and_only_the_forbidden_records_are_held(output):
    assert output.files.keys() == FILES.keys()
    assert {file for file, _ in output.holds} == {"batch.hl7", "partly.x12"}


@pytest.mark.parametrize("name", FILES)
def test_nothing_identifying_is_left(output, name):
    text = output.files[name].decode("utf_16" if name == "windows.hl7" else "utf_8")
    text = re.sub(r"(?<=Base64\^)[^|]+", lambda found: base64.b64decode(found[0]).decode(), text)
    text = re.sub(r"(?i)[0-9a-f]{16}|(?<=[A-Z][-_])[0-9a-f]{10}", "", text).lower()
    assert [secret for secret in SECRETS.lower().split() if secret in text] == []


@pytest.mark.parametrize("name", MESSAGES)
def test_hl7apy_accepts_each_message_strictly(output, name):
    for text in (FILES[name], output.text(name)):
        assert parse_message(text, validation_level=VALIDATION_LEVEL.STRICT).validate()


@pytest.mark.parametrize("name", INTERCHANGES)
def test_pyx12_accepts_each_interchange_in_the_character_set_that_it_came_in(output, name):
    charset = "E" if "@" in FILES[name] else "B"
    # The basic set has no `^`, which pyx12 then refuses even as a delimiter.
    for text in (FILES[name], output.text(name)):
        assert x12_errors(text.replace("*^*", "*!*"), charset) == (True, [])


def test_a_wrapped_file_is_unwrapped_and_says_the_same(output):
    assert re.sub("[\r\n]", "", output.text("wrapped.txt")) == output.text("claims.txt").replace("\n", "")


def test_codes_and_measurements_stay(output):
    for name, kept in {
        "results.hl7": [line for line in samples.RESULTS.split("\r") if line.startswith(("OBX|2", "OBX|3"))]
        + [
            "1975-2^Bilirubin.total^LN||1.1|mg/dL^^UCUM|0.3-1.2|N",
            "2028-9^Asian^CDCREC",
            "Margins are clear.",
        ],
        "admission.hl7": ["20301004^Dysphasia^SCT", "AL1|1|DA|70618^Penicillin^RXNORM|SV|Hives"],
        "local.dat": ["|Y|E11.9^Type 2 diabetes mellitus^I10\r\x1c\r"],
        "claims.txt": [
            "HI*ABK:J020*ABF:Z1159~",
            "SV1*HC:99213:25*125.5*UN*1***1~",
            "PXC*207Q00000X",
            "BRACE~",
        ],
        "order.edi": ["PO1*1*120*EA*9.25**UP*012345678905~", "TDS*1110000~"],
    }.items():
        assert [each for each in kept if each not in output.text(name)] == []


def test_dates_move_together_and_births_keep_their_year(output):
    assert row(output, "results.hl7", "MSH")[6] == shifted("20240115") + "093000-0400"
    assert row(output, "results.hl7", "OBX", "4")[5] == shifted("20231220")
    assert row(output, "local.dat", "ZPI")[4] == shifted("20240110")
    assert row(output, "results.hl7", "PID")[7] == "1971"
    assert int(row(output, "admission.hl7", "NK1")[16]) > 1930
    assert row(output, "admission.hl7", "OBX")[5] == "90"
    assert row(output, "claims.txt", "ISA")[9] == shifted("20240115")[2:]
    assert row(output, "claims.txt", "DTP", "472")[3] == f"{shifted('20240112')}-{shifted('20240114')}"
    assert row(output, "claims.txt", "DMG")[2] == "19710101"
    assert row(output, "enrolment.edi", "BGN")[5] == "ET"


def test_one_value_has_one_stand_in_everywhere(output):
    family, given, *_ = row(output, "results.hl7", "PID")[5].split("^")
    assert re.fullmatch(STAND_IN, family)
    assert family != given
    assert given in output.text("note.txt")
    assert row(output, "claims.txt", "NM1", "IL")[3] == family.strip("[]").upper().replace("_", "-")
    assert row(output, "claims.txt", "CLM")[1] == row(output, "remittance.835", "CLP")[1]
    assert row(output, "claims.txt", "ISA")[6].strip() == row(output, "claims.txt", "NM1", "41")[9]
    assert row(output, "remittance.835", "BPR")[10] == "1" + row(output, "enrolment.edi", "N1", "IN")[4]


def test_an_npi_is_still_ten_digits_with_its_check_digit(output):
    billing, rendering = (row(output, "claims.txt", "NM1", code)[9] for code in ("85", "82"))
    assert billing == row(output, "remittance.835", "PLB")[1] != rendering
    assert all(len(npi) == 10 and luhn.is_valid("80840" + npi) for npi in (billing, rendering))


def test_counts_agree_after_a_hold(output):
    assert [each[0] for each in rows(output, "batch.hl7")].count("MSH") == 1
    assert row(output, "batch.hl7", "BTS") == ["BTS", "1"]
    assert row(output, "partly.x12", "GE")[1] == "1"
