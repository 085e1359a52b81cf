import io
import tarfile

import pytest

from scrubgate import file_formats, git_folder
from scrubgate.parser.formats.git import writing
from scrubgate.parser.registry import FORMATS
from scrubgate.parser.walk import Planted
from scrubgate.wire import FileFailure
from tests.parser.packing import unframed, zip_of
from tests.recheck.checking import findings, readings

PLANTED = Planted(
    "Ilse Varnhagen", "ilse@northfork.example", "(608) 555-0142", "536-22-8471", "GB82 WEST 1234 5698 7654 32"
)
NAMES = [*file_formats.ARCHIVES, *file_formats.GIT]
PERSON = "A <a@b.invalid> 0 +0000"


def canary(name):
    return FORMATS[name].canary(PLANTED)


def refused(data):
    with pytest.raises(FileFailure) as failure:
        readings(data)
    return str(failure.value) == "FAILURE_MALFORMED"


@pytest.mark.parametrize("name", NAMES)
def test_every_hiding_place_is_read(name):
    assert {kind for kind, _ in findings(canary(name))} >= {"email", "phone", "ssn", "iban"}
    assert any(PLANTED.name in reading.text for reading in readings(canary(name)))


@pytest.mark.parametrize("name", NAMES)
def test_trailing_bytes_are_refused(name):
    assert refused(canary(name) + b"Ilse Varnhagen")


def test_a_skippable_zstd_frame_is_refused():
    assert refused(canary("zstd") + b"P*M\x18\4\0\0\0Ilse")


@pytest.mark.parametrize(
    "attributes",
    [{"uname": "ilse"}, {"uid": 7}, {"pax_headers": {"comment": "Ilse"}}, {"type": b"2", "linkname": "ilse"}],
    ids=str,
)
def test_a_tar_header_may_say_nothing_more(attributes):
    def packed(**attributes):
        info = tarfile.TarInfo("a")
        for attribute, value in attributes.items():
            setattr(info, attribute, value)
        return info.tobuf() + bytes(1024)

    assert [reading.text for reading in readings(packed())] == ["a"]
    assert refused(packed(**attributes))


def test_padding_and_paths_are_accounted_for():
    assert refused(canary("tar").replace(b"today.\n\0\0\0\0", b"today.\nIlse"))
    assert refused(zip_of({"../a.txt": "text"}))
    assert refused(zip_of({"folder/": "Ilse"}))


def history(*, header="", message="Start\n", stray=False):
    pack = writing.NewPack(io.BytesIO())
    tree = writing.Tree({b"a": writing.Leaf(writing.REGULAR, pack.add(writing.BLOB, b"text"))})
    content = f"tree {tree.written(pack)}\nauthor {PERSON}\ncommitter {PERSON}\n{header}\n{message}"
    refs = {"refs/heads/main": pack.add(writing.COMMIT, content.encode())}
    if stray:
        pack.add(writing.BLOB, b"Ilse")
    return b"".join(writing.as_folder(writing.Clean(pack, refs, "refs/heads/main", tree)))


def test_every_object_and_header_is_accounted_for():
    assert "text" in [reading.text for reading in readings(history())]
    assert refused(history(stray=True))
    assert refused(history(header="gpgsig Ilse\n"))
    assert refused(history(message="-----BEGIN SSH SIGNATURE-----\nIlse\n"))


@pytest.mark.parametrize("ending", ["HEAD", "config", "packed-refs", "index", ".idx", ".pack"])
def test_no_file_of_a_repository_may_hold_more(ending):
    files = {path: data + b"Ilse\n" * path.endswith(ending) for path, data in unframed(history()).items()}
    assert refused(b"".join(git_folder.framed((path, [data]) for path, data in files.items())))


def test_a_repository_in_an_archive_is_read_whole():
    files = {f"a/.git/{path}": data for path, data in unframed(history(message=PLANTED.email)).items()}
    assert findings(zip_of(files)) == [("email", PLANTED.email)]
    assert refused(zip_of(files | {"a/.git/logs/HEAD": "Ilse"}))
