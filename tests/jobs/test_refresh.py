"""A deal keeps what its jobs detected, so a refresh or a resumed job detects only in what is new."""

import json
import signal
import time

from tests.jobs.running import RULES, mbox, tree

DEAL = ("--deal", "deal", "--json")
BODIES = [f"Pallet {number} of the spring order left the yard. " * 8 for number in range(40)]
SOURCE = {
    "mail.mbox": mbox(*BODIES),
    "staff.csv": "name,desk\nOrla Vantreese,4\nTobiah Quennell,5\nIsaura Delmonte,6\n",
    "note.txt": "ask marisol ketterby, and write to orla@fernhollow.example",
    "keys.csv": "wrangler,door\nPerrin Oakhollow,north\n",
}


def characters(output):
    return output.run.json["characters"]


def findings(user):
    return [path for path in (user.home / "deal/vault/findings").rglob("*") if path.is_file()]


def test_a_refresh_detects_only_in_what_changed_and_rewrites_everything(user):
    source = user.write(SOURCE)
    first = user.scrub(source, *RULES, *DEAL, out="first")
    assert characters(first)["reused"] == 0
    assert "marisol ketterby" in first.text("note.txt")

    again = user.scrub(source, *RULES, *DEAL, out="again")
    assert characters(again)["reused"] == characters(again)["read"] == characters(first)["read"]
    assert again.files == first.files
    assert again.run.json["removed"] == first.run.json["removed"]

    # The mailbox loses its first message, so every other one has a new number.
    mail = SOURCE["mail.mbox"]
    shorter = mail[mail.index("\nFrom ilse") + 1 :].replace("Pallet 20 ", "Crate 20 ")
    user.write({"mail.mbox": shorter, "new.csv": "name\nMarisol Ketterby\n"})
    refresh = user.scrub(source, *RULES, *DEAL, out="refresh")
    assert 0.9 < characters(refresh)["reused"] / characters(refresh)["read"] < 1
    assert "ketterby" not in refresh.text("note.txt")
    assert "Crate 20" in refresh.text("mail.mbox")

    kept = b"".join(tree(user.home / "deal").values()).lower()
    assert not any(value in kept for value in (b"vantreese", b"fernhollow", b"ketterby"))


def test_an_upgrade_or_a_new_policy_removes_an_earlier_miss(user):
    source, packages = user.write(SOURCE), user.modified_packages()
    assert "Oakhollow" in user.scrub(source, *RULES, *DEAL, out="before").text("keys.csv")

    columns = packages / "deid_engine/data/columns.json"
    columns.write_text(columns.read_text().replace('"surname"', '"surname", "wrangler"', 1))
    upgraded = user.scrub(source, *RULES, *DEAL, out="upgraded")
    assert characters(upgraded)["reused"] == 0
    assert "Oakhollow" not in upgraded.text("keys.csv")

    with (packages / "deid_engine/survey.py").open("a") as code:
        code.write("# A later release.\n")
    assert characters(user.scrub(source, *RULES, *DEAL, out="patched"))["reused"] == 0

    policy = {"extra_patterns": [{"pattern": "Pallet [0-9]+", "kind": "id"}]}
    user.write({"policy.yaml": json.dumps(policy)}, ".")
    stricter = user.scrub(source, *RULES, *DEAL, "--policy", "policy.yaml", out="stricter")
    assert "Pallet 7" not in stricter.text("mail.mbox")


def test_a_killed_job_goes_on_where_it_stopped_and_damaged_findings_are_made_again(user):
    line = "2024-03-15T10:00:00Z session {0} opened for user{0}@northfork.example on the north gate\n"
    source = user.write({"gate.log": "".join(map(line.format, range(20_000)))})
    user.pinned_deal()
    run = user.start("scrub", source, "out", *RULES, *DEAL)
    assert run.reaches("Detecting")
    while len(findings(user)) < 4:
        time.sleep(0.005)
    run.process.send_signal(signal.SIGKILL)
    run.finish()
    assert not (user.home / "out").exists()

    damaged = max(findings(user), key=lambda path: path.name)
    damaged.write_bytes(damaged.read_bytes()[:-1])
    resumed = user.scrub(source, *RULES, *DEAL)
    assert 0 < characters(resumed)["reused"] < characters(resumed)["read"]

    user.write({"deal.json": (user.home / "deal/deal.json").read_bytes()}, "fresh")
    assert resumed.files == user.scrub(source, *RULES, "--deal", "fresh", out="uninterrupted").files
