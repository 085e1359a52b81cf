import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest

from deid_engine.report import envelope, schema
from deid_engine.report.manifest import ManifestEntry
from scrubgate.signing_key import read_public_key
from scrubgate.verification import verify
from tests.report.sample import FILES, HASH, PUBLIC_KEY, SEED, write_copy

ENVELOPE = "__report__/deid_report.json"
PAGE = "__report__/deid_report.html"
MANIFEST = "__report__/manifest.jsonl"
STORED = Path(__file__).parent / "stored"


@pytest.fixture
def clean(tmp_path):
    write_copy(tmp_path / "out/clean")
    return tmp_path / "out/clean"


def problems(folder):
    verdict = verify(folder, [PUBLIC_KEY])
    assert verdict.ok == (not verdict.problems)
    return verdict.problems


def sign_again(clean, change):
    report = json.loads(envelope.parse((clean / ENVELOPE).read_text()).payload)
    change(report)
    (clean / ENVELOPE).write_text(envelope.seal(schema.serialize(report), SEED))


def test_out_or_its_clean_folder_under_any_name(clean):
    (clean.parent / "scrub-report.json").write_text("{}")
    assert verify(clean.parent, [PUBLIC_KEY]).files == len(FILES)
    assert not problems(clean.parent)
    assert not problems(clean.rename(clean.with_name("delivery")))


@pytest.mark.parametrize(
    "paths", [[], ["clean/__report__/deid_report.json"], ["line\nbreak", "back\\slash", "\udcff", "😀", "～"]]
)
def test_unusual_copies(tmp_path, paths):
    write_copy(tmp_path, dict.fromkeys(paths, b"x"))
    assert not problems(tmp_path)


@pytest.mark.parametrize("copy", sorted(STORED.glob("*.*.*")), ids=lambda copy: copy.name)
def test_copy_from_an_earlier_release(copy):
    verdict = verify(copy, [read_public_key(STORED / "signing.pub")])
    assert verdict.ok
    assert verdict.report["schemaVersion"] == copy.name


def test_a_stored_release_has_the_bands_of_its_review():
    verdict = verify(STORED / "1.6.0", [read_public_key(STORED / "signing.pub")])
    assert (verdict.release["schemaVersion"], verdict.files) == ("1.1.0", 2)  # One is a one-pager.
    assert [each["bands"]["privacy"]["band"] for each in (verdict.report, verdict.release)] == ["C", "B"]


def test_the_current_schema_version_has_a_stored_copy():
    assert (STORED / schema.definition()["version"]).is_dir()


# The page is long and lies under one hash, so a spread of its bytes will do.
@pytest.mark.parametrize(("path", "step"), [(ENVELOPE, 1), (MANIFEST, 1), (PAGE, 97), ("mail/1.eml", 1)])
def test_every_flipped_byte_fails(clean, path, step):
    original = (clean / path).read_bytes()
    with (clean / path).open("r+b", buffering=0) as file:
        for offset in range(0, len(original), step):
            os.pwrite(file.fileno(), bytes([original[offset] ^ 1 << offset % 8]), offset)
            assert [problem.path for problem in problems(clean)] == [path], offset
            os.pwrite(file.fileno(), original[offset : offset + 1], offset)
    assert not problems(clean)


@pytest.mark.parametrize("path", [ENVELOPE, MANIFEST, PAGE, "mail0.txt"])
@pytest.mark.parametrize("tail", [b"\n", b" "])
def test_added_white_space_fails(clean, path, tail):
    (clean / path).write_bytes((clean / path).read_bytes() + tail)
    assert problems(clean) == [("changed", path)]


@pytest.mark.parametrize("path", [ENVELOPE, MANIFEST, PAGE, *FILES])
def test_removed_file_and_what_takes_its_place(clean, path):
    moved = (clean / path).rename(clean.parent / "moved")
    assert problems(clean) == [("missing", path)]
    (clean / path).symlink_to(moved)
    assert problems(clean) == [("not_a_file", path)]
    (clean / path).unlink()
    os.mkfifo(clean / path)
    assert problems(clean) == [("not_a_file", path)]


@pytest.mark.parametrize("path", [".hidden", "mail/2.eml", "new/deep/a", "😀", "__report__/signing.pub"])
def test_added_file(clean, path):
    (clean / path).parent.mkdir(parents=True, exist_ok=True)
    (clean / path).touch()
    assert problems(clean) == [("added", path)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mail", [("added", "mail"), ("missing", "mail/1.eml")]),
        ("__report__", [("not_a_file", "__report__")]),
    ],
)
def test_linked_folder_is_not_followed(clean, name, expected):
    (clean / name).symlink_to((clean / name).rename(clean.parent / "moved"))
    assert problems(clean) == expected


def test_removed_report(clean):
    shutil.rmtree(clean / "__report__")
    assert problems(clean.parent) == problems(clean) == [("missing", "__report__")]


def test_file_changed_together_with_its_manifest_line(clean):
    (clean / "mail.txt").write_bytes(b"Ho\n")
    old, new = (hashlib.sha256(text).hexdigest() for text in (b"Hi\n", b"Ho\n"))
    (clean / MANIFEST).write_text((clean / MANIFEST).read_text().replace(old, new))
    assert problems(clean) == [("changed", MANIFEST)]


def test_copy_signed_by_someone_else(tmp_path):
    write_copy(tmp_path, sign=lambda payload: envelope.seal(payload, bytes(32)))
    assert problems(tmp_path) == [("untrusted_key", ENVELOPE)]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda report: report.update(note="hello"), ("invalid_report", ENVELOPE)),
        (lambda report: report.update(schemaVersion="1.99.0", linkage={}), ("newer_version", ENVELOPE)),
        (lambda report: report["provenance"]["manifest"].update(merkleRoot=HASH), ("changed", MANIFEST)),
    ],
)
def test_a_good_signature_is_not_enough(clean, change, problem):
    sign_again(clean, change)
    assert problems(clean) == [problem]


@pytest.mark.parametrize("path", ["../outside", "a" * (1 << 20)], ids=["parent", "huge"])
def test_signed_hostile_manifest(tmp_path, path):
    clean = tmp_path / "clean"
    write_copy(clean, {})
    (tmp_path / "outside").write_bytes(b"sample")
    line = ManifestEntry(path, 6, HASH).line()
    (clean / MANIFEST).write_bytes(line)
    hashes = {
        "sha256": hashlib.sha256(line).hexdigest(),
        "merkleRoot": hashlib.sha256(b"\0" + line[:-1]).hexdigest(),
    }
    sign_again(clean, lambda report: report["provenance"]["manifest"].update(hashes))
    assert problems(clean) == [("changed", MANIFEST)]


def test_many_problems_are_counted_but_not_all_listed(clean):
    for number in range(150):
        (clean / str(number)).touch()
    verdict = verify(clean, [PUBLIC_KEY])
    assert (verdict.problem_count, len(verdict.problems)) == (150, 100)
