"""A deal that was delivered and shredded under the first of these formats. Never make it again."""

import base64
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from deid_engine.deletion.mentions import Mentions
from scrubgate import custody
from scrubgate.cli.main import scrubgate
from scrubgate.deletion import exclusion_list
from scrubgate.errors import JobFailure

STORED = Path(__file__).parent / "stored-1"


@pytest.fixture
def deal(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return shutil.copytree(STORED / "deal", tmp_path / "deal")


def run(*arguments, typed=b""):
    return CliRunner().invoke(scrubgate, list(map(str, arguments)), input=typed, catch_exceptions=False)


@pytest.mark.parametrize(("is_wrapped", "encoding"), [(False, "utf-8-sig"), (True, "utf-16")])
def test_lookup_still_finds_the_buyers_spellings(deal, is_wrapped, encoding):
    if is_wrapped:
        shutil.copy(STORED / "wrapped-lookup.json", deal / "lookup.json")
    typed = "Corwin Blakeslee\r\ncorwin@tidewater.example\r\n503 555 0168\r\n".encode(encoding)
    said = run("lookup", "--deal", deal, *("--kek", STORED / "kek") * is_wrapped, typed=typed).stdout
    theirs = (STORED / "delivered.csv").read_text().splitlines()[2].split(",")
    assert all(each in said.partition("to Alder Research")[2] for each in theirs)
    assert "found in 1 of 1" in said
    assert "corwin" not in said.lower()


def test_a_damaged_record_is_not_passed_over(deal):
    next(deal.glob("deliveries/*/carried.bin")).unlink()
    answer = run("lookup", "--deal", deal, typed="Corwin Blakeslee")
    assert (answer.exit_code, answer.stdout) == (1, "")


def test_text_in_another_encoding_is_refused(deal):
    answer = run("lookup", "--deal", deal, typed="Jörg Müller".encode("cp1252"))
    assert (answer.exit_code, "not UTF-8" in answer.stderr) == (2, True)


def test_it_is_still_shredded_and_its_log_and_certificate_hold(deal):
    with pytest.raises(JobFailure, match="was shredded"):
        custody.open_deal(deal)
    certificate = deal / "certificates/data-key.json"
    assert run("verify", certificate, "--public-key", STORED / "signing.pub").exit_code == 0
    assert run("verify", certificate).exit_code == 1
    log = json.loads(run("log", "--deal", deal, "--json").stdout)
    assert (log["ok"], len(log["entries"])) == (True, 4)


def test_its_exclusion_list_still_knows_the_person():
    data_key = base64.b64decode(json.loads((STORED.parents[1] / "jobs/deal-1.json").read_bytes())["data_key"])
    mentions = Mentions(exclusion_list.opened((STORED / "deal/exclusions.jsonl").read_bytes(), data_key))
    for text in ("Maren A. Quillfeather", "maren.q@lindenhof.example", "+442079460958", "by mquill", "20417"):
        assert mentions.places(text, [], "customer_id", 0), text
    assert not mentions.places("Maren B. Quillfeather", [], "", 0)
