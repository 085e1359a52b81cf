"""A wrong path, flag, policy or claim gets one sentence and exit 2, and nothing is written."""

import json
import os
import shlex

import pytest

from tests.jobs.running import tree

DEAL = {"version": 1, "data_key": "A" * 43 + "=", "stand_in_digits": 16}
FILES = {
    "source/note.txt": "Pallets are in bay four.\n",
    "taken/keep.txt": "Mine.\n",
    "deal/deal.json": json.dumps(DEAL),
    "later/deal.json": json.dumps(DEAL | {"version": 3}),
    "damaged/deal.json": json.dumps(DEAL | {"data_key": "AAAA"}),
    "typo.yaml": "deny_term: [Bluefin]\n",
    "broken.json": "{",
}
REFUSALS = {
    "scrub nowhere out": "Cannot read nowhere (No such file or directory).",
    "scrub loop out": "Cannot read loop",
    "scrub '' out": "A path cannot be empty",
    "scrub pipe out": "neither a file nor a folder",
    "scrub empty out": "The folder empty is empty.",
    "scrub . ../out": "set TMPDIR",
    "scrub source": "Give an OUT folder",
    "scrub source taken": "taken already exists and is never overwritten",
    "scrub source empty": "already exists",
    "scrub source source/out": "OUT lies inside SOURCE",
    "scrub source typo.yaml/out": "is not a folder that you can write to",
    "scrub source loop/out": "is not a folder that you can write to",
    f"scrub source {'x' * 256}": "longer than 255 bytes",
    "scrub source out --colour": "No such option",
    "scrub source out --profile lenient": "'lenient' is not one of",
    "scrub source out --detectors rules": "works only with --profile standard or b2b",
    "scrub source out --release residual": "sensitive_held holds can be released",
    "scrub source out --deal new --ephemeral": "not both",
    "scrub source new/out --deal taken": "taken is not a deal",
    "scrub source out --deal typo.yaml": "Cannot keep a deal in typo.yaml",
    "scrub source out --deal later": "made by a later release",
    "scrub source out --deal damaged": "is damaged",
    "scrub source out --deal deal --stand-in-digits 10": "has 16-digit stand-ins",
    "scrub source out --deal source/deal": "would lie inside SOURCE or OUT",
    "scrub source out --deal out/deal": "would lie inside SOURCE or OUT",
    "scrub source out --deal new --policy nowhere": "Cannot read the policy nowhere",
    "scrub source out --deal new --policy typo.yaml": "unknown key `deny_term` (is it `deny_terms`?)",
    "scrub source out --deal new --claim broken.json": "not valid JSON at line 1",
    "explain source": "explain takes one file",
    "held taken source": "taken is not a job's OUT",
    "verify nowhere": "nowhere is not a folder",
    "polish": "No such command",
}


def assert_refused(user, command, words):
    before = (tree(user.home), sorted(user.home.rglob("*")))
    run = user.run(*shlex.split(command))
    assert (run.status, run.stdout, run.stderr) == (2, "", run.error + "\n")
    assert words in run.error
    assert (tree(user.home), sorted(user.home.rglob("*"))) == before


@pytest.mark.parametrize("command", REFUSALS, ids=lambda command: command[:60])
def test_refusal(user, command):
    user.write(FILES, ".")
    (user.home / "empty").mkdir()
    (user.home / "loop").symlink_to("loop")
    os.mkfifo(user.home / "pipe")
    assert_refused(user, command, REFUSALS[command])


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("config/scrubgate/signing.key", "is not an unencrypted Ed25519 private key"),
        ("config/scrubgate/path.key", "is damaged"),
        ("config", "set XDG_CONFIG_HOME"),
    ],
)
def test_a_broken_config_folder_leaves_no_new_deal(user, path, words):
    user.write({**FILES, path: "nonsense"}, ".")
    assert_refused(user, "scrub source out --deal new", words)
