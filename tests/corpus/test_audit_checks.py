import hashlib
import json
import random

import pytest

from deid_engine.kinds import Kind
from deid_engine.stand_ins import StandIns
from tests.corpus.tickets import TOPICS, Audit, prose, tickets, write

ADDRESS = "ilse.varnhagen@tidewater.example.org"
PAIR = {"split": "split", "keep_together": None, "content_hash": "sha256"}


def pair():
    truth, blind = tickets(), []
    for number, row in enumerate(truth):
        row["split"] = "test" if number // 10 % 5 == 0 else "train"
        meta = {key: row["meta"].pop(key) for key in ("language", "priority")}
        blind.append({"file": row["file"], "body": row.pop("body"), "meta": meta})
    return truth, blind


def audit_pair(folder, truth, blind, *flags):
    texts = {row["file"]: row["body"] for row in blind}
    for row in truth:
        row.setdefault("sha256", hashlib.sha256(texts.get(row["file"], "").encode()).hexdigest())
    blind_file = write(folder / "blind.jsonl", blind)
    return Audit(folder, write(folder / "truth.jsonl", truth), "--blind", blind_file, *flags, **PAIR)


def with_a_span(truth):
    return next(row for row in truth if row["mentions"])


def copy_across_the_split(truth, blind):
    truth.append(truth[5] | {"file": "again.txt", "split": "train"})
    blind.append(blind[5] | {"file": "again.txt"})


def count_in_the_blind_rows(truth, blind):
    for row, seen in zip(truth, blind, strict=True):
        seen["meta"]["n"] = len(row["mentions"])


FAULTS = {
    "agreement": lambda truth, blind: truth.pop(7),
    "leaks": count_in_the_blind_rows,
    "spans": lambda truth, blind: with_a_span(truth)["mentions"][0].update(start=3),
    "counts": lambda truth, blind: truth[7].update(mention_count=9),
    "split": copy_across_the_split,
    "provenance": lambda truth, blind: truth[7]["meta"].pop("labelled_by"),
    "identifiers": lambda truth, blind: blind[7].update(body=f"{blind[7]['body']} {ADDRESS}"),
}


def test_a_clean_set_passes_as_a_table_and_as_a_pair(tmp_path):
    table = Audit(tmp_path, tickets(), out="table")
    both = audit_pair(tmp_path, *pair())
    assert (table.status, table.unpassed, both.status, both.unpassed) == (0, {}, 0, {})


@pytest.mark.parametrize("name", FAULTS)
def test_each_planted_fault_trips_its_own_check_only(tmp_path, name):
    truth, blind = pair()
    FAULTS[name](truth, blind)
    result = audit_pair(tmp_path, truth, blind)
    assert (result.status, result.unpassed) == (1, {name: "failed"})
    assert result.summary["exported"] == (name not in ("agreement", "identifiers")) == bool(result.exports)
    told = result.output + json.dumps(result.summary) + (result.out / "audit.html").read_text()
    assert "varnhagen" not in told and blind[7]["body"][:30] not in told


def test_every_way_to_disagree(tmp_path):
    truth, blind = pair()
    truth[1]["sha256"] = "0" * 64
    for row, seen in zip(truth, blind, strict=True):
        row["meta"]["language"] = seen["meta"]["language"]
    truth[2]["meta"]["language"] = "nl"
    truth.append(truth[4])
    blind[3] = blind[6]
    blind.append({"file": "stray.txt", "body": f"Write to {ADDRESS}"})
    result = audit_pair(tmp_path, truth, blind)
    rows = {
        (each["code"], example["file"], example["row"])
        for name in ("agreement", "identifiers")
        for each in result.checks[name]["findings"]
        for example in each["examples"]
    }
    assert rows == {
        ("different_hash", "truth.jsonl", 2),
        ("different_value", "truth.jsonl", 3),
        ("no_blind_row", "truth.jsonl", 4),
        ("repeated_row", "truth.jsonl", 121),
        ("repeated_row", "blind.jsonl", 7),
        ("no_ground_truth", "blind.jsonl", 121),
        ("email", "blind.jsonl", 121),
    }


def test_one_table_fails_to_agree_if_a_name_comes_twice_in_a_source(tmp_path):
    rows = tickets()
    rows[9]["file"], rows[9]["meta"]["desk"] = rows[8]["file"], "kiosk"
    assert Audit(tmp_path, rows).unpassed == {}
    rows[8]["meta"]["desk"] = "kiosk"
    assert Audit(tmp_path, rows).found == {("repeated_row", "file")}


def test_a_pair_is_joined_by_source_too_if_both_configurations_have_it(tmp_path):
    truth, blind = pair()
    for row, seen in zip(truth, blind, strict=True):
        row["sha256"] = hashlib.sha256(seen["body"].encode()).hexdigest()
    truth[9]["file"] = blind[9]["file"] = truth[8]["file"]
    truth[9]["meta"]["desk"] = "kiosk"
    assert audit_pair(tmp_path, truth, blind).checks["agreement"]["status"] == "failed"
    for row, seen in zip(truth, blind, strict=True):
        seen["meta"]["desk"] = row["meta"]["desk"]
    assert audit_pair(tmp_path, truth, blind).unpassed == {}


def code(row):
    return list(TOPICS).index(row["topic"])


LEAKS = {
    "copy": lambda row, draw: row["topic"].upper(),
    "copy_in_some_rows": lambda row, draw: row["topic"] if draw.random() < 0.1 else None,
    "copy_with_a_slip": lambda row, draw: "x" if row["file"] == "ticket-0003.txt" else code(row),
    "recoded": lambda row, draw: "qrst"[code(row)],
    "coarser": lambda row, draw: code(row) < 2,
    "inside_a_path": lambda row, draw: f"/in/{row['topic']}/{draw.random()}",
    "count": lambda row, draw: len(row["mentions"]),
    "count_in_one_source": lambda row, draw: len(row["mentions"]) if row["meta"]["desk"] == "post" else None,
    "count_recoded": lambda row, draw: 7 * len(row["mentions"]) + 2,
    "count_of_a_kind": lambda row, draw: sum(span["kind"] == "part" for span in row["mentions"]),
    "has_spans": lambda row, draw: bool(row["mentions"]),
    "scaled_score": lambda row, draw: row["score"] * -3,
}
INNOCENT = {
    "unique_id": lambda row, draw: f"u{draw.getrandbits(24):x}",
    "row_number": lambda row, draw: int(row["file"][7:11]),
    "correlated": lambda row, draw: row["topic"] if draw.random() < 0.85 else draw.choice(list(TOPICS)),
    "title": lambda row, draw: f"about {row['topic']}" if draw.random() < 0.4 else prose(draw, 3),
    "prompt": lambda row, draw: f"Choose from {', '.join(TOPICS)}",
    "constant": lambda row, draw: 0,
    "rare": lambda row, draw: True if row["file"] == "ticket-0003.txt" else None,
    "length": lambda row, draw: len(row["body"]),
}


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_derived_fields_are_told_from_innocent_ones(tmp_path, seed):
    rows, draw = tickets(seed=seed), random.Random(seed)
    for row in rows:
        row["score"] = round(draw.random(), 4)
        row["seen"] = {name: value(row, draw) for name, value in (LEAKS | INNOCENT).items()}
    rows += [row | {"file": f"again-{row['file']}"} for row in rows[20:50]]  # Copies share every field.
    result = Audit(tmp_path, rows, blind=["seen"], labels=["topic", "score"])
    assert {each["column"] for each in result.checks["leaks"]["findings"]} == {
        f"seen.{name}" for name in LEAKS
    }


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        (lambda row: f"{row['topic'].title()}Case{row['file'][7:]}", "label_spelled"),
        (lambda row: f"{row['topic']}.txt" if "0003" in row["file"] else row["file"], "label_spelled"),
        (lambda row: f"{code(row)}/{row['file']}", "label_function"),
        (lambda row: f"{row['file'][:-4]}_c{code(row)}.txt", "label_function"),
    ],
)
def test_a_label_in_a_file_name(tmp_path, name, finding):
    assert Audit(tmp_path, [row | {"file": name(row)} for row in tickets()]).found == {(finding, "file")}


def test_a_stray_word_does_not_give_away_a_label_that_nearly_all_rows_have(tmp_path):
    rows = [row | {"topic": "billing"} for row in tickets(40)]
    rows[0]["topic"], rows[1]["file"] = "returns", "billing.txt"
    assert Audit(tmp_path, rows).found == set()


def test_a_label_that_is_listed_as_blind(tmp_path):
    found = Audit(tmp_path, tickets(), blind=["topic", "mention_count"]).found
    assert found == {("label_column", "topic"), ("label_column", "mention_count")}


def test_a_field_that_is_finer_than_the_label_gets_a_note(tmp_path):
    rows = [row | {"queue": f"{code(row)}{row['meta']['priority']}"} for row in tickets()]
    check = Audit(tmp_path, rows, blind="queue").checks["leaks"]
    assert (check["status"], len(check["notes"])) == ("passed", 1)


def test_texts_that_end_with_their_label_get_a_note(tmp_path):
    rows = [row | {"body": f"{row['body']} Topic: {row['topic']}"} for row in tickets(40)]
    check = Audit(tmp_path, rows).checks["leaks"]
    assert (check["status"], ["spells out its `topic`" in note for note in check["notes"]]) == (
        "passed",
        [True],
    )


TEXT = "😀 Déjà the lamp broke"


@pytest.mark.parametrize(
    ("keys", "spans", "fault"),
    [
        ({"quote": "text"}, [{"start": 11, "end": 15, "text": "lamp"}], None),
        ({"quote": "text"}, '[{"start": "11", "end": 15.0, "text": "lamp"}]', None),
        ({"start": "at", "quote": "text"}, {"at": [11], "text": ["lamp"]}, None),
        ({"start": 0, "end": 1, "kind": 2}, [[11, 15, "product"]], None),
        ({"quote": "text"}, [{"start": 11, "end": 14, "text": "lamp"}], "end_included"),
        ({"quote": "text"}, [{"start": 12, "end": 16, "text": "lamp"}], "utf16_offsets"),
        ({"quote": "text"}, [{"start": 16, "end": 20, "text": "lamp"}], "byte_offsets"),
        ({"quote": "text"}, [{"start": 16, "end": 99, "text": "broke"}], "outside_the_text"),
        ({}, [{"start": -5, "end": 3}], "outside_the_text"),
        ({}, [{"start": 11, "end": 15}, {"start": 1.5, "end": 3}], "no_offsets"),
        ({}, [{"start": 12, "end": 16}], None),
        ({"whole_words": True}, [{"start": 12, "end": 16}], "ragged_edge"),
    ],
)
def test_spans(tmp_path, keys, spans, fault):
    rows = [tickets(1)[0] | {"body": TEXT, "mentions": spans}]
    check = Audit(tmp_path, rows, spans={"mentions": keys}).checks["spans"]
    assert [each["code"] for each in check["findings"]] == ([fault] if fault else [])
    assert check["status"] == ("failed" if fault else "passed")


def test_spans_without_quotes_fail_once_the_text_has_moved_under_them(tmp_path):
    def spans_check(change):
        rows = [row | {"body": change(row["body"])} for row in tickets(40)]
        check = Audit(tmp_path, rows, spans={"mentions": {}}).checks["spans"]
        return check["status"], [each["code"] for each in check["findings"]]

    assert spans_check(str) == spans_check(lambda body: "字" * len(body)) == ("passed", [])
    assert spans_check(lambda body: f"<A> {body}") == ("failed", ["shifted"])


def test_a_row_without_its_text_is_no_fault_of_its_spans(tmp_path):
    truth, blind = pair()
    del blind[truth.index(with_a_span(truth))]
    assert audit_pair(tmp_path, truth, blind).unpassed == {"agreement": "failed"}


def test_checks_that_are_not_set_up_are_not_run(tmp_path):
    off = dict.fromkeys(("labels", "spans", "counts"))
    result = Audit(tmp_path, tickets(), identifiers={"check": False}, **off)
    assert result.unpassed == dict.fromkeys(
        ("leaks", "spans", "counts", "provenance", "identifiers"), "not_run"
    )
    assert result.status == 0


@pytest.mark.parametrize(
    ("columns", "name", "words"),
    [
        ({"counts": {"meta.mention_count": "mentions"}}, "counts", "is it `mention_count`?"),
        ({"spans": {"mentions": {"quote": "quote", "regime": "synthetic"}}}, "spans", "has `quote`"),
        ({"labels": {"topic": {"provenance": "labelled_by"}}}, "provenance", "is it `meta.labelled_by`?"),
        ({"thread": "conversation"}, "split", "`conversation`"),
        ({"blind": ["meta.lang"]}, "leaks", "`meta.lang`"),
        ({"content_hash": "sha"}, "agreement", "`sha`"),
        ({"identifiers": {"skip": "notes"}}, "identifiers", "`notes`"),
    ],
)
def test_a_missing_field_is_an_error(tmp_path, columns, name, words):
    result = Audit(tmp_path, tickets(40), **columns)
    assert (result.status, result.unpassed, result.found, result.exports) == (1, {name: "error"}, set(), {})
    assert words in result.checks[name]["detail"]


def test_a_regime_must_be_a_known_one(tmp_path):
    rows = tickets(40)
    rows[3]["meta"]["labelled_by"] = "guesswork"
    assert Audit(tmp_path, rows).found == {("unknown_regime", "topic")}
    assert Audit(tmp_path, rows, regimes=["synthetic", "heuristic", "guesswork"]).found == set()


def test_stand_ins_and_tokens_are_no_identifiers(tmp_path):
    stand_ins, rows = StandIns(bytes(32)), tickets(40)
    values = {Kind.EMAIL: ADDRESS, Kind.IP: "203.0.113.9", Kind.PHONE: "+1 415 555 0134", Kind.SECRET: "x"}
    email, host, phone, secret = (stand_ins.text(kind, value) for kind, value in values.items())
    rows[0]["body"] += f" From {email} at {host}, tel. {phone}, password: {secret}, cc <REDACTED-EMAIL-1>"
    rows[0]["meta"] |= {"email": email, "phone": "<REDACTED-PHONE-2>"}
    assert Audit(tmp_path, rows).found == set()
    rows[1]["body"] += " Ask leroy.mahoney@hartwood.example or call 624-555-0109."
    rows[2]["meta"]["cards"] = [{"number": "4111 1111 1111 1111"}]
    assert Audit(tmp_path, rows).found == {("email", "body"), ("phone", "body"), ("card", "meta.cards")}
    assert Audit(tmp_path, rows, identifiers={"surrogates": True, "skip": "meta.cards"}).found == set()


def test_an_identifier_in_a_key_or_a_stratum_is_found_and_not_shown(tmp_path):
    rows = tickets(40)
    rows[0]["topic"], rows[1]["votes"] = ADDRESS, {ADDRESS: "+1 415 555 0134"}
    result = Audit(tmp_path, rows)
    assert {("email", "topic"), ("email", "")} <= result.found
    assert "varnhagen" not in result.output + json.dumps(result.summary)


def test_a_number_that_only_its_keys_make_an_identifier_is_found_and_not_shown(tmp_path):
    rows = [row | {"ssn": "536904399", "account": {"id": "48213771"}} for row in tickets(40)]
    earlier = write(tmp_path / "earlier.jsonl", rows)
    columns = {"strata": ["ssn", "topic"], "source": "account.id", "split": "ssn", "keep_together": None}
    result = Audit(tmp_path, rows, "--earlier", earlier, **columns)
    assert result.found == {("ssn", "ssn"), ("account", "account.id")}
    told = result.output + json.dumps(result.summary) + (result.out / "audit.html").read_text()
    assert [each in told for each in ("536904399", "48213771", "billing")] == [False, False, True]


def test_an_identifier_is_exported_only_if_the_columns_file_allows_it(tmp_path):
    rows = tickets(20)
    rows[3]["body"] += f" {ADDRESS}"
    built = Audit(tmp_path, rows, "--only", "build")
    assert (built.status, list(built.out.rglob("*.jsonl")), "check: false" in built.output) == (1, [], True)
    assert Audit(tmp_path, rows, identifiers={"check": False}).exports
