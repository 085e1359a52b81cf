import json
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest
from click.testing import CliRunner

from deid_engine.report import envelope
from scrubgate import signing_key, trust
from scrubgate.cli.keygen import keygen
from scrubgate.cli.verify import verify
from scrubgate.errors import UsageProblem
from tests.report import sample

STORED = Path(__file__).parent / "stored"
PEM = STORED / "signing.pub"
KEY = PEM.read_text().splitlines()[1]
ACTIVE = {"public_key": KEY, "status": "active"}
REVOKED = {"public_key": KEY, "status": "revoked"}


def retired(moment):
    """The sample job ran from 09:00 to 09:12 UTC."""
    return {"public_key": KEY, "status": "retired", "retired_at": f"2031-03-04T{moment}"}


def listing(*keys):
    return json.dumps({"version": 1, "keys": keys}, indent=2)


def run(command, *arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(autouse=True)
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "scrubgate").mkdir()
    return tmp_path / "scrubgate"


@pytest.fixture
def given(tmp_path):
    return tmp_path / "given.json"


@pytest.mark.parametrize("flags", [(), ("--public-key", PEM)], ids=len)
@pytest.mark.parametrize(
    ("keys", "status", "problems"),
    [
        ([ACTIVE], "active", []),
        ([retired("09:12:00Z")], "retired", []),
        ([retired("04:30:00-05:00")], "retired", []),
        ([retired("09:11:59Z")], "retired", ["retired_key"]),
        ([retired("10:00:00+02:00")], "retired", ["retired_key"]),
        ([retired("10:00:00Z"), retired("08:00:00Z"), ACTIVE], "retired", ["retired_key"]),
        ([REVOKED], "revoked", ["revoked_key"]),
        ([ACTIVE, {**retired("10:00:00Z"), **REVOKED}, retired("10:00:00Z")], "revoked", ["revoked_key"]),
    ],
)
def test_the_strictest_entry_decides(given, flags, keys, status, problems):
    given.write_text(listing(*keys))
    result = run(verify, STORED / "1.0.0", "--trust", given, *flags, "--json")
    verdict = json.loads(result.stdout)
    assert (verdict["key_status"], [each["code"] for each in verdict["problems"]]) == (status, problems)
    assert result.exit_code == len(problems)
    assert (verdict["report"] is None) == bool(problems)


def test_your_own_file_revokes_a_given_key_and_adds_none(config, given):
    given.write_text(listing())
    (config / "trust.json").write_text(listing(ACTIVE))
    assert run(verify, STORED / "1.0.0").exit_code == 0
    assert "not trusted" in run(verify, STORED / "1.0.0", "--trust", given).stderr
    (config / "trust.json").write_text(listing(REVOKED))
    assert "is revoked" in run(verify, STORED / "1.0.0", "--public-key", PEM).stderr


def test_rotation(config, tmp_path, monkeypatch):
    def signed(name, seed, year):
        moment = datetime(year, 1, 1, tzinfo=UTC)
        facts = replace(sample.FACTS, started=moment, finished=moment)
        monkeypatch.setattr(sample, "FACTS", facts)
        sample.write_copy(tmp_path / name, sign=lambda payload: envelope.seal(payload, seed))
        return run(verify, tmp_path / name)

    seeds = [signing_key.read_seed(signing_key.ensure_key())]
    for _ in range(2):
        assert envelope.key_id(envelope.public_key_of(seeds[-1])) in run(keygen, "--rotate").stdout
        seeds.append(signing_key.read_seed(config / "signing.key"))
    assert [(key.public_key, key.status.name) for key in signing_key.local_trust()] == list(
        zip(map(envelope.public_key_of, seeds), ["RETIRED", "RETIRED", "ACTIVE"], strict=True)
    )
    assert signing_key.read_public_key(config / "signing.pub") == envelope.public_key_of(seeds[2])
    assert [path.name for path in config.iterdir() if b"PRIVATE" in path.read_bytes()] == ["signing.key"]
    assert (config / "signing.key").stat().st_mode & 0o777 == 0o600
    before = signed("before", seeds[0], 2020)
    assert before.exit_code == 0 and "was retired at" in before.stdout
    after = signed("after", seeds[0], 2999)
    assert after.exit_code == 1 and "dated after" in after.stderr
    current = signed("current", seeds[2], 2999)
    assert current.exit_code == 0 and "retired" not in current.stdout


def test_rotation_keeps_a_revoked_key_revoked(config):
    own = envelope.public_key_of(signing_key.read_seed(signing_key.ensure_key()))
    (config / "trust.json").write_bytes(trust.serialize([trust.TrustedKey(own, trust.Status.REVOKED)]))
    run(keygen, "--rotate")
    assert [key.status.name for key in signing_key.local_trust()] == ["REVOKED", "ACTIVE"]


def test_rotation_needs_a_key_and_a_sound_trust_file(config):
    assert run(keygen, "--rotate").exit_code == 2
    key = signing_key.ensure_key().read_bytes()
    (config / "trust.json").write_text("{")
    assert run(keygen, "--rotate").exit_code == 2
    assert (config / "signing.key").read_bytes() == key


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_people_save_it(given, encoding):
    entry = {**retired("09:00Z"), "status": " Retired", "key_id": envelope.key_id(sample.PUBLIC_KEY).upper()}
    given.write_text(listing(entry), encoding=encoding, newline="\r\n")
    assert trust.read(given) == [(sample.PUBLIC_KEY, trust.Status.RETIRED, sample.FACTS.started)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "line 1"),
        ("[" * 100_000, "not JSON"),
        (" " * (2 << 20), "1 MiB"),
        ("[]", '"version": 1'),
        ('{"version": 2}', "later release"),
        ('{"version": 1, "keys": [], "revoked": []}', "nothing else"),
        (listing(REVOKED).replace('"revoked"', '"revoked", "status": "active"'), "twice"),
        (listing(KEY), "only the fields"),
        (listing({**ACTIVE, "revoked": True}), "only the fields"),
        (listing(ACTIVE, {**ACTIVE, "public_key": KEY[4:]}), "key 2 needs a public_key"),
        (listing({**ACTIVE, "key_id": "0" * 16}), "key_id"),
        (listing({**ACTIVE, "status": "revokd"}), "needs a status"),
        (listing({**ACTIVE, "status": "retired"}), "needs a retired_at"),
        (listing(retired("09:00:00")), "time zone"),
        (listing({**retired("09:00:00Z"), **ACTIVE}), "cannot be active"),
    ],
    ids=lambda value: value[:20],
)
def test_a_doubtful_file_is_refused(given, content, words):
    given.write_text(content)
    with pytest.raises(UsageProblem, match=words):
        trust.read(given)


def test_a_stored_trust_file_of_version_1_opens():
    verdict = json.loads(run(verify, STORED / "1.0.0", "--trust", STORED / "trust-1.json", "--json").stdout)
    assert (verdict["ok"], verdict["key_retired_at"]) == (True, "2031-03-04T10:00:00Z")
