import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrubgate.steps.cutting import cut
from scrubgate.steps.sharing import Portion, shared_out
from scrubgate.storage import Entry, place_at
from tests.jobs.running import mbox

MIB = 1 << 20
KEY = (
    "-----BEGIN PRIVATE KEY-----\n"
    + "4IIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSj\n" * 20
    + "-----END PRIVATE KEY-----\n"
)


def evenly(entry, count):
    bounds = [entry.size * number // count for number in range(count)]
    return [Portion(entry, start, end) for start, end in zip(bounds, [*bounds[1:], None], strict=True)]


@given(st.lists(st.integers(0, 200 * MIB), min_size=1, max_size=40), st.integers(1, 12))
def test_every_byte_goes_to_one_shard_and_pieces_go_in_order(sizes, shards):
    entries = [Entry(f"{number}.log", size) for number, size in enumerate(sizes)]
    shares = shared_out(entries, shards, evenly)
    assert 0 < len(shares) <= shards
    for entry in entries:
        own = [[each for each in share if each.entry == entry] for share in shares]
        assert max(map(len, own)) == 1
        pieces = [each for [each] in filter(None, own)]
        assert [each.start for each in pieces] == [0, *(each.end for each in pieces[:-1])]
        assert pieces[-1].end is None


def test_shards_are_balanced_by_size_and_a_repository_stays_whole():
    entries = [Entry("huge.log", 900 * MIB), *(Entry(f"{n}.pdf", (n % 30) * MIB) for n in range(200))]
    entries += [Entry(f"code/.git/{name}", MIB) for name in ("HEAD", "objects/ab/cd", "refs/heads/main")]
    shares = shared_out(entries, 8, evenly)
    loads = [sum(each.weight for each in share) for share in shares]
    assert max(loads) < 1.02 * min(loads)
    assert sum(any(".git" in each.entry.path for each in share) for share in shares) == 1


def pieces_of(folder, name, content, tables_too=True):
    content = content.encode() if isinstance(content, str) else content
    (folder / name).write_bytes(content)
    place = place_at(folder)
    portions = cut(place, *place.entries(), 3, tables_too=tables_too)
    assert b"".join(content[each.start : each.end] for each in portions) == content
    return [content[: each.header_bytes] + content[each.start : each.end] for each in portions]


def table(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


ROWS = [[str(n), "a,b,c\n" * (n % 40), f'say "{n}"'] for n in range(6000)]


@pytest.mark.parametrize("dialect", [{}, {"delimiter": ";"}, {"delimiter": "\t", "lineterminator": "\n"}])
def test_a_table_is_never_cut_inside_quotes_and_each_piece_has_the_header(tmp_path, dialect):
    pieces = pieces_of(tmp_path, "T.CSV", table([["id", "note", "said"], *ROWS], **dialect))
    read = [list(csv.reader(io.StringIO(each.decode(), newline=""), **dialect)) for each in pieces]
    assert [rows[0] for rows in read] == [["id", "note", "said"]] * 3
    assert [row for rows in read for row in rows[1:]] == ROWS


@pytest.mark.parametrize(
    ("name", "content", "opening"),
    [
        ("a.jsonl", "".join(json.dumps({"n": n, "text": "a\nb"}) + "\r\n" for n in range(9000)), b'{"n"'),
        ("a.mbox", mbox(*["Hello.\n\n>From here on, nothing.\n" * 30] * 300), b"From ilse"),
        (
            "a.log",
            f"Mar 15 10:00:00 gate: key follows\n{KEY}Mar 15 10:00:01 gate: done\n" * 500,
            b"Mar 15 10:00:00",
        ),
    ],
    ids=["jsonl", "mbox", "log"],
)
def test_other_line_files_are_cut_between_records(tmp_path, name, content, opening):
    pieces = pieces_of(tmp_path, name, content)
    assert [each[: len(opening)] for each in pieces] == [opening] * 3


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("wide.csv", table([["id", "note", "said"], *ROWS]).encode("utf-16")),
        ("letter.txt", "2024 was a good year.\n" * 50_000),
    ],
    ids=lambda value: value[:15] if isinstance(value, str) else "",
)
def test_a_doubtful_file_stays_whole(tmp_path, name, content):
    assert len(pieces_of(tmp_path, name, content)) == 1


def test_a_table_stays_whole_where_k_is_enforced(tmp_path):
    assert len(pieces_of(tmp_path, "t.csv", table([["id", "note", "said"], *ROWS]), tables_too=False)) == 1
