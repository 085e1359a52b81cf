import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from click.testing import CliRunner

from deid_engine.report import envelope
from scrubgate import signing_key
from scrubgate.cli.keygen import keygen
from scrubgate.cli.verify import verify
from tests.report.sample import write_copy


@pytest.fixture(autouse=True)
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return tmp_path / "config/scrubgate"


@pytest.fixture
def out(tmp_path, config):
    seed = signing_key.read_seed(signing_key.ensure_key())
    write_copy(tmp_path / "out/clean", sign=lambda payload: envelope.seal(payload, seed))
    return tmp_path / "out"


def run(command, *arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def own_public_key():
    return envelope.public_key_of(signing_key.read_seed(signing_key.private_key_path()))


def test_keygen_makes_one_private_key_and_keeps_it(config):
    first = run(keygen)
    key = (config / "signing.key").read_bytes()
    second = run(keygen)
    assert (config / "signing.key").read_bytes() == key
    assert (config / "signing.key").stat().st_mode & 0o777 == 0o600
    assert config.stat().st_mode & 0o777 == 0o700
    assert "unchanged" in second.output
    for result in (first, second):
        assert result.exit_code == 0
        assert envelope.key_id(own_public_key()) in result.output
        assert str(config / "signing.pub") in result.output


def test_racing_runs_agree_on_one_key(config):
    barrier = Barrier(8)

    def first_use(_):
        barrier.wait()
        return signing_key.read_seed(signing_key.ensure_key())

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(first_use, range(8)))) == 1
    assert signing_key.read_public_key(config / "signing.pub") == own_public_key()
    assert sorted(path.name for path in config.iterdir()) == ["signing.key", "signing.pub"]


def test_damaged_public_key_is_mended(config, out):
    (config / "signing.pub").write_text("damaged")
    assert run(keygen).exit_code == run(verify, out).exit_code == 0


def test_a_new_key_keeps_the_old_public_half(config, out):
    old_id = envelope.key_id(own_public_key())
    (config / "signing.key").unlink()
    run(keygen)
    assert run(verify, out).exit_code == 1
    assert run(verify, out, "--public-key", config / f"signing-{old_id}.pub").exit_code == 0


def test_damaged_private_key_is_left_alone(config, out):
    (config / "signing.key").write_text("damaged")
    assert run(keygen).exit_code == 2
    assert (config / "signing.key").read_text() == "damaged"


def test_config_folder_that_cannot_be_made(config):
    config.parent.touch()
    result = run(keygen)
    assert result.exit_code == 2
    assert "XDG_CONFIG_HOME" in result.stderr


def test_recipient_must_name_the_key(config, out):
    key = (config / "signing.pub").rename(out / "signing.pub")
    shutil.rmtree(config)
    refusal = run(verify, out)
    assert refusal.exit_code == 1
    assert "--public-key" in refusal.stderr
    assert run(verify, out, "--public-key", key).stdout.startswith("Verified: 4 files")
    assert not config.exists()


def test_given_keys_replace_the_local_one(config, out, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path / "other"))
        other = signing_key.ensure_key().with_suffix(".pub")
    assert run(verify, out, "--public-key", other).exit_code == 1
    assert run(verify, out, "--public-key", other, "--public-key", config / "signing.pub").exit_code == 0


def test_failure_names_the_files_safely(out):
    (out / "clean/mail.txt").write_text("Ho\n")
    assert run(verify, out).stderr == "Error: Verification failed: mail.txt has changed.\n"
    (out / "clean/\x1b[2J\udcff").touch()
    result = run(verify, out)
    assert result.exit_code == 1
    assert result.stderr.splitlines()[:2] == [r"'\x1b[2J\udcff' was added", "mail.txt has changed"]


def test_json(out):
    verdict = json.loads(run(verify, out, "--json").stdout)
    assert (verdict["ok"], verdict["files"], verdict["report"]["profile"]["id"]) == (True, 4, "strict")
    (out / "clean/mail.txt").unlink()
    result = run(verify, out, "--json")
    assert result.exit_code == 1
    assert json.loads(result.stdout)["problems"] == [{"code": "missing", "path": "mail.txt"}]


@pytest.mark.parametrize(
    "arguments",
    [
        ["nowhere"],
        ["out/clean/mail.txt"],
        *(["out", "--public-key", key] for key in ("nowhere", "out", "config/scrubgate/signing.key")),
    ],
)
def test_wrong_usage_gets_one_sentence(out, monkeypatch, arguments):
    monkeypatch.chdir(out.parent)
    result = run(verify, *arguments)
    assert (result.exit_code, len(result.output.splitlines())) == (2, 1)


def test_verify_and_keygen_need_no_extra(out):
    script = """
import sys
sys.modules.update(dict.fromkeys(["grpc", "google", "re2", "jinja2", "pydantic", "yaml", "stdnum"]))
from scrubgate.cli.keygen import keygen
from scrubgate.cli.verify import verify
keygen([], standalone_mode=False)
verify()
"""
    assert b"Verified" in subprocess.check_output([sys.executable, "-c", script, out])
