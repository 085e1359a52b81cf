"""Keys, URLs, and what goes wrong between us and the server."""

import random
import socket
import threading
from urllib.parse import urlsplit

import pytest

from scrubgate import storage, transfer
from scrubgate.errors import JobFailure, UsageProblem
from scrubgate.storage import Entry, EntryType, place_at
from scrubgate.storage.bucket import as_tree
from scrubgate.storage.streams import files_in

LARGE = random.Random(1).randbytes(6 << 20)


@pytest.mark.parametrize(
    ("sizes", "files", "folders", "held"),
    [
        ({"": 0, "a/": 0, "a/b": 1, "c/": 0, "d/": 0, "d/e/": 0}, ["a/b"], ["c", "d/e"], 0),
        ({"a": 0, "a.txt": 1, "a/b": 1}, ["a.txt", "a/b"], [], 0),
        ({"a": 1, "a-1": 1, "a-1/x": 1, "a.txt": 1, "a/b": 1, "b": 0}, ["a-1/x", "a.txt", "a/b", "b"], [], 2),
        ({"a": 1, "a/": 0}, [], ["a"], 1),
        ({"..": 1, "../x": 1, "./x": 1, "/x": 1, "a//b": 1, "a/\0": 1, "c/": 1, "d//": 0}, [], [], 7),
    ],
)
def test_odd_keys_are_handled_or_held(sizes, files, folders, held):
    """Amazon stores such keys, and the test server does not."""
    entries = list(as_tree(Entry(key, size) for key, size in sorted(sizes.items())))
    by_type = {kind: sorted(each.path for each in entries if each.type == kind) for kind in EntryType}
    assert (by_type[EntryType.FILE], by_type[EntryType.EMPTY_FOLDER]) == (files, folders)
    assert len(set(by_type[EntryType.NOT_A_FILE])) == held
    odd = [each for each in entries if each.type == EntryType.NOT_A_FILE]
    assert len(list(transfer.checked(storage.items_of(place_at("."), odd)))) == held


@pytest.mark.parametrize(
    "url",
    [
        "s3://key:hunter2@bucket/in",
        "s3://key:hun/hunter2@bucket/in",
        "s3://bucket/in?X-Amz-Signature=hunter2",
        "https://hunter2.example/bucket",
        "s3://hunter2.example:9000/bucket",
        "s3://bucket/hunter2/../other",
        "simplecache::s3://bucket/hunter2",
    ],
)
def test_a_url_that_is_refused_is_not_echoed(url):
    with pytest.raises(UsageProblem) as refusal:
        place_at(url)
    assert "hunter2" not in refusal.value.message


def test_a_url_reads_as_the_aws_command_line_reads_it():
    assert (
        str(place_at("S3://bucket/ilse@northfork.example/50%20 off?/"))
        == "s3://bucket/ilse@northfork.example/50%20 off?"
    )


def test_wrong_credentials_fail_at_once_and_name_no_object(bucket, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2hunter2")
    with pytest.raises(JobFailure, match="SignatureDoesNotMatch") as failure:
        place_at(bucket).get("Varnhagen.txt")
    assert failure.type is not storage.Unreadable
    assert "Varnhagen" not in failure.value.message
    assert "hunter2" not in failure.value.message


def test_a_path_that_no_key_can_hold_is_named_as_the_cause(bucket):
    with pytest.raises(JobFailure, match="too long"):
        place_at(bucket).write("Varnhagen/" * 120 + "note.txt", [b"x"])


@pytest.fixture
def through_a_bad_line(s3, bucket, monkeypatch):
    """A proxy. `up` and `down` get each block, and give what to pass on, or None to hang up."""
    listener = socket.create_server(("127.0.0.1", 0))
    for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{listener.getsockname()[1]}")

    def carry(source, target, harm):
        try:
            while (data := source.recv(1 << 16)) and (data := harm(data)):
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass

    def serve(up, down):
        while True:
            try:
                near, _ = listener.accept()
            except OSError:
                return
            far = socket.create_connection(("127.0.0.1", urlsplit(s3.endpoint).port))
            for ends in ((near, far, up), (far, near, down)):
                threading.Thread(target=carry, args=ends, daemon=True).start()

    def connect(up=bytes, down=bytes):
        threading.Thread(target=serve, args=(up, down), daemon=True).start()
        return place_at(bucket)

    yield connect
    listener.shutdown(socket.SHUT_RDWR)
    listener.close()


class Once:
    """Does its harm to the block that passes the third megabyte."""

    def __init__(self, harm):
        self._harm, self._passed, self.is_done = harm, 0, False

    def __call__(self, data):
        self._passed += len(data)
        if self.is_done or self._passed < 3 << 20:
            return data
        self.is_done = True
        return self._harm(data)


def flipped(data):
    return data[:-1] + bytes([data[-1] ^ 1])


def test_a_download_that_breaks_off_goes_on(s3, bucket, through_a_bad_line):
    s3.put(bucket, {"large": LARGE})
    assert through_a_bad_line(down=(cut := Once(lambda data: None))).get("large") == LARGE
    assert cut.is_done


def test_an_object_that_changes_meanwhile_is_not_half_and_half(s3, bucket, through_a_bad_line):
    s3.put(bucket, {"large": LARGE})
    place = through_a_bad_line(down=Once(lambda data: s3.put(bucket, {"large": bytes(len(LARGE))})))
    files = [(entry.type, b"".join(chunks)) for entry, chunks in files_in(storage.items_of(place))]
    assert [kind for kind, _ in files] == [EntryType.FILE, EntryType.UNREADABLE]
    assert LARGE.startswith(files[0][1])


def test_a_download_that_was_altered_is_unreadable(s3, bucket, through_a_bad_line):
    s3.put(bucket, {"large": LARGE})
    with pytest.raises(storage.Unreadable, match="ChecksumMismatch"):
        through_a_bad_line(down=Once(flipped)).get("large")


@pytest.mark.parametrize("checksums", ["when_supported", "when_required"])
def test_a_part_that_was_altered_is_sent_again(s3, bucket, through_a_bad_line, monkeypatch, checksums):
    monkeypatch.setenv("AWS_REQUEST_CHECKSUM_CALCULATION", checksums)
    through_a_bad_line(up=(flip := Once(flipped))).write("large", [LARGE] * 3)
    assert flip.is_done
    assert s3.tree(bucket) == {"large": LARGE * 3}
    assert s3.client.head_object(Bucket=bucket.removeprefix("s3://"), Key="large")["ETag"].endswith('-3"')
