import hashlib
import json
import re
from datetime import date, timedelta

import pytest

from tests.jobs.running import PINNED_WEEKS, RULES, STAND_IN, mbox, message, readable, tree

POLICY = r"""
version: 1
deny_terms: [Project Bluefin]
allow_terms: [Tidewater Marine LLC]
keep_patterns: ['helpdesk@\S+\.example']
extra_patterns:
  - 'TKT-\d{5}'
  - {pattern: 'BADGE#\w{4}', kind: device}
never_share: [Legal/, '*.key.txt', payrol/]
countries: [DE]
date_order: day_first
fields:
  staff.grade: drop
  staff.handle: username
  staff.Work Phone: keep
  $.orders[*].memo: drop
  orders.depot: drop
  orders.vendor.email: keep
  X-Desk: id
  notes: keep
profile:
  zip3: no
  age_cap: 80
"""
ORDER = {
    "memo": "leave at gate",
    "depot": {"bay": "north", "shelves": ["upper"]},
    "vendor": {"email": "sales@vendor.example"},
    "buyer": {"email": "ilse@northfork.example"},
}
FILES = {
    "terms.txt": "PROJECT BLUEFIN is with Tidewater Marine LLC and Northfork Freight Inc. now.\n",
    "project_bluefin.txt": "Ask helpdesk@northfork.example, not ilse@northfork.example.\n",
    "patterns.txt": "TKT-20931 is about BADGE#x9Qz.\n",
    "national.txt": "Her tax id, as she told us, is 36574261809.\n",
    "dates.txt": "Due on 03/04/2024.\n",
    "staff.csv": "grade,handle,Work Phone,zip,age\nsenior,zephyr9,608-555-0142,53703,84\n",
    "other.csv": "grade,Work Phone\nsenior,608-555-0177\n",
    "orders.json": json.dumps({"orders": [ORDER]}),
    "desk.eml": "X-Desk: window seat\n"
    + message("Attached.", attachment=("door.key.txt", b"under the mat\n")),
    "notes.txt": "Write to ilse@northfork.example.\n",
    "2024/legal/advice.txt": "Settle.\n",
    "door.KEY.txt": "under the mat\n",
}


@pytest.fixture(scope="module")
def job(new_user):
    user = new_user()
    user.write({"policy.yaml": POLICY}, ".")
    return user.scrub(user.write(FILES), *RULES, "--policy", "policy.yaml", "--deal", user.pinned_deal())


def by_kind(text):
    """`[NAME_…]` becomes `<name>`, and an address `<email>`."""
    tagged = re.sub(r"\[([A-Z_]+)_[0-9a-f]{16}\]", lambda found: f"<{found[1].lower()}>", text)
    return re.sub(r"user_\w+@\w+\.invalid", "<email>", tagged)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("terms.txt", "<id> is with Tidewater Marine LLC and <org>. now.\n"),
        ("<id>.txt", "Ask helpdesk@northfork.example, not <email>.\n"),
        ("patterns.txt", "<id> is about <device>.\n"),
        ("national.txt", "Her tax id, as she told us, is <gov_id>.\n"),
        ("dates.txt", f"Due on {date(2024, 4, 3) + timedelta(weeks=PINNED_WEEKS):%d/%m/%Y}.\n"),
        ("staff.csv", "grade,handle,Work Phone,zip,age\n,<username>,608-555-0142,53703,80+\n"),
        ("other.csv", "grade,Work Phone\nsenior,<phone>\n"),
        ("notes.txt", "Write to <email>.\n"),
    ],
)
def test_terms_patterns_and_columns(job, path, expected):
    assert {by_kind(name): by_kind(job.text(name)) for name in job.files}[path] == expected


def test_json_paths_and_headers(job):
    dropped = {"memo": "", "depot": {"bay": "", "shelves": [""]}}
    assert json.loads(by_kind(job.text("orders.json")))["orders"] == [
        ORDER | dropped | {"buyer": {"email": "<email>"}}
    ]
    assert "X-Desk: <id>\n" in by_kind(job.text("desk.eml"))


def test_never_share(job):
    barred = [("2024/legal/advice.txt", "file"), ("door.KEY.txt", "file"), ("desk.eml", "part")]
    assert job.holds == dict.fromkeys(barred, "never_share")
    assert not re.search("legal|under the mat|door", readable(job.files))


def test_a_rule_that_matches_nothing_is_pointed_out(job):
    assert "Warning: These rules of the policy matched nothing: notes, payrol/\n" in job.run.stderr


def test_report_has_the_hash_and_overrides_but_no_term(job):
    profile = job.report["profile"]
    assert profile["policy"]["sha256"] == hashlib.sha256(POLICY.encode()).hexdigest()
    assert (profile["overridden"], profile["fields"]["age_cap"]) == (["age_cap", "zip3"], 80)
    assert not re.search("(?i)bluefin|payrol|TKT-", readable(tree(job.folder)))


ILL = "Ilse Varnhagen was diagnosed with epilepsy last year."
SENSITIVE = {
    "staff.csv": f"full name,note\nIlse Varnhagen,{ILL}\n"
    "Corwin Blakeslee,He is a devout Catholic\nOda Brekke,Drives\n",
    "two.mbox": mbox(ILL, "Pallets are in bay four."),
    "one.mbox": mbox(ILL),
    "one.jsonl": json.dumps({"note": ILL}) + "\n",
    "note.txt": ILL,
    "desk.log": f"12:00:01 INFO started\n12:00:02 INFO {ILL}\n",
    "dated.txt": "Due on 2024-03-15.\n",
}


@pytest.fixture(scope="module")
def claimed(new_user):
    user = new_user()
    policy = {"profile": {"fallback_allowed": True, "dates": "keep"}}
    user.write({"claim.json": json.dumps({"version": 1, "detectors": "ner", "policy": policy})}, ".")
    flags = ("--claim", "claim.json", "--detectors", "rules", "--release", "sensitive_held:religion")
    return user.scrub(user.write(SENSITIVE), *flags)


def test_a_record_is_held_alone_and_a_file_when_nothing_is_left(claimed):
    records = [(path, "record") for path in ("staff.csv", "two.mbox", "desk.log")]
    files = [(path, "file") for path in ("one.mbox", "one.jsonl", "note.txt")]
    assert claimed.holds == dict.fromkeys([*records, *files], "sensitive_held:health")
    assert set(claimed.files) == {"staff.csv", "two.mbox", "desk.log", "dated.txt"}
    assert "epilepsy" not in readable(claimed.files)
    assert claimed.text("two.mbox").count("Subject: ") == 1
    assert claimed.text("desk.log") == "12:00:01 INFO started\n"


def test_a_released_record_ships_clean(claimed):
    assert re.fullmatch(
        f"full name,note\n{STAND_IN},He is a devout Catholic\n{STAND_IN},Drives\n", claimed.text("staff.csv")
    )
    assert claimed.report["profile"]["released"] == ["sensitive_held:religion"]
    assert claimed.report["privacy"]["sensitive"]["released"] == {"religion": "<11"}


def test_a_claim_sets_the_job_and_flags_win(claimed):
    assert (claimed.report["profile"]["id"], claimed.report["engine"]["mode"]) == ("strict", "rules")
    assert claimed.report["profile"]["overridden"] == ["dates", "fallback_allowed"]
    assert claimed.text("dated.txt") == SENSITIVE["dated.txt"]


def test_explain_says_why_a_file_is_held(claimed):
    run = claimed.user.run("explain", "source/note.txt", "--claim", "claim.json", "--detectors", "rules")
    assert "The file would be held." in run.stdout
    assert "--release sensitive_held:health" in run.stdout
    assert "Sensitive (health): «diagnosed with» in: Ilse Varnhagen was " in run.stdout
