import io
import os
import random
import struct
import tarfile
import zipfile
import zlib

import pytest

from scrubgate.notes import HELD_NOTE
from scrubgate.parser import expansion
from scrubgate.parser.formats.archives import members
from scrubgate.parser.legacy_names import name_of
from scrubgate.wire import FileFailure
from tests.jobs.running import tree
from tests.parser.packing import NAME, Queue, run, unzipped, write, zip_of
from tests.recheck.checking import readings

NOTE = f"{HELD_NOTE}\n".encode()
NOISE = b"\0\1\2\3" + random.Random(1).randbytes(3000)
# How each is made from the folder `in`, and unpacked.
PROGRAMS = {
    "a.zip": ("zip -ry a.zip in", "unzip a.zip"),
    "64.zip": ("zip -ry -fz 64.zip in", "unzip 64.zip"),
    "gnu.tar": ("tar cf gnu.tar --owner=ivarnhagen:7 in", "tar xf gnu.tar"),
    "v7.tar": ("tar cf v7.tar --format=v7 in", "tar xf v7.tar"),
    "pax.tar": ("tar cf pax.tar --format=pax --pax-option=comment=ivarnhagen in", "tar xf pax.tar"),
    "a.tgz": ("tar czf a.tgz ./in", "tar xf a.tgz"),
    "a.7z": ("7z a -snl a.7z in", "7z x a.7z"),
    "loose.7z": ("7z a -snl -ms=off -m0=PPMd loose.7z in", "7z x loose.7z"),
}


def tar_of(*entries):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path, content, *attributes in entries:
            info = tarfile.TarInfo(path)
            info.size = len(content)
            for attribute, value in attributes:
                setattr(info, attribute, value)
            archive.addfile(info, io.BytesIO(content))
    return packed.getvalue()


def untarred(data):
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return {each.name: archive.extractfile(each).read() for each in archive}


@pytest.mark.parametrize("name", PROGRAMS)
def test_an_archive_opens_in_its_program_and_a_held_member_costs_only_itself(tmp_path, name):
    files = {f"{NAME}/résumé.txt": f"Ask {NAME}.\n", "nothing": "", "run.sh": "#!/bin/sh\n", "noise": NOISE}
    folder = write(tmp_path / "in", files)
    (folder / "empty").mkdir()
    (folder / "link").symlink_to("run.sh")
    (folder / "run.sh").chmod(0o700)
    os.utime(folder / "run.sh", (1_700_000_000, 1_700_000_000))
    pack, unpack = PROGRAMS[name]
    run(tmp_path, "sh", "-c", pack)
    queue = Queue({NAME: "Someone"})
    clean = queue.scrub((tmp_path / name).read_bytes(), name)
    out = write(tmp_path / "out", {name: clean})
    run(out, "sh", "-c", unpack)
    assert tree(out / "in") == {
        "Someone/résumé.txt": b"Ask Someone.\n",
        "nothing": b"",
        "run.sh": b"#!/bin/sh\n",
        "noise.held.txt": NOTE,
        "link.held.txt": NOTE,
    }
    assert queue.holds == ["not_a_file", "unsupported_format"]
    assert (out / "in/empty").is_dir()
    assert [path.name for path in (out / "in").glob("*.*") if path.stat().st_mode & 0o100] == ["run.sh"]
    assert (out / "in/run.sh").stat().st_mtime == 1_700_000_000
    assert b"ivarnhagen" not in clean
    assert {"in/Someone/résumé.txt", "Ask Someone.\n"} <= {each.text for each in readings(clean, name)}


def test_a_zip_loses_its_comments_and_extra_fields():
    packed, info = io.BytesIO(), zipfile.ZipInfo("a.txt")
    info.comment, info.extra = b"Varnhagen", struct.pack("<HH", 0x9999, 9) + b"Varnhagen"
    with zipfile.ZipFile(packed, "w") as archive:
        archive.comment = b"Varnhagen"
        archive.writestr(info, "text")
    clean = Queue().scrub(packed.getvalue())
    assert unzipped(clean) == {"a.txt": b"text"}
    assert b"Varnhagen" not in clean


def test_paths_become_relative_and_no_member_hides_another():
    paths = [
        "/etc/a.txt",
        "../../b.txt",
        "C:\\docs\\c.txt",
        "d.txt",
        "./d.txt",
        "e",
        "e/f",
        "..",
        "n.held.txt",
    ]
    entries = [(path, b"%d" % number) for number, path in enumerate(paths)]
    assert untarred(Queue().scrub(tar_of(*entries, ("n", NOISE)))) == {
        "etc/a.txt": b"0",
        "b.txt": b"1",
        "docs/c.txt": b"2",
        "d.txt": b"3",
        "d~2.txt": b"4",
        "e~2": b"5",
        "e/f": b"6",
        "unnamed": b"7",
        "n.held.txt": b"8",
        "n.held~2.txt": NOTE,
    }


def test_a_hard_link_is_a_file_and_a_device_is_not():
    queue = Queue()
    clean = queue.scrub(
        tar_of(
            ("a", b"text"),
            ("b", b"", ("type", tarfile.LNKTYPE), ("linkname", "a")),
            ("c", b"", ("type", tarfile.LNKTYPE), ("linkname", "/etc/hostname")),
            ("d", b"", ("type", tarfile.CHRTYPE)),
        )
    )
    assert untarred(clean) == {"a": b"text", "b": b"text", "c.held.txt": NOTE, "d.held.txt": NOTE}
    assert queue.holds == ["not_a_file"] * 2


def test_desktop_litter_is_listed_but_gets_no_note():
    queue = Queue()
    clean = queue.scrub(zip_of({"a.txt": "text", "__MACOSX/": "", "__MACOSX/._a.txt": "x", ".DS_Store": "x"}))
    assert unzipped(clean) == {"a.txt": b"text"}
    assert queue.holds == ["unsupported_format"] * 2


@pytest.mark.parametrize(
    ("name", "encoding", "expected"),
    [
        ("Jürgen Öztürk.txt", "utf_8", "Jürgen Öztürk.txt"),
        ("Jürgen Öztürk.txt", "cp437", "Jürgen Öztürk.txt"),
        ("João Sørby.txt", "cp850", "João Sørby.txt"),
        ("José Müller.txt", "cp1252", "José Müller.txt"),
        ("Иван Петров.txt", "cp866", "_ _.txt"),
        ("Иван Петров.txt", "cp1251", "_ _.txt"),
        ("山田太郎/表.txt", "cp932", "_/_.txt"),
    ],
)
def test_a_legacy_name_is_read_or_blanked(name, encoding, expected):
    raw = name.encode(encoding)
    packed = zip_of({"?" * len(raw): "text"}).replace(b"?" * len(raw), raw)
    assert list(unzipped(Queue().scrub(packed))) == [expected]


def test_a_zip_name_is_taken_from_the_unicode_field():
    field = b"\1" + struct.pack("<I", zlib.crc32(b"____.txt")) + "Иван.txt".encode()
    info = zipfile.ZipInfo("____.txt")
    info.extra = struct.pack("<HH", 0x7075, len(field)) + field
    assert list(unzipped(Queue().scrub(zip_of({info: "text"})))) == ["Иван.txt"]
    assert name_of("Ilse Müller".encode("latin_1")) == "Ilse Müller"


@pytest.mark.parametrize("command", ["zip -P x a.zip a", "7z a -px a.7z a", "7z a -px -mhe a.7z a"])
def test_an_encrypted_archive_is_held(tmp_path, command):
    run(write(tmp_path, {"a": "text"}), *command.split())
    with pytest.raises(FileFailure, match="ENCRYPTED"):
        Queue().scrub((tmp_path / command.split()[-2]).read_bytes())


def test_one_encrypted_member_costs_only_itself(tmp_path):
    run(write(tmp_path, {"a": "text", "b": "text"}), "sh", "-c", "zip a.zip a && zip -P x a.zip b")
    queue = Queue()
    assert unzipped(queue.scrub((tmp_path / "a.zip").read_bytes())) == {"a": b"text", "b.held.txt": NOTE}
    assert queue.holds == ["encrypted"]


@pytest.mark.parametrize(
    "damage", [lambda data: data[:1100], lambda data: data[:1024] + b"x" + data[1025:]], ids=["cut", "header"]
)
def test_the_damaged_end_of_a_tar_is_listed(damage):
    queue = Queue()
    clean = queue.scrub(damage(tar_of(("a", b"text"), ("b", b"more"))))
    assert untarred(clean) == {"a": b"text", "rest of the archive.held.txt": NOTE}
    assert queue.holds == ["malformed"]


def test_a_damaged_member_of_a_7z_is_held(tmp_path):
    write(tmp_path, {"a": "first", "b": "second", "c": "third"})
    run(tmp_path, "7z", "a", "-m0=Copy", "-ms=off", "a.7z", "a", "b", "c")
    queue = Queue()
    clean = queue.scrub((tmp_path / "a.7z").read_bytes().replace(b"second", b"sEcond"))
    run(write(tmp_path / "out", {"a.7z": clean}), "7z", "x", "a.7z")
    assert tree(tmp_path / "out") == {"a.7z": clean, "a": b"first", "b.held.txt": NOTE, "c": b"third"}
    assert queue.holds == ["malformed"]


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.7z"])
@pytest.mark.parametrize("kept", ["empty", ".DS_Store"])
def test_an_archive_with_no_content_left_still_opens(tmp_path, name, kept):
    run(write(tmp_path, {kept: ""}), "7z", "a", name, kept)
    clean = Queue().scrub((tmp_path / name).read_bytes(), name)
    run(write(tmp_path / "out", {name: clean}), "7z", "t", name)
    assert [each.text for each in readings(clean, name)] == ["empty"] * (kept == "empty")


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (zip_of({"a": "text"})[:-10], "MALFORMED"),
        (b"7z\xbc\xaf\x27\x1c" + NOISE, "MALFORMED"),
        (zip_of({"Index/Document.iwa": "x"}), "UNSUPPORTED_FORMAT"),
    ],
    ids=["cut zip", "damaged 7z", "unknown document"],
)
def test_what_cannot_be_listed_is_held_whole(data, code):
    with pytest.raises(FileFailure, match=code):
        Queue().scrub(data)


def test_count_and_expansion_are_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(members, "MAX_PARTS", 2)
    monkeypatch.setattr(expansion, "_ALWAYS_ALLOWED_BYTES", 1000)
    with pytest.raises(FileFailure, match="LIMIT_COUNT"):
        Queue().scrub(tar_of(("a", b""), ("b", b""), ("c", b"")))
    queue, bomb = Queue(), "x" * 3_000_000
    assert unzipped(queue.scrub(zip_of({"a": "text", "b": bomb}))) == {"a": b"text", "b.held.txt": NOTE}
    assert queue.holds == ["limit_size"]
    run(write(tmp_path, {"b": bomb}), "sh", "-c", "7z a b.7z b && bzip2 -k b && xz -k b && zstd b")
    for packed in tmp_path.glob("b.*"):
        with pytest.raises(FileFailure, match="LIMIT_SIZE"):
            Queue().scrub(packed.read_bytes())


@pytest.mark.parametrize("program", ["gzip", "bzip2", "xz", "zstd"])
def test_every_stream_is_read_and_damage_is_refused(tmp_path, program):
    filler = "Pallets are in bay four.\n" * 50_000
    first, second = (run(tmp_path, program, input=text.encode()) for text in (filler, f"Ask {NAME}.\n"))
    clean = Queue({NAME: "Someone"}).scrub(first + second + bytes(8))
    assert run(tmp_path, program, "-d", input=clean).decode() == f"{filler}Ask Someone.\n"
    for damaged in (second[:-5], second + b"more text", second + second[:20]):
        with pytest.raises(FileFailure, match="MALFORMED"):
            Queue().scrub(damaged)
