import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from scrubgate.cli.main import scrubgate
from scrubgate.corpus.scrubbing import Scrubber, files, scrub_file

STORED = Path(__file__).parent / "scrub-1"
MAIL = b"orla.finn@larkfield.example"
ROW = b'{"to": "%s"}\n' % MAIL


def run(source, output, *flags):
    return CliRunner().invoke(
        scrubgate, ["corpus", "scrub", "--input", str(source), "--output", str(output), *flags]
    )


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.jsonl").write_bytes(ROW)
    return tmp_path / "in.jsonl"


def test_the_stored_sample_comes_out_the_same_with_no_service_loaded(tmp_path):
    output = tmp_path / "out.jsonl.gz"
    command = [sys.executable, "-X", "importtime", "-m", "scrubgate", "corpus", "scrub", "--json"]
    flags = ["--input", STORED / "in.jsonl", "--output", output, "--redact", r"ORDER=ORD-\d+"]
    done = subprocess.run([*command, *flags], capture_output=True, text=True, check=True)
    summary = json.loads(done.stdout)
    assert gzip.decompress(output.read_bytes()) == (STORED / "out.jsonl").read_bytes()
    assert summary == json.loads(files.summary_path(output).read_text())
    assert summary.items() >= json.loads((STORED / "out.jsonl.summary.json").read_text()).items()
    assert {"grpc", "numpy", "pydantic"}.isdisjoint(done.stderr.split())


def test_a_bad_line_is_counted_and_never_copied(source, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LONGEST_LINE", 20_000)
    bad = [
        ROW[:-3],
        b'"\xff%s"' % MAIL,
        ROW.strip() * 2,
        b"9" * 5000,
        b"[" * 101 + b"]" * 101,
        b"[" * 9000,
    ]
    odd = [
        rb'{"a": NaN, "b": 1e999, "c": "\ud800\u2028"}',
        b'{"a": "%s", "a": 1}' % MAIL,
        b"null",
        b'"%s"' % MAIL,
    ]
    source.write_bytes(gzip.compress(b"\xef\xbb\xbf" + b"\r\n\r\n".join([*odd, *bad, MAIL * 999, ROW])))
    summary = scrub_file(source, tmp_path / "out")
    assert (tmp_path / "out").read_text().splitlines() == [
        r'{"a": null, "b": null, "c": "\ud800\u2028"}',
        '{"a": 1}',
        "null",
        '"<REDACTED-EMAIL-1>"',
        '{"to": "<REDACTED-EMAIL-1>"}',
    ]
    assert [summary[key] for key in ("input_rows", "output_rows", "dropped_rows")] == [12, 5, 7]
    assert summary["dropped_by_reason"] == {"doubt": 0, "malformed": 4, "too_deep": 2, "too_long": 1}
    assert summary["first_dropped_line"] == {"malformed": 9, "too_deep": 17, "too_long": 21}


def test_flags_set_the_threshold_and_what_stays(source, tmp_path):
    source.write_bytes(ROW + b'["QX-4839201"]')
    output, strict = tmp_path / "out", ("--unresolved-threshold", "0")
    assert "Dropped 1 row, first at line 2" in run(source, output, *strict).output
    assert "Wrote 2 of 2" in run(source, output, *strict, "--keep-doubtful", "--keep", r"\S+@\S+").output
    assert MAIL in output.read_bytes()


def test_one_scrubber_numbers_several_files(source, tmp_path):
    scrubber = Scrubber()
    scrubber.scrub_string("wren@larkfield.example")
    scrub_file(source, tmp_path / "out", scrubber=scrubber)
    assert b"EMAIL-2" in (tmp_path / "out").read_bytes()


def test_a_truncated_gzip_leaves_the_earlier_output(source, tmp_path):
    scrub_file(source, tmp_path / "out")
    source.write_bytes(gzip.compress(ROW * 9000)[:-20])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = run(source, tmp_path / "out")
    assert (result.exit_code, "cut short" in result.output) == (1, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("output", "flags"),
    [
        *((name, ()) for name in ("in.jsonl", "link", "named", ".", "missing/out")),
        ("out", ("--redact", "orla")),
        ("out", ("--keep", "orla(")),
    ],
)
def test_a_wrong_path_or_pattern_writes_nothing(source, tmp_path, output, flags):
    (tmp_path / "link").symlink_to(source)
    (tmp_path / "named.summary.json").hardlink_to(source)
    result = run(source, tmp_path / output, *flags)
    assert (result.exit_code, "orla" in result.output) == (2, False)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [ROW] * 3


def test_batches_change_no_result(source, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_BYTES_IN_A_BATCH", 900)
    padding = " and so on" * 8
    texts = [f"{start}{padding}" for start in ("4155550142", "a%40b.example", "\x1aa@b.example", "nothing")]
    rows = [{key: [text, text]} for key in ("contact", "note") for text in texts]
    source.write_text("\n".join(map(json.dumps, rows)))
    assert scrub_file(source, tmp_path / "out")["match_counts"] == {"EMAIL": 8, "PHONE": 2}
    written = list(map(json.loads, (tmp_path / "out").read_text().splitlines()))
    scrubber = Scrubber()
    assert written == [scrubber.scrub_row(row).scrubbed for row in rows]
