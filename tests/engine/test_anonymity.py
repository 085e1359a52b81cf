from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deid_engine.anonymity.classes import Column, Quasi
from deid_engine.anonymity.enforcing import recoding_for
from deid_engine.anonymity.quasi import describe_a_person, quasi_of
from deid_engine.surrogates import intruder, words
from deid_engine.surrogates.originals import Originals

AGE, ZIP, TITLE = (Column(str(each), each) for each in (Quasi.AGE, Quasi.ZIP, Quasi.TITLE))


def rows_of(table):
    return Counter(
        tuple(
            sorted(
                (column, value, False) for column, value in zip((AGE, ZIP, TITLE), row, strict=True) if value
            )
        )
        for row in table
    )


def enforced(table, k):
    rows = rows_of(table)
    cells, suppressed = recoding_for(rows, k, 90)
    classes = Counter({(): suppressed.total()})
    for row, count in (rows - suppressed).items():
        classes[tuple((cell[0].path, cells[cell]) for cell in row if cells[cell])] += count
    return +classes


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "90+", "n/a", *map(str, range(18, 90, 7))]),
            st.sampled_from(["", "941XX", "946XX", "100XX", "SW1A"]),
            st.sampled_from(["", "Driver", "Clerk", "other"]),
        ),
        min_size=7,
        max_size=80,
    ),
    st.integers(2, 7),
)
def test_every_row_ends_in_a_class_of_k(table, k):
    classes = enforced(table, k)
    assert classes.total() == len(table)
    assert min(classes.values()) >= k


def test_spaces_set_a_value_apart():
    assert enforced([("30", "", "Clerk")] * 30 + [("30", "", "Clerk ")], 5)[()] == 5


def test_a_surrogate_is_no_typo_of_an_owner_term():
    originals = Originals(["Dickenson Freight"])
    assert [originals.has(word) for word in ("dickenson", "dickinson", "dickerman")] == [True, True, False]


def test_only_what_is_rare_gets_coarser():
    by_age = [(str(age), "941XX", "Driver") for age in range(80, 90)] + [("90+", "941XX", "Driver")] * 5
    assert {dict(each)["age"] for each in enforced(by_age, 5)} == {"80-84", "85-89", "90+"}
    by_zip = [("30", f"94{digit}XX", "Driver") for digit in range(6)]
    assert enforced(by_zip, 5) == {(("age", "30"), ("title", "Driver"), ("zip", "94XXX")): 6}
    by_title = [("30", "941XX", title) for title in ["Driver"] * 5 + list("ABCDE")]
    assert {dict(each)["title"] for each in enforced(by_title, 5)} == {"Driver", "other"}


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        *[("ZIP Code", "zip"), ("billing_postal_code", "zip"), ("PLZ", "zip"), ("Patient Sex", "gender")],
        *[
            ("DateOfBirth", "dob"),
            ("birth_year", "dob"),
            ("Job Title", "title"),
            ("MARITAL STATUS", "marital"),
        ],
        *[("State/Province", "region"), ("Dept.", "department"), ("Alter", "age"), ("home city", "city")],
        *[("page_title", None), ("order_state", None), ("account age days", None), ("email", None)],
    ],
)
def test_labels(label, expected):
    assert quasi_of(label, label) == expected


def test_a_tickets_title_is_not_a_persons():
    assert describe_a_person(["name", "email", "title"])
    assert not describe_a_person(["requester_name", "requester_email", "title", "state"])


def test_distinguishability_tells_chance_from_certainty():
    listed = words.listed("family")[:400]
    alike = intruder.measure(dict(zip(listed[::2], listed[1::2], strict=True)))
    assert (alike.list_auc, round(alike.auc, 1) in (0.3, 0.4, 0.5, 0.6)) == (0.5, True)
    unlike = intruder.measure({f"Zq{name}xj": name for name in listed})
    assert (unlike.list_auc, unlike.auc > 0.95) == (1, True)
    assert intruder.measure(dict.fromkeys(listed[:29], "Holt")) is None
