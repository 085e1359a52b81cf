"""A job in shards gives what one orchestrator gives."""

import contextlib
import csv
import io
import json
import re
import shutil
import subprocess
import zipfile

import pytest

from scrubgate import storage
from scrubgate.cli.main import scrubgate
from scrubgate.launcher import process
from scrubgate.launcher.plan import Plan
from scrubgate.step_names import Step
from scrubgate.steps import courier, cutting, driver
from scrubgate.steps.driver import SteppedSession
from scrubgate.steps.one_machine import one_after_another
from scrubgate.v1.orchestrator_pb2 import MODE_SCRUB, RunRequest
from tests.jobs.lending import borrowing
from tests.jobs.running import COMPANY, RULES, STAND_IN, Output, mbox, tree

FILLER = "The pallets left the yard on time, and the driver signed for them. "
GIVEN = ("Orla", "Tobiah", "Isaura", "Perrin", "Marisol", "Corwin")
FAMILIES = ("Quennell", "Delmonte", "Oakhollow", "Ketterby", "Varnhagen", "Blakeslee")
COUNTS = ("source", "shipped", "held", "holds", "removed", "formats", "credentials", "linkage", "phi")


def archive(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as zipped:
        for name, text in members.items():
            zipped.writestr(zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0)), text)
    return content.getvalue()


def both_ways(user, source, *flags):
    deal = user.pinned_deal()
    shutil.copytree(deal, user.home / "twin")
    whole = user.scrub(source, *RULES, "--json", "--deal", "twin", *flags, out="whole")
    return whole, user.scrub(source, *RULES, "--json", "--deal", deal, "--shards", "3", *flags)


@pytest.fixture
def in_this_process(user, lender, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", user.environment["XDG_CONFIG_HOME"])
    if lender:
        monkeypatch.setattr(process, "launched", borrowing(lender.homes))


def card_of(output):
    return output.report["quality"], {**output.report["dataCard"], "bytes": None}


def test_three_shards_give_the_files_holds_and_counts_of_one_job(user):
    source = shutil.copytree(COMPANY, user.home / "source", ignore=shutil.ignore_patterns("*.png"))
    user.write(
        {
            "a/staff.csv": "full name,note\n" + f"Marisol Ketterby,{FILLER * 300}\n",
            "b/note.txt": FILLER * 300 + "ask marisol ketterby about 03/04/2024",
            "c/Marisol Ketterby.txt": FILLER * 300 + "Signed on 25/12/2023.",
            "c/marisol ketterby.TXT": "Its name is the same once it is clean.",
            "c/box.zip": archive({"Ketterby/memo.txt": "For Marisol."}),
            "c/broken.zip": b"PK\3\4 and no more",
            "repository/README": "Write to tobiah@fernhollow.example",
        }
    )
    (source / "empty").mkdir()
    git = (
        "git",
        "-C",
        source / "repository",
        "-c",
        "user.name=Tobiah Quennell",
        "-c",
        "user.email=t@q.example",
    )
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Begin"]):
        subprocess.run([*git, *command], check=True)
    whole, sharded = both_ways(user, source, "--linkage")

    def without_drawn_ids(files):
        return {
            path: sorted(re.sub(rb"person_\w+", b"", data).splitlines()) if "__linkage__" in path else data
            for path, data in files.items()
        }

    assert "Surveying in 3 shards" in sharded.run.stderr
    assert without_drawn_ids(sharded.files) == without_drawn_ids(whole.files)
    assert b"ketterby" not in b"".join(sharded.files.values()).lower()
    assert (sharded.clean / "empty").is_dir()
    assert sharded.holds == whole.holds != {}
    assert card_of(sharded) == card_of(whole)
    assert [sharded.run.json[key] for key in COUNTS] == [whole.run.json[key] for key in COUNTS]
    assert user.run("verify", "out").status == 0
    assert not tree(user.home / "deal/vault/jobs")

    # The map has what every shard removed.
    later = user.write({"later.txt": "marisol ketterby met tobiah quennell"}, "later")
    text = user.scrub(later, *RULES, "--deal", "deal", out="later-out").text("later.txt")
    assert not re.search("ketterby|quennell", text)


@pytest.mark.usefixtures("in_this_process")
def test_huge_files_are_cut_and_joined_unless_a_piece_would_lose_its_header(user, monkeypatch, capsys):
    monkeypatch.setattr(cutting, "_ROW_BYTES_CHECKED", 1 << 10)
    people = [
        f"{given} {family}{end}" for given in GIVEN for family in FAMILIES for end in ("", "ley", "son")
    ]
    rows = io.StringIO()
    table = csv.writer(rows, delimiter=";")
    table.writerow(["keyholder email", "full name", "note"])
    table.writerows([f"k{n}@northfork.example", "Orla Vantreese", f'"{n}";\n{FILLER}'] for n in range(200))
    observation = (
        '{"resourceType": "Observation", "id": "o%d", "status": "final", "code": {"text": "Pulse"}}\n'
    )
    sound = {
        "tickets.csv": "\ufeff" + rows.getvalue(),
        "pulse.ndjson": "".join(observation % n for n in range(200)),
    }
    doubtful = {
        "table.log": "time,full name,notes\n"
        + "".join(f"10:00 am,{name},the pallets left the yard on time\n" for name in people[::2]),
        "two.csv": "product,amount,notes\nKettle,4,red\nPot,5,blue\n\nfull name,amount,notes\n"
        + "".join(f"{name},4,the pallets left the yard on time\n" for name in people[1::2]),
    }
    source = user.write(sound | doubtful)
    whole = user.scrub(source, *RULES, "--json", "--deal", user.pinned_deal(), out="whole")
    cuts = []

    def in_two_shards(entries, shards, cut):
        pieces = [cut(entry, 2) for entry in entries]
        cuts.append({each[0].entry.path for each in pieces if len(each) > 1})
        return [[each[shard] for each in pieces if each[shard:]] for shard in range(2)]

    monkeypatch.setattr(driver, "shared_out", in_two_shards)
    user.write({"deal.json": (user.home / "deal/deal.json").read_bytes()}, "twin")
    arguments = [
        "scrub",
        source,
        user.home / "out",
        *RULES,
        "--json",
        "--deal",
        user.home / "twin",
        "--shards",
        2,
    ]
    scrubgate.main(list(map(str, arguments)), standalone_mode=False)
    result = json.loads(capsys.readouterr().out)
    assert cuts == [{*sound, *doubtful}, {*sound}]
    assert (sharded := Output(user, source, "out", None)).files == whole.files
    assert card_of(sharded) == card_of(whole)
    assert not re.search("|".join(FAMILIES).encode(), b"".join(whole.files.values()))
    assert [result[key] for key in COUNTS] == [whole.run.json[key] for key in COUNTS]
    assert user.run("verify", "out").status == 0


@pytest.mark.parametrize(
    "overrides", [{"stand_ins": "random"}, {"stand_ins": "random", "surrogates": "realistic"}]
)
def test_what_is_drawn_is_drawn_once_for_all_shards(user, overrides):
    text = "name,email\nOrla Vantreese,orla@fernhollow.example\nTobiah Quennell,tq@fernhollow.example\n"
    source = user.write({f"{name}.csv": text for name in "ab"})
    user.write({"policy.yaml": json.dumps({"profile": overrides})}, ".")
    flags = (*RULES, "--policy", "policy.yaml", "--deal", "deal")
    sharded = user.scrub(source, *flags, "--shards", "2")
    assert sharded.text("a.csv") == sharded.text("b.csv")
    assert "Vantreese" not in sharded.text("a.csv")
    assert user.scrub(source, *flags, out="later").files == sharded.files


def scrub_request(job_id):
    return RunRequest(
        job_id=job_id,
        mode=MODE_SCRUB,
        claim_json='{"profile": "standard", "detectors": "rules"}',
        data_key=bytes(32),
        path_key=bytes(32),
        stand_in_digits=16,
        ephemeral=True,
    )


@pytest.mark.usefixtures("in_this_process")
@pytest.mark.parametrize(("detectors", "sets"), [("rules", [(), ()]), ("ner", [("ner-b",), (), ("ner-b",)])])
def test_one_machine_shares_services_among_shards_and_keeps_no_step_on_disk(user, detectors, sets):
    source = user.write(dict.fromkeys(("a.txt", "b.txt"), FILLER * 2000))
    vault, job_id, events = storage.place_at(user.home / "vault"), "a" * 32, []

    @contextlib.contextmanager
    def launch(launch_id, plan):
        events.append(plan.models)
        with process.launch(launch_id, plan) as services:
            yield services
            assert sum(map(len, tree(services.orchestrator).values())) < len(FILLER * 1000)
        events.append("stopped")

    request = scrub_request(job_id)
    request.claim_json = request.claim_json.replace("rules", detectors)
    with (
        one_after_another(launch, vault) as run_stage,
        SteppedSession(vault, run_stage, job_id, Plan(models=sets[0]), 2) as session,
    ):
        session.source = str(source)
        assert session.run(request, lambda reply: None)["shipped"]["files"] == 2
    assert events == [event for models in sets for event in (models, "stopped")]


def test_a_shard_that_runs_twice_repeats_nothing_and_a_changed_file_is_held(user, monkeypatch):
    """Each shard has services of its own, as in a cluster."""
    monkeypatch.setenv("XDG_CONFIG_HOME", user.environment["XDG_CONFIG_HOME"])
    files = {"a.mbox": mbox(FILLER * 20), "b.txt": "ask ilse varnhagen", "c.txt": "Ring 415-555-0134."}
    source = user.write(files)
    vault, out, job_id = storage.place_at(user.home / "vault"), storage.place_at(user.home / "out"), "a" * 32

    def run_stage(stage, cancelled):
        for shard in range(stage.shards):
            with process.launch(job_id, stage.plan) as services:
                courier.run(vault, job_id, stage.key, stage.step, shard, services, cancelled)

    def with_a_retry(stage, cancelled):
        run_stage(stage, cancelled)
        if stage.step is Step.REWRITE:
            assert (user.home / "out/clean/c.txt").exists()
            user.write({"c.txt": "Ring Marisol Ketterby."})
            run_stage(stage, cancelled)

    with storage.claim_out(out, job_id), SteppedSession(vault, with_a_retry, job_id, Plan(), 2) as session:
        session.source, session.out = str(source), str(out)
        result = session.run(scrub_request(job_id), lambda reply: None)
        assert not (user.home / "out/clean/__report__").exists()
        storage.write_out(session.take(), out, job_id)
    assert result["holds"]["files"] == {"source_changed": 1}
    assert re.fullmatch(f"ask {STAND_IN}", (user.home / "out/clean/b.txt").read_text())
    assert sorted(path.name for path in (user.home / "out/clean").iterdir()) == [
        "__report__",
        "a.mbox",
        "b.txt",
    ]
    assert user.run("verify", "out").status == 0
    assert not tree(user.home / "vault")
