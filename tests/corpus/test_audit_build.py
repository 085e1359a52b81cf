import gzip
import hashlib
import json
import random
import shutil
from pathlib import Path

import lxml.html
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from scrubgate.corpus.auditing import reading
from tests.corpus.tickets import EXAMPLE, Audit, prose, read, tickets, write

STORED = Path(__file__).parent / "export-1"


def by_md5(name):
    return "train" if int(hashlib.md5(name.encode()).hexdigest(), 16) % 10 else "test"


def test_the_example_as_a_user_runs_it(user):
    run = user.run("corpus", "audit", EXAMPLE / "tickets.jsonl", "out", "--columns", EXAMPLE / "columns.yaml")
    assert (run.status, run.stdout.count("passed")) == (0, 7)
    again = user.run("corpus", "audit", "out", "again", "--json")
    assert (again.status, json.loads(again.stdout)["layout"]) == (0, "export")


def test_what_is_exported(tmp_path):
    rows = tickets()
    rows[0]["body"] += " a\u2028b\x85c"
    result = Audit(tmp_path, rows, keep_together=None, thread=None)
    blind, truth = result.rows("blind"), result.rows("ground_truth")
    first = rows[0]
    row_id = hashlib.sha256(f"{first['meta']['desk']}\0{first['file']}".encode()).hexdigest()[:32]
    metadata = {"meta.language": first["meta"]["language"], "meta.priority": str(first["meta"]["priority"])}
    assert {"id": row_id, "file_name": first["file"], "text": first["body"], "metadata": metadata} in blind
    for seen, row in zip(blind, truth, strict=True):
        assert (row["id"], row["split"]) == (seen["id"], by_md5(row["file_name"]))
        assert row["content_sha256"] == hashlib.sha256(seen["text"].encode()).hexdigest()
        assert list(row["metadata"]) == list(truth[0]["metadata"])
        assert {type(value) for value in row["metadata"].values()} == {str}
    assert "" in {row["metadata"]["meta.thread"] for row in truth}
    for file in (result.out / "jsonl").rglob("*.jsonl"):
        lines = [json.loads(line) for line in file.read_text().splitlines()]
        twin = result.out / "parquet" / file.parent.name / f"{file.stem}.parquet"
        assert lines == sorted(lines, key=lambda row: row["id"]) == pq.read_table(twin).to_pylist()


def test_exports_are_the_same_bytes_whatever_the_order_and_the_format(tmp_path):
    rows = tickets()
    first = Audit(tmp_path, rows, out="first")
    random.Random(1).shuffle(rows)
    parts = tmp_path / "parts"
    text = write(parts / "a.jsonl", rows[:40]).read_text()
    (parts / "a.jsonl").write_text("\ufeff" + text.replace("\n", "\r\n\r\n"))
    nested = [row | {"meta": json.dumps(row["meta"])} for row in rows[40:80]]
    (parts / "b.jsonl.gz").write_bytes(gzip.compress(write(tmp_path / "b", nested).read_bytes()))
    pq.write_table(
        pa.Table.from_pylist([row | {"__index_level_0__": 7} for row in rows[80:]]), parts / "c.parquet"
    )
    assert len(first.exports) == 10
    for number, data in enumerate((parts, first.out, first.out / "parquet")):
        again = Audit(tmp_path, data, out=f"again-{number}")
        assert (again.unpassed, again.exports == first.exports) == ({}, True)


def test_parquet_types_become_text(tmp_path):
    values = {
        "at": (pa.array([1_700_000_000_000_000_001], pa.timestamp("ns")), "2023-11-14 22:13:20.000000001"),
        "raw": (pa.array([b"\xff"]), "/w=="),
        "score": (pa.array([3.0]), "3"),
        "tags": (pa.array([["é", None]]), '["é",null]'),
        "topic": (pa.array(["x"]).dictionary_encode(), "x"),
    }
    table = pa.table({"file": ["a"], "body": ["b"]} | {name: array for name, (array, _) in values.items()})
    pq.write_table(table, tmp_path / "rows.parquet")
    unused = dict.fromkeys(("source", "blind", "labels", "spans", "counts", "thread"))
    (row,) = Audit(tmp_path, tmp_path / "rows.parquet", **unused).rows("ground_truth")
    assert row["metadata"] == {name: text for name, (_, text) in values.items()}


def test_a_stored_export_still_opens_and_can_be_caught_out(tmp_path):
    result = Audit(tmp_path, STORED)
    assert (result.unpassed, result.summary["rows"]) == ({}, 12)
    assert read(result.out / "jsonl/ground_truth/test.jsonl") == read(STORED / "ground_truth/test.jsonl")
    changed = shutil.copytree(STORED, tmp_path / "changed")
    train, test = read(changed / "blind/train.jsonl"), read(changed / "blind/test.jsonl")
    train[0]["text"] += " more"
    write(changed / "blind/train.jsonl", train[:-1])
    write(changed / "blind/test.jsonl", test + train[-1:])
    assert Audit(tmp_path, changed).found == {("different_hash", "body"), ("different_split", "")}
    shutil.copytree(STORED, changed, dirs_exist_ok=True)
    for name, edit in (("ground_truth", {"split": "test"}), ("blind", {"topic": "billing"})):
        first, *rest = read(changed / name / "train.jsonl")
        write(changed / name / "train.jsonl", [first | edit, *rest])
    assert Audit(tmp_path, changed).found >= {("different_split", ""), ("label_column", "topic")}


def test_a_split_that_the_files_give_is_kept_and_can_be_held_to_the_rule(tmp_path):
    rows = tickets()
    write(tmp_path / "set/train-00000.jsonl", rows[:100])
    write(tmp_path / "set/test-00000.jsonl", rows[100:])
    columns = {"split_by_file": True, "keep_together": None}
    result = Audit(tmp_path, tmp_path / "set", **columns)
    assert (result.unpassed, result.summary["description"]["splits"]) == ({}, {"train": 100, "test": 20})
    assert ("against_the_rule", "") in Audit(tmp_path, tmp_path / "set", split_rule="md5", **columns).found


def test_groups_keep_to_one_side_with_the_option(tmp_path):
    rows, draw = tickets(300), random.Random(5)
    for number in range(0, 300, 10):
        original = rows[number + 4]
        original["body"] += " " + prose(draw, 150)
        copies = (original["body"].upper(), f"{original['body']} {prose(draw, 3)}")
        for row, body in zip(rows[number + 5 :], copies, strict=False):
            row.update(body=body, mentions=[], mention_count=0)
    apart = Audit(tmp_path, rows, keep_together=False, out="apart")
    assert {code for code, _ in apart.found} == {"duplicate", "near_duplicate", "thread"}
    together = Audit(tmp_path, rows, out="together")
    sides = {row["file_name"]: (row["group"], row["split"]) for row in together.rows("ground_truth")}
    for number in range(0, 300, 10):
        ten = [sides[row["file"]] for row in rows[number : number + 10]]
        assert (ten[0], ten[2], ten[4], ten[4], len(set(ten))) == (ten[1], ten[3], ten[5], ten[6], 6)
    duplicates = {"repeated_rows": 30, "nearly_repeated_rows": 30, "largest_group": 3}
    assert (together.unpassed, together.summary["description"]["duplicates"]) == ({}, duplicates)
    assert Audit(tmp_path, rows[::-1], out="reversed").exports == together.exports


def test_description_and_drift(tmp_path):
    def row(name, topic, desk, length):
        return {"file": name, "body": name.ljust(length, "."), "topic": topic, "meta": {"desk": desk}}

    test_name = next(name for name in map(str, range(99)) if by_md5(name) == "test")
    a, b, c, d, e = [name for name in "abcdefghij" if by_md5(name) == "train"][:5]
    columns = {"labels": "topic", "context_windows": [10, 100]} | dict.fromkeys(
        ("spans", "counts", "blind", "thread")
    )
    rows = [
        row(test_name, "x", "web", 40),
        row(a, "x", "web", 41),
        row(b, "x", "post", 8),
        row(c, None, "post", 900),
    ]
    earlier = Audit(tmp_path, rows, out="earlier", **columns)
    description = earlier.summary["description"]
    assert description["strata"]["all"] == [
        {"values": ["x"], "rows": 3, "test_rows": 1},
        {"values": ["(none)"], "rows": 1, "test_rows": 0},
    ]
    assert (description["strata"]["imbalance"], description["strata"]["without_test_rows"]) == (3, 1)
    assert {each["source"]: each["labelled"]["topic"] for each in description["coverage"]} == {
        "web": 2,
        "post": 1,
    }
    assert description["tokens"]["context_windows"] == [{"tokens": 10, "rows": 2}, {"tokens": 100, "rows": 3}]
    rows = [
        rows[0],
        row(a, "y", "web", 41),
        row(b, "x", "post", 9),
        row(d, "y", "web", 5),
        row(e, "y", "web", 5),
    ]
    drift = Audit(tmp_path, rows, "--earlier", earlier.out, **columns).summary["drift"]
    changes = ("unchanged", "added", "removed", "text_changed", "labels_changed", "split_changed")
    assert ([drift[key] for key in changes], drift["strata"]["distance"]) == ([1, 2, 1, 1, 1, 0], 0.6)


@pytest.mark.parametrize(
    "flags", [("--limit", "30"), ("--only", "describe"), ("--only", "build", "--only", "check")]
)
def test_a_partial_run_leaves_the_full_results_alone(tmp_path, flags):
    full = Audit(tmp_path, tickets(60))
    before = full.summary, full.exports, (full.out / "audit.html").read_text()
    part = Audit(tmp_path, tickets(50), *flags)
    assert (part.status, part.summary, part.exports, (full.out / "audit.html").read_text()) == (0, *before)
    assert json.loads((full.out / "partial/summary.json").read_text())["partial"] is True
    assert "This is a partial run" in (full.out / "partial/audit.html").read_text()


def test_the_page_keeps_users_text_as_text(tmp_path):
    markup = '</text></svg><script>x</script><img src="y">'
    rows = [row | {markup: row["topic"]} for row in tickets()]
    rows[0]["topic"] = rows[1]["meta"]["desk"] = markup
    rows[2]["topic"] = None
    rows[3]["mentions"] = [{"kind": markup}]
    earlier = write(tmp_path / "earlier.jsonl", tickets(60))
    result = Audit(tmp_path, write(tmp_path / "<b>.jsonl", rows), "--earlier", earlier, blind=[markup])
    page = lxml.html.fromstring((result.out / "audit.html").read_text())
    assert page.xpath("//script | //img | //b | //link | //*[@src or @href]") == []
    assert page.text_content().count(markup) >= 4
    assert len(page.xpath("//figure[figcaption and .//svg]")) == len(page.xpath("//svg")) >= 7


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"lables": ["topic"]}, "unknown key `lables` (is it `labels`?)"),
        ({"text": None}, "text: it is missing"),
        ({"text": "Body"}, "`Body` (is it `body`?)"),
        ({"file_name": "name"}, "Row 1 of data.jsonl lacks a value for `name`"),
        ({"strata": ["desk"]}, "is it `meta.desk`?"),
        ({"counts": {"mention_count": "spans"}}, "under neither"),
        ({"labels": {"topic": {"regime": "magic"}}}, "must be one of source_native"),
        ({"split": "topic"}, "`keep_together` shapes the MD5 split"),
        ({"split": "file", "keep_together": None}, "names a split that cannot be used"),
        ({"identifiers": {"keep": ["("]}}, "identifiers, keep, item 1"),
    ],
)
def test_a_mistake_in_the_columns_file(tmp_path, columns, words):
    result = Audit(tmp_path, tickets(5), **columns)
    assert (result.status, result.out.exists()) == (2, False)
    assert words in result.output


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "has no rows"),
        (b'\n{"file": "secret', "Row 2 of data.jsonl is not a JSON object"),
        (b'[{"file": "secret"}]', "the items of the array one to a line"),
        (b'{"file": "secret", "file": "b"}', "the same key twice"),
        (b'{"file": "secret \xe9"}', "not UTF-8"),
        (b'{"file": "secret \\ud83d"}', "half of a surrogate pair"),
        (b'{"a.b": "secret", "a": {"b": 1}}', "the same dotted path"),
        (b"PAR1secret", "damaged or cut short"),
        (gzip.compress(b"secret" * 9)[:-9], "cut short"),
        (b"{}\n" * 11, "more than 10 rows"),
    ],
    ids=range(10),
)
def test_unreadable_data(tmp_path, monkeypatch, content, words):
    monkeypatch.setattr(reading, "MOST_ROWS", 10)
    (tmp_path / "data.jsonl").write_bytes(content)
    result = Audit(tmp_path, tmp_path / "data.jsonl")
    assert (result.status, result.out.exists(), "secret" in result.output) == (2, False, False)
    assert words in result.output


def test_out_is_never_someone_elses_folder_or_the_data(tmp_path):
    kept = write(tmp_path / "mine/jsonl/rows.jsonl", tickets(5))
    assert "is not an audit" in Audit(tmp_path, tickets(5), out="mine").output
    first = Audit(tmp_path, tickets(5))
    assert "overlap" in Audit(tmp_path, first.out / "jsonl").output
    assert kept.exists() and first.exports


def test_a_run_that_cannot_export_spares_the_revision_that_it_was_compared_with(tmp_path):
    first = Audit(tmp_path, tickets(20))
    before = first.summary, first.exports
    again = Audit(tmp_path, tickets(21), "--earlier", first.out, thread="misspelled")
    assert (again.status, again.summary, again.exports) == (1, *before)
    assert json.loads((first.out / "partial/summary.json").read_text())["drift"]["added"] == 1


def test_the_next_audit_sweeps_a_killed_one_s_draft(tmp_path):
    first = Audit(tmp_path, tickets(5))
    write(first.out / ".draft-killed/jsonl/blind/train.jsonl", tickets(5))
    assert list(Audit(tmp_path, tickets(5)).out.glob(".draft-*")) == []
