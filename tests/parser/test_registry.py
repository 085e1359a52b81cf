import base64
import binascii
import gzip
import io
import random
import subprocess

import pillow_heif
import pytest
from PIL import Image

from scrubgate.wire import FileFailure
from tests.parser.running import apply, extract

NOISE = random.Random(1).randbytes(9000)
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + NOISE[:400]
PROSE = "Well, we met on Monday, as planned.\nThen, after lunch, we left.\nSo, in short, it went well.\n"
LOG = "2024-03-01 09:30:00,123 INFO started\n2024-03-01 09:30:01,456 WARN slow\n"
MAIL = "From: a@example.com\nTo: b@example.com\nSubject: Hello\nDate: Fri, 1 Mar 2024 09:30:00 +0000\n\nHi\n"


def short(value):
    return repr(value)[:30]


@pytest.mark.parametrize(
    ("data", "name", "expected"),
    [
        ("", "a.pdf", "empty"),
        (" \n", "a.json", "config"),
        ("\ufeff", "a.csv", "text"),
        (PROSE, "", "text"),
        (PROSE, "a.csv", "text"),
        (PROSE, "a.png", "text"),
        ("BMW fleet notes", "", "text"),
        ("Vance, Oriel\nRoke, Tamsin\n", "", "text"),
        ("| a | b |\n|---|---|\n| 1 | 2 |\n", "", "text"),
        ("| name | email |\n|---|---|\n| 1 | 2 |\n", "a.md", "markdown"),
        ("<div>Logo</div>\n\n# Title", "a.md", "markdown"),
        ("[draft] see below", "", "text"),
        ("".join(NOISE[at : at + 32].hex() + "\n" for at in range(0, 8960, 32)), "", "text"),
        (b"-----BEGIN PRIVATE KEY-----\n" + base64.encodebytes(NOISE[:2400]), "", "text"),
        (LOG, "", "log"),
        (LOG + "\0" * 512 + LOG, "", "log"),
        ("anything", "app.log.1", "log"),
        ('{"a": 1}\n{"a": 2}\n', "a.log", "jsonl"),
        ('{"a": 1}\n', "a.jsonl", "jsonl"),
        ('[\n{"a": 1},\n{"a": 2}\n]', "a.jsonl", "json"),
        ('{"a": 1}', "a.csv", "json"),
        ('{"a": ${VALUE}}', "a.json", "config"),
        ("[db]\nhost = x\nport=1\n", "", "config"),
        ("#!/bin/sh\necho a,b,c\n", "run", "code"),
        ("Vance,1,paid\nRoke,2,due\n", "", "csv"),
        ('name,id\n"Vance,1\nRoke,2\n', "a.csv", "text"),
        ("<!DOCTYPE html><p>Hi", "a.txt", "html"),
        ('<?xml version="1.0"?><a>b</a>', "", "xml"),
        (MAIL, "1.", "eml"),
        (MAIL.encode("utf-16"), "", "eml"),
        ("a stray\0 byte", "", "text"),
        ("From a@example.com Fri Mar  1 09:30:00 2024\n" + MAIL, "", "mbox"),
        (gzip.compress(b"x", mtime=0), "a.txt", "gzip"),
        (PNG, "a.txt", "picture"),
        ('<?xml version="1.0"?>\n<!-- a -->\n<svg xmlns="x"/>', "a.xml", "picture"),
        (b"RIFF\x24\0\0\0WAVEfmt \x10\0\0\0", "", "sound"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom", "", "video"),
        ("\ufeff<svg/>", "", "picture"),
        ('<?xml version="1.0" encoding="UTF-16"?><svg xmlns="x"/>'.encode("utf-16"), "", "picture"),
        (f"<!-- {PROSE * 2000} -->\n<svg:svg xmlns:svg='x'/>", "", "picture"),
        ('<!DOCTYPE svg PUBLIC "a" "b" [<!-- it\'s --><!ENTITY a "]>">]>\n<svg/>', "", "picture"),
        ("<svg></svg>\n\n# Title", "a.md", "markdown"),
        ("<svg><g/></svg><p>Hi", "a.html", "html"),
        ("ID3 tags are notes", "", "text"),
        ("The free lunch", "", "text"),
        *(
            (b"\0\0\0\x08" + atom + NOISE, "", "video")
            for atom in (b"wide", b"free", b"mdat", b"moov", b"skip")
        ),
        (b"![me](data:image/png;base64," + base64.b64encode(PNG) + b")", "a.md", "markdown"),
        (b'{"photo": "' + base64.b64encode(PNG).replace(b"/", b"\\/") + b'"}', "", "json"),
    ],
    ids=short,
)
def test_format(data, name, expected):
    assert extract(data, name).format == expected


SOUND, FILM = ("-f", "lavfi", "-i", "sine=d=0.2"), ("-f", "lavfi", "-i", "testsrc=d=0.2:s=32x32")


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        *(
            (f"a.{kind}", (*FILM, "-frames:v", "1"), "picture")
            for kind in ("bmp", "tiff", "webp", "gif", "jpg")
        ),
        *((f"a.{kind}", SOUND, "sound") for kind in ("wav", "mp3", "flac", "m4a", "ogg", "opus", "mp4")),
        ("a.mp3", (*SOUND, "-id3v2_version", "0"), "sound"),
        ("a.mp3", (*SOUND, "-id3v2_version", "0", "-ar", "8000"), "sound"),
        *((f"a.{kind}", FILM, "video") for kind in ("mp4", "mov", "mkv", "webm")),
    ],
    ids=short,
)
def test_real_media(tmp_path, name, options, expected):
    subprocess.run(["ffmpeg", "-v", "error", *options, tmp_path / name], check=True)
    assert extract((tmp_path / name).read_bytes(), "file").format == expected


def test_heic():
    file = io.BytesIO()
    pillow_heif.from_pillow(Image.new("RGB", (64, 64))).save(file)
    assert extract(file.getvalue(), "file").format == "picture"


@pytest.mark.parametrize(
    "data",
    [
        NOISE,
        bytes(4096),
        b"Rar!\x1a\x07\0" + NOISE,
        LOG.encode() * 2000 + "Oriel Vance".encode("utf-16-le"),
        "山田太郎 wrote".encode("iso2022_jp"),
        "%!PS-Adobe-3.0\n",
        "BEGIN:VMSG\nVERSION:1.1\n",
        "UNB+UNOA:1+VANCE",
        b"see\r\nbegin 644 a.doc\r\n" + binascii.b2a_uu(NOISE[:45]),
        b"see\n" + base64.encodebytes(NOISE),
        NOISE.hex(),
        b"![me](data:image/png;base64," + base64.encodebytes(PNG + NOISE[:900]) + b")",
        b'a = "data:image/png;base64,%s" +\n "%s"'
        % (base64.b64encode(PNG[:300]), base64.b64encode(PNG[300:])),
        b'{"file": "' + base64.b64encode(gzip.compress(NOISE[:60], mtime=0)).replace(b"/", b"\\/") + b'"}',
        "".join(f"{at:08x}: {NOISE[at : at + 16].hex(' ', 2)}  ....\n" for at in range(0, 96, 16)),
    ],
    ids=short,
)
def test_what_text_cannot_show_is_unsupported(data):
    with pytest.raises(FileFailure, match="UNSUPPORTED_FORMAT"):
        extract(data, "a.txt")


@pytest.mark.parametrize(
    "data",
    [
        "-----BEGIN PGP MESSAGE-----\r\n\r\nhQEMA\r\n",
        "$ANSIBLE_VAULT;1.1;AES256\n3338",
        b"\x85\x01\x0c\x03" + NOISE,
        b"Salted__" + NOISE,
    ],
    ids=short,
)
def test_encrypted(data):
    with pytest.raises(FileFailure, match="ENCRYPTED"):
        extract(data)


def test_apply_refuses_a_picture():
    with pytest.raises(FileFailure, match="UNSUPPORTED_FORMAT"):
        apply(PNG)
