"""A spreadsheet's count of days moves wherever it is a date, and an amount or a counter stays."""

import pytest

from deid_engine import dates
from deid_engine.passage import Passage, Role
from deid_engine.survey import Settings, Survey
from tests.engine.test_dates_contexts import moved

SURVEY = Survey(Settings(), {}, lambda text: "en")
DAYS = ["45361", "45362", "45375"]
MINUTES = ["45361.3958", "45362.5", "45375.7014"]
SECONDS = ["45361.3960069444", "45362.5", "45375.7013888889"]
CENTS = ["45361.39", "38200.5", "51075.25"]


def found_in(label, cells):
    """The first three are the column's sample."""
    column = [Passage(text, Role.FIELD, label, label or "#1") for text in cells]
    [kind] = SURVEY.classify([column[:3]])
    spans = SURVEY.detect([cell._replace(sampled=kind) for cell in column]).spans
    return [span.value for each in spans for span in each if span.kind == "date"]


@pytest.mark.parametrize("label", ["created_at", "Shipped On", "orderPaidAt", "Last Modified", "Erstellt am"])
@pytest.mark.parametrize("fraction", ["", ".3958", ",3958"])
def test_one_cell_under_the_name_of_a_moment(label, fraction):
    assert moved(f"45361{fraction}", label) == f"45389{fraction}"


@pytest.mark.parametrize(
    ("label", "cells"),
    [
        *((label, MINUTES) for label in ["Timestamp", "Order Time", "paid", "zeta_at", "Start", "Data"]),
        *((label, DAYS) for label in ["Hired", "Due", "End", "valid_from", "Deadline"]),
        *((label, SECONDS) for label in ["Ankunft", ""]),
        ("Timestamp", CENTS),
        ("Ankunft", ["2024-03-10", "2024-03-11", "2024-03-12", "45363"]),
        ("Ankunft", ["2024-03-10", "45362", "45363"]),
    ],
)
def test_a_column_of_days(label, cells):
    assert found_in(label, cells) == cells


def test_a_long_column_is_read_alike():
    cells = [f"{45361 + n / 16:.4f}" for n in range(1200)]
    assert found_in("Timestamp", [*cells, "n/a", "12"]) == cells


@pytest.mark.parametrize(
    ("label", "cells"),
    [
        *((label, MINUTES) for label in ["Amount paid", "elapsed", "response_time", "Ankunft", "uptime"]),
        *((label, DAYS) for label in ["Time", "timestamp", "order_id", "friends", "price_at", "Ankunft"]),
        ("Paid", CENTS),
        ("Paid", ["45000", "38200", "51750"]),
        ("Timestamp", ["12.5", "45361.3958", "45362.5"]),
        ("Received", ["45361", "45362", "912004"]),
        ("Total", SECONDS),
        ("Mean", ["45361.3960071234", "45362.1234567891", "45375.7013812345"]),
    ],
)
def test_a_column_of_other_numbers(label, cells):
    assert found_in(label, cells) == []


@pytest.mark.parametrize(
    "line", ['{"created_at": @.3958}', r"{\"date\":\"@\"}", "a=1 paidAt=@&b=2", "Invoice date: @, paid"]
)
def test_after_a_key_in_a_text(line):
    assert moved(line.replace("@", "45361")) == line.replace("@", "45389")
    assert dates.guesses(line.replace("@", "45361"), "")


@pytest.mark.parametrize(
    "line", ["Server started on: 45361", "Sales to date: 45361", '{"version": 45361}', "time=45361.3958 ms"]
)
def test_after_another_key(line):
    assert moved(line) == line
