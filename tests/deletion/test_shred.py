"""Destroying the keys: asking first, crashes, wrapped deals and the certificate."""

import base64
import contextlib
import json
import os
import shutil
import signal

import pytest
from click.testing import CliRunner

from deid_engine.report import envelope, schema
from deid_engine.report.certificate import ENDED, SURVIVES, Key
from scrubgate import custody, key_files, ledger, signing_key
from scrubgate.cli.main import scrubgate
from scrubgate.deletion import shredding
from scrubgate.errors import JobFailure
from scrubgate.launcher import signing
from tests.jobs.running import RULES, tree

NAME = "Ilse Varnhagen"


def sign(payload):
    schema.parse_any(payload)
    return envelope.seal(payload, signing_key.read_seed(signing_key.ensure_key()))


@pytest.fixture(autouse=True)
def in_this_process(tmp_path, monkeypatch):
    """The confined signer takes seconds to start. The tests that run the command as a user have it."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setattr(signing, "confined_signer", lambda: contextlib.nullcontext(sign))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def deal(user):
    """As an earlier release left it."""
    return user.pinned_deal()


def run(*arguments, typed=""):
    return CliRunner().invoke(scrubgate, list(map(str, arguments)), input=typed, catch_exceptions=False)


def stand_ins(*flags):
    answer = run("lookup", "--deal", "deal", "--json", *flags, typed=NAME)
    assert answer.exit_code == 0, answer.stderr
    return json.loads(answer.stdout)["stand_ins"]


@pytest.mark.parametrize(
    ("typed", "flags", "status"), [("n\n", [], 1), ("\n", [], 1), ("y\n", ["--lookup-key"], 2)]
)
def test_nothing_goes_unless_it_is_confirmed_and_in_order(deal, typed, flags, status):
    before = tree(deal)
    assert run("shred", "--deal", deal, *flags, typed=typed).exit_code == status
    assert tree(deal) == before


def test_a_script_is_told_of_the_flag(deal, user):
    refused = user.run("shred", "--deal", deal)
    assert (refused.status, "--yes" in refused.error, shredding.is_left(deal, Key.DATA)) == (2, True, True)


@pytest.mark.parametrize("command", ["shred", "lookup", "log"])
def test_a_mistyped_folder_is_not_made_a_deal(tmp_path, command):
    assert "is not a deal" in run(command, "--deal", "dael", typed=NAME).stderr
    assert not (tmp_path / "dael").exists()


def test_no_copy_of_the_key_stays_in_the_folder_or_behind_a_link(deal, tmp_path):
    key = json.loads((deal / "deal.json").read_bytes())["data_key"].encode()
    for name in (".tmpk3v9", "deal.json~"):
        shutil.copy(deal / "deal.json", deal / name)
    (deal / "deal.json").rename(tmp_path / "secret")
    (deal / "deal.json").symlink_to(tmp_path / "secret")
    assert run("shred", "--deal", deal, typed="y\n").exit_code == 0
    assert not any(
        each in content for each in (key, base64.b64decode(key)) for content in tree(tmp_path).values()
    )


def test_no_copy_of_the_lookup_key_stays_either(deal):
    assert run("shred", "--deal", deal, "--yes").exit_code == 0
    key = json.loads((deal / "lookup.json").read_bytes())["lookup_key"].encode()
    for name in ("lookup.json.bak", "lookup.json~", "lookup copy.json", "#lookup.json#"):
        shutil.copy(deal / "lookup.json", deal / name)
    assert run("shred", "--deal", deal, "--lookup-key", "--yes").exit_code == 0
    assert not any(key in content for content in tree(deal).values())


@pytest.mark.parametrize("writes", range(6))
def test_a_crash_at_any_write_can_be_finished(deal, monkeypatch, writes):
    before, left, replace = stand_ins(), iter(range(writes)), os.replace

    def crashing(*paths):
        if next(left, None) is None:
            raise SystemExit(9)
        replace(*paths)

    signing_key.ensure_key()
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", crashing)
        assert run("shred", "--deal", deal, "--yes").exit_code == (9 if writes < 5 else 0)
    assert stand_ins() == before
    assert run("shred", "--deal", deal, "--yes").exit_code == 0
    assert run("verify", deal / "certificates/data-key.json").exit_code == 0
    assert [each["event"] for each in ledger.read(deal).entries].count("shred") == 1
    assert (run("log", "--deal", deal).exit_code, shredding.is_left(deal, Key.DATA)) == (0, False)


def test_a_key_that_is_put_back_does_not_revive_the_deal(deal):
    backup = (deal / "deal.json").read_bytes()
    run("shred", "--deal", deal, "--yes")
    (deal / "deal.json").write_bytes(backup)
    with pytest.raises(JobFailure, match="was shredded"):
        custody.open_deal(deal)
    assert "Destroy the data key" in run("shred", "--deal", deal, typed="y\n").stderr
    assert b"data_key" not in (deal / "deal.json").read_bytes()


def test_a_wrapped_deal_keeps_its_lookup_key_wrapped(deal, tmp_path):
    before = stand_ins()
    for name in ("old", "new"):
        key_files.create_kek(tmp_path / name)
    assert run("rewrap", deal, "--new-kek", "old").exit_code == 0
    assert run("shred", "--deal", deal, "--yes").exit_code == 2
    shredded = run("shred", "--deal", deal, "--yes", "--kek", "old", "--json")
    assert "wrapping_key" in json.loads(shredded.stdout)["certificate"]["survives"]
    assert run("lookup", "--deal", deal, typed=NAME).exit_code == 2
    assert run("rewrap", deal, "--kek", "old", "--new-kek", "new").exit_code == 0
    assert stand_ins("--kek", "new") == before
    assert run("shred", "--deal", deal, "--yes", "--lookup-key").exit_code == 0
    assert b"wrapped_key" not in b"".join(tree(deal).values())


def test_the_certificate_says_what_survives_and_cannot_be_changed(deal):
    run("shred", "--deal", deal, "--yes", "--backup-days", "35")
    path = deal / "certificates/data-key.json"
    said = run("verify", path).stdout
    assert all(words in said for words in (SURVIVES["backups"], SURVIVES["lookup_key"], "at most 35 days"))
    path.write_text(path.read_text().replace(":35,", ":30,"))
    assert "does not match its signature" in run("verify", path).stderr


def test_a_log_that_is_written_afresh_contradicts_the_certificate(deal):
    run("shred", "--deal", deal, "--yes")
    for name in (ledger.LOG_FILE, ledger.HEAD_FILE):
        (deal / name).unlink()
    assert "the head that a certificate names" in run("log", "--deal", deal).stderr


def test_the_schema_is_closed_and_has_a_sentence_for_each_code(deal):
    payload = json.loads(run("shred", "--deal", deal, "--yes", "--json").stdout)["certificate"]
    for change in ({"note": NAME}, {"survives": ["copies"]}, {"dealId": NAME}):
        with pytest.raises(schema.InvalidReport):
            sign(schema.serialize(payload | change))
    codes = schema.definition(schema.CERTIFICATE)["properties"]
    assert (codes["ended"]["items"]["enum"], codes["survives"]["items"]["enum"]) == (
        list(ENDED),
        list(SURVIVES),
    )


def test_a_running_job_fails_and_so_does_the_next_in_the_default_deal(user):
    source = user.write({"note.txt": "Write to ilse@northfork.example\n"})
    job = user.start("scrub", source, "out", *RULES)
    assert job.reaches("Running the canaries")
    job.process.send_signal(signal.SIGSTOP)
    [deal] = (user.config / "deals").iterdir()
    assert run("shred", "--deal", deal, "--yes").exit_code == 0
    shredded = tree(deal)
    job.process.send_signal(signal.SIGCONT)
    for each in (
        job.finish(),
        user.run("scrub", source, "out", *RULES),
        user.run("scrub", source, "--dry-run"),
    ):
        assert (each.status, "was shredded" in each.error) == (1, True)
    assert not (user.home / "out").exists()
    # Until it failed, it kept its findings under the key that is gone.
    assert {path: data for path, data in tree(deal).items() if "/findings/" not in path} == shredded
