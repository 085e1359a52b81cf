"""One suite for every kind of place."""

import os
import random
import secrets
import subprocess
import sys

import pytest
from fsspec.implementations.memory import MemoryFileSystem

from scrubgate import storage, transfer
from scrubgate.errors import JobFailure
from scrubgate.storage import EntryType, place_at
from scrubgate.storage.other_clouds import FsspecPrefix
from scrubgate.storage.streams import files_in, store_files
from scrubgate.storage.urls import Url

KEY = bytes(range(32))
FILES = {
    "a.txt": b"one",
    "a/b/c/d/e/deep.txt": b"two",
    "a/b/c/other.txt": b"three",
    "empty": b"",
    "é +%20&#?*[1].txt": b"four",
}


@pytest.fixture(params=["folder", "s3", "fsspec", "sealed folder", "sealed s3"])
def place(request, tmp_path):
    if "s3" in request.param:
        plain = place_at(request.getfixturevalue("bucket") + "/some prefix")
    elif request.param == "fsspec":
        plain = FsspecPrefix(Url("gs", secrets.token_hex(8), "prefix"), MemoryFileSystem(), 1)
    else:
        plain = place_at(tmp_path / "new")
    return plain.sealed(KEY) if "sealed" in request.param else plain


def sizes(place):
    return {entry.path: entry.size for entry in place.entries() if entry.type == EntryType.FILE}


def test_what_is_written_is_listed_read_and_removed(place):
    assert list(place.entries()) == []
    place.put_many(FILES)
    assert sizes(place) == {path: len(content) for path, content in FILES.items()}
    assert place.get_many([*FILES, "absent"]) == [*FILES.values(), None]
    assert sizes(place / "a/b/c/d") == {"e/deep.txt": 3}
    assert (place / "a" / "b").get("c/other.txt") == b"three"

    place.write("a.txt", [b"o", b"ther"])
    place.remove(["empty", "absent"])
    (place / "a/b/c/d").clear()
    assert sizes(place) == {"a.txt": 5, "a/b/c/other.txt": 5, "é +%20&#?*[1].txt": 4}
    (place / "a").clear()
    assert len(sizes(place)) == 2
    place.clear()
    assert sizes(place) == {}


def test_a_large_file_is_read_whole_and_by_ranges(place):
    content = random.Random(1).randbytes(17 << 20)
    place.write("large", (content[at : at + 700_001] for at in range(0, len(content), 700_001)))
    chunks = list(place.read("large"))
    assert b"".join(chunks) == content
    assert max(map(len, chunks)) <= 1 << 20
    assert sizes(place) == {"large": len(content)}
    last = len(content)
    for start, end in [
        (0, 1),
        (5, 5),
        (65_535, 65_537),
        (65_536, 131_072),
        (last - 3, last + 9),
        (last, None),
    ]:
        assert b"".join(place.read("large", start, end)) == content[start:end]


def test_only_the_first_creation_counts(place):
    assert [place.create("lock", b"first"), place.create("lock", b"second")] == [True, False]
    assert place.get("lock") == b"first"


def test_a_version_that_has_gone_is_not_read(place):
    place.write("file", [b"old"])
    [entry] = place.entries()
    assert list(place.read("file", version=entry.version)) == [b"old"]
    place.write("file", [b"newer"])
    with pytest.raises(storage.Changed):
        list(place.read("file", version=entry.version))


@pytest.mark.parametrize("place", ["folder", "s3", "sealed s3"], indirect=True)
def test_a_write_that_fails_leaves_the_old_file(place):
    def failing():
        yield bytes(9 << 20)
        raise JobFailure("The source broke off.")

    place.write("file", [b"old"])
    with pytest.raises(JobFailure, match="broke off"):
        place.write("file", failing())
    assert sizes(place) == {"file": 3}


def test_no_path_leaves_a_place(place):
    for path in ("../x", "/x", "a//b", ""):
        with pytest.raises(JobFailure, match="absolute"):
            place.write(path, [b"x"])


def test_a_stream_is_stored_and_given_back(place, user):
    files = FILES | {"large": bytes(3 << 20)}
    store_files(files_in(transfer.items_of(user.write(files))), place)
    assert {entry.path: b"".join(chunks) for entry, chunks in files_in(storage.items_of(place))} == files


def test_a_folder_streams_as_it_always_has(user):
    source = user.write(FILES)
    (source / "link").symlink_to("a.txt")
    (source / "nothing").mkdir()
    os.mkfifo(source / "pipe")
    for root in (source, source / "a.txt"):
        assert list(storage.items_of(place_at(root))) == list(transfer.items_of(root))
    with pytest.raises(storage.Unreadable):
        place_at(source).get("link")


def test_a_folder_needs_no_cloud_library(tmp_path):
    script = (
        "import sys; from scrubgate import storage; storage.place_at('.').sealed(b'k'); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert {"botocore", "fsspec", "tenacity"} & set(loaded.stdout.split()) == set()
