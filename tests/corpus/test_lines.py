import gzip
import json

import pytest

from scrubgate.corpus.lines import UnreadableLines, json_line, read_lines


def test_no_reader_can_split_a_row():
    row = {"text": "a\u2028b\u2029c\x85d\ud800é\x1c"}
    line = json_line(row).decode()
    assert (len(line.splitlines()), json.loads(line), "é" in line) == (1, row, True)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_lines_are_read_as_people_save_them(tmp_path, pack):
    path = tmp_path / "rows"
    path.write_bytes(pack(b"\xef\xbb\xbf{}\r\n\r\n \n" + b"x" * 50 + b"\n12345678\n\xef\xbb\xbf[]"))
    assert list(read_lines(path, 8)) == [(1, b"{}"), (4, None), (5, b"12345678"), (6, b"[]")]


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_any_line_ending_ends_a_row_and_no_other_byte_does(tmp_path, ending):
    rows = ['"é\x85…"'.encode(), b'"\xff\x0c\x1c"']
    (tmp_path / "rows").write_bytes(ending.join([*rows, b""]))
    assert list(read_lines(tmp_path / "rows", 9)) == list(enumerate(rows, 1))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b"{}\n" * 99)[:-9], "cut short"),
        *(("{}".encode(codec), "UTF-16") for codec in ("utf-16", "utf-16-le", "utf-16-be")),
    ],
)
def test_an_unreadable_file_is_refused(tmp_path, content, cause):
    (tmp_path / "rows").write_bytes(content)
    with pytest.raises(UnreadableLines, match=cause):
        list(read_lines(tmp_path / "rows", 99))
