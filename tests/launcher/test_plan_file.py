import json
import os

import pytest

from scrubgate.errors import JobFailure
from scrubgate.launcher.plan import Pin, Plan
from scrubgate.launcher.plan_file import read_plan

JOB = "0123456789abcdef" * 2
GOOD = {"models": ["ner-a"], "pins": [["vault.example", "192.0.2.7", 443]], "audit": False}


def pinned(host="vault.example", address="192.0.2.7", port=443):
    return GOOD | {"pins": [[host, address, port]]}


def write(folder, plan):
    folder.mkdir()
    (folder / "plan.json").write_text(plan if isinstance(plan, str) else json.dumps(plan))
    return folder


def test_a_good_plan_is_read(tmp_path):
    write(tmp_path / JOB, GOOD)
    assert read_plan(tmp_path, JOB) == Plan(("ner-a",), (Pin("vault.example", "192.0.2.7", 443),))


@pytest.mark.parametrize(
    "plan",
    [
        "",
        "[" * 9000,
        json.dumps(GOOD) + " " * 20_000,
        [GOOD],
        GOOD | {"image": "other"},
        {"models": [], "pins": []},
        GOOD | {"audit": 1},
        *(GOOD | {"models": each} for each in ("ner-a", ["../keys"], ["ner-a", "ner-a"], [["ner-a"]])),
        GOOD | {"models": ["speech"]},
        GOOD | {"pins": GOOD["pins"] * 33},
        GOOD | {"pins": ["abc"]},
        *(pinned(host=each) for each in ("", "a b", "a\n", "a:b", "-a", "é.example", "a" * 254)),
        *(pinned(address=each) for each in ("2001:db8::1", "192.0.2.0/24", "192.0.2.07", 7, "host-gateway")),
        *(
            pinned(address=each)
            for each in ("127.0.0.11", "169.254.1.1", "0.0.0.0", "224.0.0.1", "255.255.255.255")
        ),
        *(pinned(port=each) for each in (0, 65536, "443", True, 443.0)),
    ],
    ids=lambda plan: str(plan)[-70:],
)
def test_any_other_plan_is_refused(tmp_path, plan):
    write(tmp_path / JOB, plan)
    with pytest.raises(JobFailure):
        read_plan(tmp_path, JOB)


@pytest.mark.parametrize("job_id", ["launcher", JOB.upper(), JOB + "\n", JOB[1:], f"../{JOB}"])
def test_a_job_id_is_not_a_path(tmp_path, job_id):
    (tmp_path / "exchange").mkdir()
    write(tmp_path / "exchange" / job_id, GOOD)
    with pytest.raises(JobFailure, match="32 lower-case hex"):
        read_plan(tmp_path / "exchange", job_id)


@pytest.mark.parametrize("trick", ["linked folder", "linked file", "pipe", "absent"])
def test_the_plan_is_a_plain_file_in_a_plain_folder(tmp_path, trick):
    elsewhere, folder = write(tmp_path / "elsewhere", GOOD), tmp_path / JOB
    if trick == "linked folder":
        folder.symlink_to(elsewhere)
    else:
        folder.mkdir()
    if trick == "linked file":
        (folder / "plan.json").symlink_to(elsewhere / "plan.json")
    if trick == "pipe":
        os.mkfifo(folder / "plan.json")
    with pytest.raises(JobFailure, match="plain JSON file"):
        read_plan(tmp_path, JOB)
