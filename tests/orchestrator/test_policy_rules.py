import pytest

from scrubgate.orchestrator.field_rules import FieldRules
from scrubgate.orchestrator.never_share import NeverShare
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_KEY, ROLE_PROSE
from scrubgate.wire import Hint

RULES = {"phone": "drop", "staff.phone": "keep", "$.orders[*].buyer": "name", "vendor": "keep", "#3": "id"}


@pytest.mark.parametrize(
    ("file", "hint", "action"),
    [
        ("staff.csv", Hint(ROLE_FIELD, "Phone", "Phone"), "keep"),
        ("Staff.csv.gz", Hint(ROLE_FIELD, "PHONE", "PHONE"), "keep"),
        ("customers.csv", Hint(ROLE_FIELD, "Phone", "Phone"), "drop"),
        ("customers.csv", Hint(ROLE_FIELD, "Phone model", "Phone model"), None),
        ("customers.csv", Hint(ROLE_KEY, "Phone", "Phone"), None),
        ("customers.csv", Hint(ROLE_FIELD, "", "#3"), "id"),
        ("a.json", Hint(ROLE_FIELD, "phone", "company.staff.phone"), "keep"),
        ("a.json", Hint(ROLE_FIELD, "first", "orders.buyer.first"), "name"),
        ("a.json", Hint(ROLE_FIELD, "phone", "orders.buyer.phone"), "drop"),
        ("a.json", Hint(ROLE_FIELD, "email", "vendor.email"), None),
        ("vendor.txt", Hint(ROLE_PROSE), None),
        ("phone.csv", Hint(ROLE_FIELD, "model", "model"), None),
    ],
)
def test_field_rules(file, hint, action):
    assert FieldRules(RULES).action(hint, [file]) == action


@pytest.mark.parametrize(
    ("pattern", "barred", "free"),
    [
        ("legal", "2024/Legal/advice.txt", "paralegal/advice.txt"),
        ("./hr/pay/", "hr/pay/march.csv", "hr/payments.csv"),
        ("/hr/pay", "hr/pay/march.csv", "pay/march.csv"),
        ("hr\\pay", "hr/pay/march.csv", "hr/march.csv"),
        ("*.PEM", "it/keys/server.pem", "it/keys/server.pem.txt"),
        ("**/hr/**/*.csv", "hr/staff.csv", "sales/staff.csv"),
        ("hr/**", "hr/2024/staff.csv", "chr/staff.csv"),
        ("[old] pay", "[old] pay/march.csv", "new pay/march.csv"),
        ("Verträge", "Vertra\u0308ge/a.txt", "Vertrieb/a.txt"),
    ],
)
def test_never_share(pattern, barred, free):
    rules = NeverShare([pattern])
    assert (rules.bars(free), rules.unused) == (False, {pattern})
    assert (rules.bars(barred), rules.unused) == (True, set())
