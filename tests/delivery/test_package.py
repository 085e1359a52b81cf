import json

import pytest

from scrubgate.delivery import layout, package, record
from scrubgate.errors import JobFailure
from scrubgate.storage import place_at
from scrubgate.v1.files_pb2 import FileEntry, FileItem
from tests.delivery.selling import age_key, unpacked

PATH = "é" * 100 + "/" + "n" * 200


@pytest.fixture(params=["folder", "bucket"])
def place(request, tmp_path):
    return place_at(request.getfixturevalue("bucket") if request.param == "bucket" else tmp_path / "place")


def encrypted(folder, megabytes, *, breaks=False):
    """The record comes last, as it may from a vault."""
    contents = json.dumps({"sizes": {PATH: megabytes << 20}}).encode()
    small = {f"{layout.RECORD}/{name}": b"x" for name in record.FILES} | {layout.CONTENTS_FILE: contents}

    def take():
        yield FileItem(entry=FileEntry(path=f"clean/{PATH}".encode()))
        yield from [FileItem(chunk=bytes(1 << 20))] * megabytes
        if has_failed:
            raise JobFailure("Cut off.")
        for path, content in small.items():
            yield from (FileItem(entry=FileEntry(path=path.encode())), FileItem(chunk=content))

    has_failed = False
    delivered = package.split(take, age_key(folder)[1])
    has_failed = breaks
    return delivered.package


@pytest.mark.parametrize("megabytes", [1, 20])
def test_a_package_appears_whole_or_not_at_all_and_only_once(place, tmp_path, megabytes):
    with pytest.raises(JobFailure, match="Cut off"):
        place.write_new("p.age", encrypted(tmp_path, megabytes, breaks=True))
    assert not list(place.entries())
    assert place.write_new("p.age", encrypted(tmp_path, megabytes))
    assert not place.write_new("p.age", encrypted(tmp_path, megabytes + 1))
    got = unpacked(place.get("p.age"), age_key(tmp_path)[0], tmp_path / "got")
    assert (got / "clean" / PATH).read_bytes() == bytes(megabytes << 20)
