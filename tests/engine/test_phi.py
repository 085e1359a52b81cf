import pytest

from deid_engine import phi


@pytest.mark.parametrize(
    ("texts", "labels", "expected"),
    [
        (["Type 2 diabetes (E11.9), ICD-10: I10, and S72.001A."], [], {"icd": 3}),
        (["Billed CPT 99213 and HCPCS code J1100."], [], {"cpt": 2}),
        (["CHIEF COMPLAINT: cough.\r\nSee the discharge\r\nsummary."], [], {"terms": 2}),
        (
            ["Protected by 42 C.F.R. Part 2.", "methadone maintenance", "alcohol use disorder"],
            [],
            {"part2": 3},
        ),
        (["I10", "E119", "99213", "Ann"], ["icd10_code", "CPTCode", "name"], {"icd": 2, "cpt": 1}),
        (["x"], ["admission_date", "AttendingPhysician"], {"terms": 2}),
        (["I10", "99213"], ["bay", "zip"], {}),
        (["Upgrade to V10.2, see cell B12, ship to 99213. Part 2 of the talk."], [], {}),
        (["chief", "complaint"], [], {}),
        (["E11.9 " * 100], [], {"icd": 15}),
    ],
)
def test_count(texts, labels, expected):
    assert phi.count(texts, labels) == expected


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({}, (0, False, 0, False)),
        ({"files": 1}, (25, True, 0, False)),
        ({"mrn": 500}, (30, False, 0, False)),
        ({"mrn": 7, "terms": 3}, (24, False, 0, False)),
        ({"mrn": 8, "terms": 1}, (25, True, 0, False)),
        ({"mrn": 9, "part2": 2}, (27, False, 2, False)),
        ({"part2": 3}, (0, False, 3, True)),
        (dict.fromkeys(["files", "mrn", "npi", "icd", "cpt", "terms"], 99), (240, True, 0, False)),
    ],
)
def test_signal(counts, expected):
    assert phi.signal(counts) == expected
