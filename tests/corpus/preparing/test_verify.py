import contextlib
import hashlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

from scrubgate.corpus.lines import json_line
from scrubgate.corpus.preparing.digests import Commitment, json_document, line_digest, position_of
from scrubgate.corpus.preparing.profile import Tally
from scrubgate.corpus.preparing.records import hashes_of
from scrubgate.corpus.preparing.schemas import INVENTORY
from scrubgate.corpus.preparing.verify import verify
from scrubgate.errors import JobFailure, UsageProblem
from tests.corpus.preparing.samples import lines_in

STORED = Path(__file__).parent / "stored-1"
STORED_MANIFEST = "881f36dfbb18795874bb3abd1718ff47a72a6d417bfb759f1bf02117cc355bf6"
LINE_FILES = ("prepared.jsonl", "rejections.jsonl")


class Copy:
    """A run in the hands of someone who knows the format."""

    def __init__(self, original, folder):
        self.original, self.scratch, self.folder = original, folder, folder / "copy"
        self.reset()

    def reset(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self.original, self.folder)

    def __truediv__(self, name):
        return self.folder / name

    def verify(self, *arguments):
        return verify(self.folder, self.scratch, *arguments)

    def fails(self, words="."):
        with pytest.raises(JobFailure, match=words) as failure:
            self.verify()
        assert "varnhagen" not in failure.value.message.lower()
        self.reset()

    def load(self, name):
        return lines_in(self / name) if name in LINE_FILES else json.loads((self / name).read_bytes())

    def store(self, name, content):
        data = b"".join(map(json_line, content)) if name in LINE_FILES else json_document(content)
        (self / name).write_bytes(data)

    def sha256(self, name):
        return hashlib.sha256((self / name).read_bytes()).hexdigest()

    def seal(self):
        hashes = {"manifest_sha256": "manifest.json", "receipt_sha256": "transport-receipt.json"}
        self.store(
            "COMMITTED", self.load("COMMITTED") | {key: self.sha256(name) for key, name in hashes.items()}
        )

    def rehash(self):
        manifest = self.load("manifest.json")
        for name in manifest["artifacts"]:
            manifest["artifacts"][name] = {"sha256": self.sha256(name), "bytes": (self / name).stat().st_size}
        self.store("manifest.json", manifest)
        self.seal()

    def forge(self, **environment):
        """Makes every order, count and hash agree with the lines as they now are."""
        records, rejections = map(self.load, LINE_FILES)
        commitment = Commitment()
        for line in records + rejections:
            line["line_sha256"] = line_digest(line)
            commitment.add(line["source_sha256"], line["occurrences"])
        for name, lines in zip(LINE_FILES, (records, rejections), strict=True):
            lines.sort(key=lambda line: position_of(line["source_sha256"], commitment.hexdigest()))
            self.store(name, lines)
        manifest = self.load("manifest.json")
        manifest["setting"]["environment"] |= environment
        with contextlib.closing(sqlite3.connect(":memory:")) as database:
            tally = Tally(database)
            for line in records + rejections:
                (tally.add_rejection if "reason" in line else tally.add_record)(line)
            self.store("profile.json", tally.profile(manifest["setting"]))
        self.store("manifest.json", tally.manifest(manifest["setting"], manifest["artifacts"]))
        self.store(
            "transport-receipt.json", self.load("transport-receipt.json") | {"rows_read": commitment.rows}
        )
        self.rehash()


@pytest.fixture
def copy(run, tmp_path):
    return Copy(run, tmp_path)


def changes(value, path=()):
    """Each way to change one value, or to add or remove one member: where, and the whole with that change."""
    if isinstance(value, dict | list):
        is_object = isinstance(value, dict)
        yield (*path, "+"), (value | {"extra": 1} if is_object else value + (value[-1:] or ["body"]))
        for key in value if is_object else range(len(value)):
            without = value.copy()
            del without[key]
            yield (*path, key, "-"), without
            for where, changed in changes(value[key], (*path, key)):
                whole = value.copy()
                whole[key] = changed
                yield where, whole
    elif isinstance(value, str):
        yield path, ("1" if value[:1] == "0" else "0") + value[1:]
    else:
        yield path, (not value if isinstance(value, bool) else (value or 0) + 1)


def test_a_run_verifies_and_leaves_no_scratch(copy):
    summary = copy.verify(copy.sha256("manifest.json"))
    assert (summary["records"], summary["differs_in"], summary["not_recomputed"]) == (4, [], {})
    assert [each.name for each in copy.scratch.iterdir()] == ["copy"]


@pytest.mark.parametrize("name", INVENTORY)
def test_no_file_can_change_or_go(copy, name):
    data = (copy / name).read_bytes()
    flipped = (
        data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(0, len(data), len(data) // 12)
    )
    for changed in (b"", data[:-1], data + b"\n", data + data, *flipped):
        (copy / name).write_bytes(changed)
        copy.fails()
    (copy / name).unlink()
    copy.fails(name)
    (copy / name).unlink()
    (copy / name).symlink_to(copy.original / name)
    copy.fails("not an ordinary file")


def test_no_file_can_come(copy):
    (copy / ".notes").touch()
    copy.fails("besides")


@pytest.mark.parametrize("name", LINE_FILES)
def test_no_line_can_come_go_or_move_though_the_files_are_hashed_again(copy, name):
    lines = copy.load(name)
    for at in range(len(lines)):
        before, line, after = lines[:at], lines[at], lines[at + 1 :]
        moved = [*before, *after, line] if after else [line, *before]
        for changed in (before + after, [*before, line, line, *after], moved):
            copy.store(name, changed)
            copy.rehash()
            copy.fails()


@pytest.mark.parametrize(
    ("name", "passing"),
    [
        ("prepared.jsonl", set()),
        ("rejections.jsonl", set()),
        ("profile.json", set()),
        ("manifest.json", set()),
        # It tells of the source's bytes and of the machine, and is no part of the run's identity.
        ("transport-receipt.json", {"files", "bytes", "sha256", "confined", "elapsed_seconds"}),
    ],
)
def test_no_value_can_change_though_the_files_are_hashed_again(copy, name, passing):
    content, passed = copy.load(name), set()
    ways = list(changes(content[0] if name in LINE_FILES else content))
    for where, changed in ways[:: 5 if name == "profile.json" else 1]:  # Its buckets are all alike.
        copy.store(name, [changed, *content[1:]] if name in LINE_FILES else changed)
        copy.seal() if name == "manifest.json" else copy.rehash()
        with contextlib.suppress(JobFailure):
            copy.verify()
            passed.add(where[-1])
    assert passed == passing


def test_a_repeated_key_cannot_hide_text(copy):
    data = (copy / "prepared.jsonl").read_bytes()
    (copy / "prepared.jsonl").write_bytes(data.replace(b"{", b'{"format": "Varnhagen", ', 1))
    copy.rehash()
    copy.fails("canonical form")


def test_a_row_cannot_be_both_prepared_and_rejected(copy):
    rejections = copy.load("rejections.jsonl")
    rejections[0]["source_sha256"] = copy.load("prepared.jsonl")[0]["source_sha256"]
    copy.store("rejections.jsonl", rejections)
    copy.forge()
    copy.fails("repeated")


def test_only_a_known_manifest_hash_catches_a_forgery_that_agrees_with_itself(copy):
    known = copy.sha256("manifest.json")
    copy.store("prepared.jsonl", copy.load("prepared.jsonl")[1:])
    copy.forge()
    assert copy.verify()["records"] == 3
    with pytest.raises(JobFailure, match="--manifest-sha256"):
        copy.verify(known)


def test_what_another_release_derived_otherwise_passes_only_with_a_known_manifest_hash(copy):
    def cut_otherwise(**environment):
        records = copy.load("prepared.jsonl")
        records[0]["views"]["current_body_core"] = ""
        records[0]["view_sha256"] = hashes_of(records[0]["views"])
        copy.store("prepared.jsonl", records)
        copy.forge(**environment)

    cut_otherwise()
    copy.fails("has views that its text does not give")
    cut_otherwise(python_version="3.99.0", code_sha256="0" * 64)
    with pytest.raises(JobFailure, match=r"features and views .* Give --manifest-sha256"):
        copy.verify()
    summary = copy.verify(copy.sha256("manifest.json"))
    assert summary["differs_in"] == ["code_sha256", "python_version"]
    assert summary["not_recomputed"] == {"features": 1, "views": 1}
    copy.store("COMMITTED", {"format": "scrubgate.corpus.commit.v2"})
    copy.fails("later release")


@pytest.mark.parametrize("change", ["rewritten", "added", "swapped"])
def test_a_change_during_verification_is_noticed(copy, change):
    def meddle(*_):
        if change == "rewritten":
            (copy / "manifest.json").write_bytes(b"{}")
        elif change == "added":
            (copy / "late").touch()
        else:
            shutil.copytree(copy.folder.rename(copy.scratch / "away"), copy.folder)

    with pytest.raises(JobFailure, match="changed while"):
        copy.verify(None, meddle)


def test_the_scratch_folder_must_be_private(copy):
    (copy.scratch / "open").mkdir()
    (copy.scratch / "open").chmod(0o750)
    (copy.scratch / "link").symlink_to(copy.scratch)
    for name, words in (
        ("open", "yours alone"),
        ("absent", "No such"),
        ("link", "a link"),
        ("copy", "outside"),
    ):
        with pytest.raises(UsageProblem, match=words):
            verify(copy.folder, copy.scratch / name)


def test_the_stored_run_of_version_1_verifies(user):
    flags = ("--run-dir", STORED.resolve(), "--scratch-dir", user.home, "--manifest-sha256", STORED_MANIFEST)
    result = user.run("corpus", "verify", *flags, "--json")
    assert (result.status, result.json["records"], result.json["rejected_rows"]) == (0, 4, 3)
