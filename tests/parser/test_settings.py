"""YAML and TOML: read under their keys, and still the same structure afterwards."""

import base64
import tomllib
from datetime import date

import pytest
import yaml

from scrubgate.v1.common_pb2 import FAILURE_LIMIT_DEPTH
from scrubgate.wire import FileFailure
from tests.parser.running import extract, scrub
from tests.recheck.checking import findings

NAME = "[NAME_0123456789abcdef]"
REPLACEMENTS = {"Oriel": NAME, "4/5/82": "1982", "53703": "537XX", "1979-05-27": "1979"}


def places(text, name):
    segments = extract(text, name).segments
    return [(each.hint.path, each.text) for each in segments if each.hint.path]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a: Oriel <o@example.com> # Oriel", {"a": f"{NAME} <o@example.com>"}),
        ("a: [Oriel, 'Oriel', {Oriel: it's Oriel}]", {"a": [NAME, NAME, {NAME: f"it's {NAME}"}]}),
        ('- é😀 Oriel\n- "a\n  \\x4friel"\n- !!str &x Oriel\n- *x', [f"é😀 {NAME}", f"a {NAME}", NAME, NAME]),
        ("- a: | # Oriel\n    'Oriel\n\n      4/5/82\n  b: 1", [{"a": f"'{NAME}\n\n  1982\n", "b": 1}]),
        ("a: >-\n  Dear\n  Oriel\nb:\n  Dear\n  Oriel", {"a": f"Dear {NAME}", "b": f"Dear {NAME}"}),
        ("a: 4/5/82\nb: 53703\nc: 1979-05-27", {"a": "1982", "b": "537XX", "c": date(1979, 1, 1)}),
        ("a: &b {c: Oriel}\nd: {<<: *b, e: ~}", {"a": {"c": NAME}, "d": {"c": NAME, "e": None}}),
        ("a: !!binary T3JpZWw=", {"a": NAME.encode()}),
    ],
)
def test_yaml_keeps_its_structure(text, expected, ending):
    text = text.replace("\n", ending)
    clean = scrub(text, REPLACEMENTS, "a.yml")
    assert yaml.safe_load(clean) == expected
    assert "Oriel" not in clean
    assert clean.count("#") == text.count("#")
    assert scrub(text, {}, "a.yml") == text


def test_yaml_values_are_read_under_every_key_that_has_them():
    text = "a: &x 12\nssn: *x\nenv:\n- {name: DB_PASSWORD, value: p}\n---\ntoken: ${TOKEN}\n"
    assert places(text, "a.yaml") == [
        ("a", "12"),
        ("ssn", "12"),
        ("env.name", "DB_PASSWORD"),
        ("env.value.DB_PASSWORD", "p"),
    ]


def test_a_kubernetes_secret_is_decoded_and_stays_base64():
    text = "apiVersion: v1\nkind: Secret\ndata: {a: T3JpZWw=}\nstringData: {b: Oriel}\n"
    assert [each.text for each in extract(text, "secret").segments if each.hint.kind == "secret"] == [
        "Oriel"
    ] * 2
    clean = yaml.safe_load(scrub(text, REPLACEMENTS, "secret"))
    assert (base64.b64decode(clean["data"]["a"]).decode(), clean["stringData"]["b"]) == (NAME, NAME)


def test_a_held_yaml_record_loses_its_values_and_comments():
    text = "- a: x # y\n  b: [1, true]\n  c: |\n    z\n- a: kept\n"
    clean = scrub(text, {}, "a.yaml", held_records=[1])
    assert yaml.safe_load(clean) == [{"a": "", "b": ["", ""], "c": ""}, {"a": "kept"}]
    assert "y" not in clean


def test_keys_that_get_one_stand_in_stay_two():
    assert len(yaml.safe_load(scrub("Oriel: 1\nORIEL: 2", {"Oriel": NAME, "ORIEL": NAME}, "a.yml"))) == 2


def test_deep_yaml_is_refused():
    with pytest.raises(FileFailure) as refusal:
        extract("a: " + "[" * 300 + "]" * 300, "a.yaml")
    assert refusal.value.code == FAILURE_LIMIT_DEPTH


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a = 53_703 # Oriel's\nb = [ # x\n53703, 1,\n]", {"a": "537XX", "b": ["537XX", 1]}),
        ("c = 1979-05-27\nd = true", {"c": date(1979, 1, 1), "d": True}),
        (
            "[users . Oriel]\n[[b]]\n'Oriel'.x = '#Oriel'",
            {"users": {NAME: {}}, "b": [{NAME: {"x": f"#{NAME}"}}]},
        ),
        ('a = """\n"\\u004friel\n"""\nb = {c = 53703}', {"a": f'"{NAME}\n', "b": {"c": "537XX"}}),
    ],
)
def test_toml_keeps_its_structure(text, expected, ending):
    text = text.replace("\n", ending)
    clean = scrub(text, REPLACEMENTS, "a.toml")
    assert tomllib.loads(clean) == expected
    assert "Oriel" not in clean
    assert scrub(text, {}, "a.toml") == text


def test_toml_values_are_read_under_their_keys():
    assert places("[[a.b]]\nc.d = [{e = 1}, 'x']", "a.toml") == [("a.b.c.d.e", "1"), ("a.b.c.d", "x")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", 'ssn: "\\x3531228410"'),
        ("a.yaml", "a: | # 531-22-8410\n  b\n"),
        ("a.yaml", "a: &531-22-8410 b"),
        ("a.yaml", "kind: Secret\ndata: {ssn: NTMxMjI4NDEw}"),
        ("a.toml", "a = '#' # 531-22-8410"),
        ("a.toml", 'b = {ssn = "\\u003531228410"}'),
    ],
)
def test_the_recheck_sees_every_place(name, text):
    assert [kind for kind, _ in findings(text, name)] == ["ssn"]
