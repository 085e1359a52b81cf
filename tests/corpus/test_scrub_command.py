import gzip
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from scrubgate.cli.main import scrubgate
from scrubgate.corpus.scrubbing import Scrubber, batches, files, scrub_file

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
    monkeypatch.setattr(batches, "_BYTES_IN_A_BATCH", 900)
    padding = " and so on" * 8
    texts = [f"{start}{padding}" for start in ("4155550142", "a%40b.example", "\x1aa@b.example", "nothing")]
    rows = [{key: [text, text]} for key in ("contact", "note") for text in texts]
    source.write_text("\n".join(map(json.dumps, rows)))
    assert scrub_file(source, tmp_path / "out")["match_counts"] == {"EMAIL": 8, "PHONE": 2}
    written = list(map(json.loads, (tmp_path / "out").read_text().splitlines()))
    scrubber = Scrubber()
    assert written == [scrubber.scrub_row(row).scrubbed for row in rows]


def test_workers_change_no_result(source, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_BYTES_IN_A_BATCH", 700)
    rows = []
    for n in range(120):
        mail, token = f"wren.{n * n % 37}@larkfield.example", f"<REDACTED-EMAIL-{n % 5 + 1}>"
        in_doubt = [f"lost.{n}@larkfield.example", *(f"QX-483920{each}" for each in range(4))]
        keyed = {mail: 1, mail.upper(): f"<REDACTED-OTHER-1> ORD-{n % 9}"}
        rows.append(
            (mail, in_doubt, keyed, f'{{"to":"{token}"}}', {"password": mail, "again": token})[n % 7 % 5]
        )
    source.write_text("\n".join(map(json.dumps, rows)) + "\n{\n" + (STORED / "in.jsonl").read_text())

    def scrubbed(workers):
        scrubber = Scrubber(redact={"ORDER": r"ORD-\d+"})
        summary = scrub_file(source, tmp_path / "out", scrubber=scrubber, workers=workers)
        return summary, (tmp_path / "out").read_text(), scrubber.scrub_string("new@larkfield.example")

    alone = scrubbed(1)
    assert alone[0]["dropped_by_reason"]["doubt"] > 10 and "EMAIL-20>" in alone[1]
    assert scrubbed(3) == alone


def is_ready(pid):
    return len(list(Path(f"/proc/{pid}/task").iterdir())) > 1


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


@pytest.mark.parametrize(("victim", "code"), [("parent", -9), ("worker", 1), ("ctrl-c", 130)])
def test_a_run_that_is_stopped_leaves_no_output_and_no_worker(tmp_path, victim, code):
    flags = ["--input", "/dev/stdin", "--output", tmp_path / "out", "--workers", "2"]
    command = [sys.executable, "-m", "scrubgate", "corpus", "scrub", *flags]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, start_new_session=True) as parent:
        children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children")
        rows = b'"%s"\n' % (b"the crate is in " * 999) * 60
        parent.stdin.write(rows)
        while len(workers := list(filter(is_ready, children.read_text().split()))) < 2:
            assert parent.poll() is None
            time.sleep(0.05)
        if victim == "ctrl-c":
            os.killpg(parent.pid, signal.SIGINT)
        else:
            os.kill(parent.pid if victim == "parent" else int(workers[0]), signal.SIGKILL)
        try:
            errors = parent.communicate(rows, timeout=60)[1]  # The workers hold this pipe open too.
        finally:
            parent.kill()  # One that hangs must fail the test, and not hang it.
    assert (parent.returncode, b"Traceback" in errors) == (code, False)
    assert victim == "parent" or not any(map(is_running, workers))
    assert [path for path in tmp_path.iterdir() if victim != "parent" or path.suffix != ".partial"] == []
