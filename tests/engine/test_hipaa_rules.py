"""The rules that only some profiles run. «...» marks what must be found, and nothing else may be."""

import pytest

from deid_engine import clinical, data
from deid_engine.kinds import Kind
from deid_engine.passage import Passage, Role
from deid_engine.rules import RuleSet
from deid_engine.survey import Settings, Survey
from tests.engine.test_rules import GROUPS, STAND_INS, merged, rewritten, unmark

RULES = RuleSet(groups=GROUPS)
OWN = {rule["id"] for group in GROUPS for rule in data.load(f"patterns_{group}")["rules"]}

FOUND = [
    "Seen at «St. Brannock's Hospital», then The «Alder Creek Medical Center» and «PELL GENERAL HOSPITAL».",
    "Referred to «Children's Hospital of Tarnwick» by the «Harrow & Pell Cancer Institute».",
    "She visited our «Tarnwick downtown clinic» and the «5th avenue clinic».",
    "He was admitted to «TMHC» and transferred to «Pell General» on the same day.",
    "Tx'd at «Tarnwick», seen @ «Pell», then by a nurse at «St. Brannock’s».",
    "ARRIVED BY CAR AT «PELL CLINIC» TODAY",
    "Facility: «Maple Hollow»\nOn «Ward 4B», «room 312», «bed 2». Room: «4-12»",
    "Lives off «Quillon Street» in «Harrow County», near the «Village of Tarnwick»; census tract «4021.03».",
    "«93»F with cough. A «94» M presents. Pt «95»y. Mrs. Pell, «96», fell. Varón de «97» años.",
    "Her page is «https://care.example/visit/marit?x=1». See («www.marit.example/blog»).",
    "Claim # «C-99120», specimen no. «44-1029», CSN «700123456», (ID: «98765»), voiceprint ID «VP-2291».",
    "Filed under «QX-789012», slide «S21-44871».",
    "UDI «(01)00643169007222(17)160128(21)BOA5Z», pacemaker no. «PJN123456», SN: «88213-A4».",
    "Admitted in «March», again last «December», and from «May» to «June».",
    "«3/14» 0700 alert. POD#2 («3/16»). Catheter placed «3/5», removed «3/7». LMP «1/22», flare «11/2».",
    "xfer from «mercy» general to «5 west», then seen at «st brannock». Plan group «004471».",
    "Thank you for seeing Gus, who will be «95» soon. His wife, b. «1930», is well.",
    "It began in «Q3» 2021, the «summer» of 2022, and on «Christmas Eve».",
]
FIELDS = [
    ("facility_name", "«Maple Hollow»"),
    ("Room", "«312»"),
    ("encounter_id", "«88120331»"),
    ("Id", "«1d604da9-9a81-4ba9-80c2-de3375d59b40»"),
    ("pat_id", "«P100231»"),
    ("ENC_CSN", "«700418823»"),
    ("hadm_id", "«2841177»"),
    ("CLM_ID", "«542192281063886»"),
    ("unit", "«4 North»"),
    ("itemid", "220045"),
    ("apgar", "8/9"),
    ("concept_id", "201826"),
    ("system", "https://care.example/mrn"),
    ("facility", "auth"),
]
ORDINARY = [
    "Brief Hospital Course\nFollow up in Cardiology Clinic, or in the HIV clinic. Admitted to ICU.",
    "Discharged to a Skilled Nursing Facility. Seen at Urgent Care. The hospital and our clinic agree.",
    "Temp 101 F, fever to 102F, T 99F, (98 F oral temperature aside: 90 years ago). Room air, bed 2 times.",
    "CP 8/10, grip 4/5, 2/6 murmur, Apgars 8/9, BiPAP 12/5, 1/2 tab, 10/20 mg, 2/12 nodes, seen in 3/14 too.",
    "Admitted to the general ward. She will be 90% covered. Control group 2 did well.",
    "Switched to St. John's wort. Pain was evaluated at Baseline and at Week 4.",
    "Federally Qualified Health Center Patient. First Alternate Healthcare Agent. NAME A HEALTHCARE PROXY.",
    "Coded as CPT-99213, E11.9, NDC-00093, LOINC 2160-0 and rs429358.",
    "http://loinc.org http://terminology.hl7.org/CodeSystem/v2-0203 https://care.example/fhir/ValueSet/a",
    "You may march in August Pell's parade. Christmas disease. Give 5 mg Q4 hours. May Pell called.",
]


def found(text, label=""):
    return merged(hit for hit in RULES.find(text, label) if hit.rule in OWN)


@pytest.mark.parametrize(("label", "case"), [*(("", case) for case in FOUND), *FIELDS])
def test_value_is_found_exactly(label, case):
    text, spans = unmark(case)
    assert [text[start:end] for start, end in found(text, label)] == [text[start:end] for start, end in spans]
    assert [hit for hit in RuleSet().find(text, label) if hit.rule in OWN] == []


@pytest.mark.parametrize("text", ORDINARY + STAND_INS)
def test_nothing_is_found(text):
    assert [text[start:end] for start, end in found(text)] == []


@pytest.mark.parametrize("case", FOUND)
def test_rewritten_text_is_clean(case, monkeypatch):
    monkeypatch.setattr("tests.engine.test_rules.RULES", RULES)
    assert found(rewritten(unmark(case)[0])) == []


def test_every_rule_has_a_case():
    cases = [*(("", case) for case in FOUND), *FIELDS]
    assert {hit.rule for label, case in cases for hit in RULES.find(unmark(case)[0], label)} >= OWN


@pytest.mark.parametrize(
    ("passage", "goes"),
    [
        (Passage("born in 1935"), True),
        (Passage("born in 1936"), False),
        (Passage("1929", Role.NUMBER, "birth_year"), True),
        (Passage("1929", Role.FIELD, "DOB"), True),
        (Passage("1980", Role.FIELD, "DOB"), False),
        (Passage("1929", Role.FIELD, "built"), False),
        (Passage("ninety-two", Role.FIELD, "age"), True),
        (Passage("89yo"), False),
    ],
)
def test_only_what_tells_an_age_over_the_cap_goes(passage, goes):
    [spans] = Survey(Settings(this_year=2026), {}, lambda text: "en").detect([passage]).spans
    assert [span.kind in (Kind.AGE, Kind.DOB) for span in spans] == [True] * goes


@pytest.mark.parametrize(("role", "goes"), [(Role.NUMBER, False), (Role.FIELD, True)])
def test_a_link_stays_only_as_the_vocabulary_of_a_format(role, goes):
    passage = Passage("https://care.example/fhir/diet", role, path="Patient.extension.url")
    [spans] = Survey(Settings(rule_groups=GROUPS), {}, lambda text: "en").detect([passage]).spans
    assert bool(spans) is goes


def test_a_drug_is_known_by_its_stem_and_a_name_is_not():
    assert all(map(clinical.is_term, ["lisinopril", "rivaroxaban", "nivolumab", "copd"]))
    assert not any(map(clinical.is_term, ["april", "caine", "justin", "katharine", "martinez"]))


def test_a_number_shaped_like_a_drug_code_goes_only_beside_a_bank_or_a_phone():
    assert [hit.value for hit in RuleSet().find("Send it to my bank, 0052-7731-08.")] == ["0052-7731-08"]
    assert RuleSet().find("Dispensed 0052-7731-08 today.") == []
