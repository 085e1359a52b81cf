"""Limits past which the work goes on with less."""

import base64

import pytest

from deid_engine.anonymity.classes import Column, Quasi, Table
from deid_engine.workflow.vocabulary import LIMITS
from scrubgate.claim import Claim
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.workflow.noting import Recorder
from scrubgate.wire import FileFailure
from tests.corpus.preparing.samples import FIRST, line_of
from tests.limits.page import lower
from tests.limits.test_budgets import context_with
from tests.parser.office_files import half_red_picture
from tests.parser.running import extract
from tests.workflow.test_scoring import NOON, event, record, scored, token


@pytest.mark.parametrize(
    ("constant", "name", "format"),
    [("table.rows._MAX_ROW_CHARS", "a.csv", "csv"), ("data._MAX_SETTINGS_CHARS", "a.yaml", "yaml")],
)
def test_what_is_too_long_for_its_reader_is_read_as_text(monkeypatch, constant, name, format):
    content = {"csv": "name,note\nAda Quill,", "yaml": "name: Ada Quill\nnote: "}[format] + "pallets " * 100
    assert extract(content, name).format == format
    lower(monkeypatch, f"parser.formats.{constant}", 100)
    found = extract(content, name)
    assert found.format != format and "Ada Quill" in "".join(each.text for each in found.segments)


def test_a_file_inside_too_large_a_text_holds_it(monkeypatch):
    text = f"See data:image/png;base64,{base64.b64encode(half_red_picture() + bytes(300)).decode()}\n"
    assert len(extract(text, "a.txt").parts) == 1
    lower(monkeypatch, "parser.formats.data_urls.MAX_BYTES", 100)
    with pytest.raises(FileFailure, match="UNSUPPORTED_FORMAT"):
        extract(text, "a.txt")


def test_rows_past_the_most_classes_count_as_alone(monkeypatch):
    lower(monkeypatch, "deid_engine.anonymity.classes.MOST_CLASSES", 2)
    table = Table()
    for age in "11233":
        table.add(((Column("age", Quasi.AGE), age, False),))
    assert (sorted(table.classes.values()), table.uncounted) == ([1, 2], 2)


def test_a_workflow_cuts_its_traces_and_its_list_of_systems():
    events = [event(NOON + number, "created") for number in range(LIMITS["steps"] + 1)]
    facts, _ = scored(*([record(token(1), events=[each])] for each in events))
    assert len(facts.systems) == LIMITS["systems_listed"]
    assert (facts.events, facts.steps.median) == (len(events), LIMITS["steps"])


def test_a_workflow_skips_too_large_a_json_document():
    context = context_with(Claim(profile="standard", workflow=True))
    sizes = LIMITS["json_document_bytes"], LIMITS["json_document_bytes"] + 1
    items = [Item(name="a.json", read=lambda: iter(()), format="json", size=size) for size in sizes]
    assert [Recorder.of(context, item) is None for item in items] == [False, True]


def test_a_long_header_of_a_prepared_message_is_cut():
    assert line_of(FIRST | {"from": "Ilse " * 201})["truncated"] == ["header"]
