"""The deal's hash-chained log."""

import json
from concurrent.futures import ProcessPoolExecutor

import pytest
from click.testing import CliRunner

from scrubgate import custody, kept_exclusions, ledger
from scrubgate.cli.log import log
from scrubgate.errors import JobFailure


@pytest.fixture
def deal(tmp_path):
    custody.open_deal(folder := tmp_path / "deal")
    for buyer in ("Ash", "Birch", "Cedar\x1b[2J"):
        ledger.append(folder, "delivery", {"buyer": buyer})
    return folder


def checked(deal, *flags):
    return CliRunner().invoke(log, ["--deal", str(deal), *flags])


def test_it_is_printed_with_its_head(deal):
    run = checked(deal)
    assert (run.exit_code, "\x1b" in run.stdout) == (0, False)
    assert 'buyer="Birch"' in run.stdout.splitlines()[1]
    assert ledger.read(deal).head.sha256 in run.stdout.splitlines()[-1]
    assert [each["number"] for each in json.loads(checked(deal, "--json").stdout)["entries"]] == [1, 2, 3]


def test_writers_at_once_make_one_chain(deal):
    with ProcessPoolExecutor(4) as pool:
        heads = list(pool.map(ledger.append, [deal] * 40, ["lookup"] * 40, [{}] * 40))
    assert sorted(head.entries for head in heads) == list(range(4, 44))
    assert ledger.read(deal).problem is None


@pytest.mark.parametrize("torn", [b"", b'{"version":1,"num'])
def test_a_crash_before_the_head_or_in_a_line_is_no_damage(deal, torn):
    head = (deal / ledger.HEAD_FILE).read_bytes()
    ledger.append(deal, "lookup", {})
    (deal / ledger.HEAD_FILE).write_bytes(head)
    with (deal / ledger.LOG_FILE).open("ab") as file:
        file.write(torn)
    assert ledger.read(deal).problem is None
    assert ledger.append(deal, "lookup", {}).entries == 5
    assert ledger.read(deal).problem is None


@pytest.mark.parametrize(
    "change",
    [
        lambda lines: [lines[0].replace(b"Ash", b"Elm"), *lines[1:]],
        lambda lines: [*lines[:2], lines[2].replace(b"Cedar", b"Larch")],
        lambda lines: [lines[1], lines[0], lines[2]],
        lambda lines: [lines[0], lines[2]],
        lambda lines: [lines[0], b"[]\n", *lines[1:]],
        lambda lines: lines[:2],
        lambda lines: [],
    ],
)
def test_a_change_shows_and_a_later_entry_does_not_hide_it(deal, change):
    path = deal / ledger.LOG_FILE
    path.write_bytes(b"".join(change(path.read_bytes().splitlines(keepends=True))))
    assert checked(deal).exit_code == 1
    ledger.append(deal, "lookup", {})
    assert checked(deal).exit_code == 1


def test_a_head_that_was_kept_elsewhere_shows_a_whole_new_chain(deal):
    head = ledger.read(deal).head.sha256
    ledger.append(deal, "lookup", {})
    assert checked(deal, "--head", head.upper()).exit_code == 0
    for name in (ledger.LOG_FILE, ledger.HEAD_FILE):
        (deal / name).unlink()
    ledger.append(deal, "lookup", {})
    assert (checked(deal).exit_code, checked(deal, "--head", head).exit_code) == (0, 1)


def test_a_break_hides_no_exclusion(deal):
    started = "2020-01-01T00:00:00Z"
    ledger.append(deal, "exclusion", {})
    path = deal / ledger.LOG_FILE
    path.write_bytes(path.read_bytes().replace(b"Ash", b"Elm"))
    for ask in (kept_exclusions.read, kept_exclusions.last_added_at):
        with pytest.raises(JobFailure, match="may hide an exclusion"):
            ask(deal)
    (deal / kept_exclusions.FILE).write_text("{}\n")
    assert kept_exclusions.last_added_at(deal) > started
    (deal / kept_exclusions.FILE).write_text("")
    assert (kept_exclusions.read(deal), kept_exclusions.last_added_at(deal)) == (b"", "")
