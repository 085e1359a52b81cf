import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deid_engine.kinds import Kind
from deid_engine.report import leaves, merkle
from deid_engine.stand_ins import SHAPE, StandIns
from deid_engine.watermark.evidence import Leak
from deid_engine.watermark.marks import Finder, Watermark

SALT = bytes(32)


def watermark(text, buyer=0, digits=16, earlier=None):
    finder = Finder(digits)
    return Watermark(bytes([buyer]) * 32, finder, finder.stand_ins(text), earlier or {})


def rows(count, salt=SALT, digits=16):
    stand_ins = StandIns(salt, digits)
    return [
        f"{stand_ins.text(Kind.NAME, f'n{number}')},{stand_ins.text(Kind.EMAIL, f'p{number}@a.example')}"
        for number in range(count)
    ]


@pytest.mark.parametrize("digits", [16, 10])
@pytest.mark.parametrize("kind", [Kind.NAME, Kind.UK_NINO, Kind.EMAIL, Kind.MESSAGE_ID, Kind.DOMAIN])
def test_a_stand_in_keeps_its_shape_and_its_start(kind, digits):
    old = StandIns(SALT, digits).text(
        kind, "mail.northfork.example" if kind is Kind.DOMAIN else "i@northfork.example"
    )
    new = watermark(old, digits=digits).marked(old)
    assert SHAPE.fullmatch(new) and Finder(digits).without_marks(new) == Finder(digits).without_marks(old)
    assert Finder(digits).stand_ins(new).isdisjoint(Finder(digits).stand_ins(old))


def test_every_spelling_of_one_stand_in_gets_one_mark():
    digits = "3fa9c0de5b7e1a20"
    text = f"[ORG_{digits}] myORG_{digits}_x %5BORG%5F{digits}%5D ORG-{digits.upper()} x%40{digits}.invalid"
    marks = watermark(text)
    new = marks.spellings[digits]
    assert marks.marked(text) == text.replace(digits, new).replace(digits.upper(), new.upper()) != text


@pytest.mark.parametrize(
    "text", ["TRACKING-1234567890", "ID_0123456789abcdef", "commit 3fa9c0de5b", "240.1.2.3"]
)
def test_what_only_resembles_a_stand_in_is_left(text):
    assert watermark(text, digits=10).marked(text) == text


def test_stand_ins_that_start_alike_stay_apart():
    text = " ".join(f"ID_abcdef{ending:04x}" for ending in range(3000))
    assert len({*text.split(), *watermark(text, digits=10).marked(text).split()}) == 6000


def test_a_buyer_keeps_the_spellings_of_an_earlier_version():
    old, new = rows(2)
    first = watermark(old)
    second = watermark(f"{old} {new}", buyer=1, earlier=first.spellings)
    assert second.marked(old) == first.marked(old)
    assert second.marked(new) != watermark(new).marked(new)


@pytest.mark.parametrize("digits", [16, 10])
def test_a_tenth_names_one_of_twenty_buyers_and_other_tables_name_nobody(digits):
    table, finder, chance = rows(1000, digits=digits), Finder(digits), random.Random(1)
    buyers = [watermark("\n".join(table), buyer, digits) for buyer in range(20)]

    def named(lines):
        leak = Leak(finder, finder.anywhere("\n".join(lines)))
        return [
            number
            for number, each in enumerate(buyers)
            if leak.against(each.spellings.values(), 20).is_enough
        ]

    for number, buyer in enumerate(buyers):
        assert named(map(buyer.marked, chance.sample(table, 100))) == [number]
    assert named(table) == named(rows(100, b"another deal's salt", digits)) == []
    assert named(map(watermark("\n".join(table), 99, digits).marked, table)) == []


def test_trying_every_ending_frames_nobody():
    finder, [row] = Finder(10), rows(1, digits=10)
    guesses = {f"{each[:6]}{ending:04x}" for each in finder.stand_ins(row) for ending in range(1 << 16)}
    evidence = Leak(finder, guesses).against(watermark(row, digits=10).spellings.values(), 1)
    assert evidence.matching == 3 and not evidence.is_enough


@given(st.integers(1, 70), st.data())
def test_a_merkle_path_proves_one_leaf_in_one_place(count, data):
    lines, index = [b"%d\n" % number for number in range(count)], data.draw(st.integers(0, count - 1))
    root, path = merkle.Tree(lines).root(), merkle.path_of(lines, index, count)
    assert merkle.leads_to(root, lines[index], index, count, path)
    assert not merkle.leads_to(root, b"other\n", index, count, path)
    assert not merkle.leads_to(root, lines[index], index + 1, count, path)


@pytest.mark.parametrize(
    ("found", "missing", "changed", "extra"),
    [("dcbaa", [], [], []), ("abcd", [2], [], []), ("aaXd", [4], [3], []), ("aabcdd", [], [], [6])],
)
def test_records_are_compared_whatever_their_order(found, missing, changed, extra):
    delivered, received = ([leaves.Record(*each) for each in enumerate(text, 1)] for text in ("aabcd", found))
    assert leaves.differences(delivered, received) == {"missing": missing, "changed": changed, "extra": extra}
