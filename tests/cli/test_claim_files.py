import json
import re
from pathlib import Path

import pytest

from scrubgate.claim import Claim
from scrubgate.cli.claim_files import build_claim
from scrubgate.errors import UsageProblem
from scrubgate.policy import Overrides, Policy

DOCS = Path(__file__).parents[2] / "docs"
POLICY = "deny_terms:\n  - Café Müller\n  - 007\ncountries: [no, GB]\nprofile:\n  zip3: no\n  age_cap:\n"
NO_FLAGS = {"profile": None, "detectors": None, "claim_file": None, "policy_file": None, "release": ()}


@pytest.fixture
def read(tmp_path):
    def read(option, content, **flags):
        path = tmp_path / option
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return build_claim(**NO_FLAGS | {f"{option}_file": path} | flags).claim

    return read


@pytest.mark.parametrize(
    "content",
    [
        POLICY,
        POLICY.replace("deny_terms", "Deny-Terms").replace("zip3: no", "ZIP3: False"),
        f"---\n# Ours\n{POLICY}\n\nallow_terms:\n  # - later\n",
    ],
)
def test_a_policy_as_people_save_it(read, content):
    claim = read("policy", content)
    assert (claim.policy.deny_terms, claim.policy.countries) == (("Café Müller", "007"), ("no", "uk"))
    assert claim.overrides == {"zip3": False, "age_cap": None}
    assert Claim.model_validate_json(claim.model_dump_json(exclude_unset=True)).overrides == claim.overrides


@pytest.mark.parametrize("codec", ["utf_8", "utf_8_sig", "utf_16", "utf_16_le", "utf_16_be", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_policy_or_a_claim_in_any_encoding(read, capsys, codec, ending):
    claim = '{\n"policy": {"deny_terms": ["Café Müller", "007"]}\n}\n'
    for option, text in (("policy", POLICY), ("claim", claim)):
        saved = text.replace("\n", ending).encode(codec)
        assert read(option, saved).policy.deny_terms == ("Café Müller", "007")
        assert ("Windows-1252" in capsys.readouterr().err) == (codec == "cp1252")


def test_an_empty_policy_asks_for_nothing_and_an_empty_claim_is_refused(read):
    assert read("policy", b"").policy == Policy()
    with pytest.raises(UsageProblem, match="not valid JSON at line 1"):
        read("claim", b"")


def test_faces_voices_and_photographs_can_be_let_through(read):
    claim = read("policy", "profile: {Faces: Keep, voices: keep}", release=["Image_Unclassified"])
    assert (claim.resolved_profile.faces, claim.resolved_profile.voices) == ("keep", "keep")
    assert (claim.profile, claim.release) == ("strict", ("image_unclassified",))


def test_flags_win_over_the_claim_and_add_to_its_releases(read):
    content = json.dumps({"Profile": "B2B", "detectors": "ner", "release": ["Health"]}).encode("utf_16")
    claim = read("claim", content, detectors="rules", release=["sensitive_held:minor"])
    assert (claim.profile, claim.detectors) == ("b2b", "rules")
    assert claim.release == ("sensitive_held:health", "sensitive_held:minor")


@pytest.mark.parametrize(
    ("option", "content", "words"),
    [
        ("policy", "deny_terms: [a b", "not valid YAML near line 1"),
        ("policy", "deny_terms: [one]\ndeny_terms: [two]", "a key appears twice"),
        ("policy", "deny_terms: [one]\nDeny Terms: [two]", "a key appears twice"),
        ("policy", "? [a]\n: b", "not valid YAML"),
        ("policy", "[" * 5000, "not YAML text"),
        ("policy", b"\x89PNG\0", "save it as UTF-8"),
        ("policy", "- Bluefin", "it must be `key: value` lines"),
        ("policy", "deny_terms: Bluefin", "in deny_terms: it must be a list"),
        ("policy", "deny_terms: [Bluefin, x]", "in deny_terms, item 2: a term needs 2 to 128"),
        ("policy", "keep_patterns: ['(?<=a)b']", "not a valid RE2 pattern"),
        ("policy", "keep_patterns: ['.*']", "matches empty text"),
        ("policy", "extra_patterns: [{pattern: a, kind: badge}]", "item 1, kind"),
        ("policy", "never_share: ['/']", "a path cannot be empty"),
        ("policy", "countries: [Germany]", "two-letter code"),
        ("policy", "fields: {salary: hide}", "in fields, salary: a rule is keep, drop or one of"),
        ("policy", "fields: {'$': keep}", "needs a letter or a digit"),
        ("policy", "fields: {e-mail: keep, E_Mail: drop}", "name the same field"),
        ("policy", "profile: standard", "in profile: it must be `key: value` lines"),
        ("policy", "profile: {barcodes: keep}", "unknown key `barcodes`"),
        ("policy", "version: 2", "reads only version 1"),
        ("policy", "#" * (8 << 20) + "\n", "larger than 8 MiB"),
        ("claim", "[]", "must be one JSON object"),
        ("claim", "[" * 5000, "not JSON text"),
        ("claim", '{"profile": "b2b", "profile": "strict"}', "a key appears twice"),
        ("claim", '{"profile": "lenient"}', "the profiles are strict, standard, b2b"),
        ("claim", '{"version": 2, "sources": []}', "reads only version 1"),
        ("claim", '{"seconds_per_file": 0}', "in seconds_per_file"),
        ("claim", '{"release": ["sexual_minor"]}', "sensitive_held holds can be released"),
        ("claim", '{"release": ["voice"]}', "only image_unclassified and"),
        ("claim", '{"release": ["image_sexual"]}', "only image_unclassified and"),
        ("policy", "profile: {faces: hold}", "faces"),
        ("claim", '{"policy": {"never_share": ["\\ud800"]}}', "never_share, item 1"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_refused_in_one_sentence(read, option, content, words):
    with pytest.raises(UsageProblem) as refusal:
        read(option, content)
    assert re.fullmatch(rf"The {option} .*{re.escape(words)}.*\.", refusal.value.message)


def test_the_documented_examples_are_valid_and_name_every_key(read):
    policy = read("policy", re.search("(?s)```yaml\n(.*?)```", (DOCS / "policy.md").read_text())[1]).policy
    assert policy.model_fields_set == set(Policy.model_fields)
    assert all(f"| `{key}` |" in (DOCS / "policy.md").read_text() for key in Overrides.model_fields)
    claim = read(
        "claim", re.search("(?s)## Claims.*?```json\n(.*?)```", (DOCS / "commands.md").read_text())[1]
    )
    assert claim.model_fields_set == set(Claim.model_fields)
