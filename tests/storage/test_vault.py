import shutil
from pathlib import Path

import pytest

from scrubgate.errors import JobFailure, TransientFailure, UsageProblem
from scrubgate.storage import Entry, EntryType, place_at, vault

KEY = bytes(range(32))
STORED = Path(__file__).parent / "vault-1"
LEDGER = b"0123456789abcdef" * 4200  # More than one block.


@pytest.fixture
def copy(tmp_path):
    return place_at(shutil.copytree(STORED, tmp_path / "vault"))


def objects(place):
    return sorted(place.path.glob("raw/*/**/" + "[0-9a-f]" * 32), key=lambda path: path.stat().st_size)


def read_all(place):
    raw = vault.opened(place, KEY)
    return {entry.path: raw.get(entry.path) for entry in raw.entries()}


def test_a_vault_of_format_1_opens():
    raw = vault.opened(place_at(STORED), KEY)
    assert sorted(entry[:4] for entry in raw.entries()) == [
        ("Ilse Varnhagen/a/b/c/ledger.txt", len(LEDGER), 1_700_000_000, EntryType.FILE),
        ("link", 0, 0, EntryType.NOT_A_FILE),
        ("note.txt", 7, 1_700_000_000, EntryType.FILE),
        ("nothing", 0, 0, EntryType.EMPTY_FOLDER),
    ]
    assert raw.get_many(["note.txt", "Ilse Varnhagen/a/b/c/ledger.txt"]) == [b"Pallets", LEDGER]


@pytest.mark.parametrize(
    "harm",
    [
        lambda content, other: content[:-1] + bytes([content[-1] ^ 1]),
        lambda content, other: content[: -(len(LEDGER) - 65_536 + 16)],  # Just the last block.
        lambda content, other: content + b"x",
        lambda content, other: other,
        lambda content, other: b"",
    ],
)
def test_an_object_that_was_altered_cut_or_swapped_is_refused(copy, harm):
    *_, other, ledger = objects(copy)
    ledger.write_bytes(harm(ledger.read_bytes(), other.read_bytes()))
    with pytest.raises(JobFailure, match="damaged"):
        read_all(copy)


def test_a_lost_object_is_noticed(copy):
    objects(copy)[0].unlink()
    with pytest.raises(JobFailure, match="pull again"):
        read_all(copy)


def test_a_pull_replaces_everything_or_nothing(copy):
    before = read_all(copy)
    with pytest.raises(JobFailure, match="broke off"), vault.replacing_raw(copy, KEY) as raw:
        raw.write("new.txt", [b"half"])
        raise JobFailure("The source broke off.")
    assert read_all(copy) == before

    begun = vault.opened(copy, KEY)
    with vault.replacing_raw(copy, KEY) as raw:
        raw.write("long/" * 600 + "new.txt", [b"whole"])
        assert read_all(copy) == before
    assert read_all(copy) == {"long/" * 600 + "new.txt": b"whole"}
    assert len(objects(copy)) == 1
    with pytest.raises(TransientFailure, match="replaced"):
        begun.get("note.txt")


def test_of_two_pulls_at_once_the_later_counts(copy):
    with pytest.raises(JobFailure, match="Another pull"), vault.replacing_raw(copy, KEY) as earlier:
        with vault.replacing_raw(copy, KEY) as later:
            later.write("later.txt", [b"x"])
        earlier.mark(Entry("earlier", type=EntryType.EMPTY_FOLDER))
    assert read_all(copy) == {"later.txt": b"x"}


def test_what_is_not_this_deals_vault_is_left_alone(copy, user):
    with pytest.raises(UsageProblem, match="another deal"), vault.replacing_raw(copy, bytes(32)):
        pass
    other = place_at(user.write({"raw/photo.cr2": "x"}))
    with pytest.raises(UsageProblem, match="not a vault"), vault.replacing_raw(other, KEY):
        pass
    (copy / "raw").write("scrubgate-vault.json", [b'{"format": 2}'])
    with pytest.raises(UsageProblem, match="later release"):
        vault.opened(copy, KEY)
