import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrubgate.parser.formats.json.tokens import streamed_tokens, tokens_of
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_KEY, ROLE_NUMBER
from scrubgate.wire import FileFailure
from tests.parser.running import extract, scrub

TEXTS = st.lists(st.sampled_from(["Vance", "é", "😀", '"', "\\", "\n", " ", ",", "/", "x", "\ud800 "])).map(
    "".join
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXTS
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)
DOCUMENTS = st.lists(VALUES, max_size=4)
INDENTS = st.sampled_from([None, 2, "\t"])


@given(DOCUMENTS, INDENTS)
def test_only_the_edited_text_changes(document, indent):
    data = json.dumps(document, indent=indent)
    assert scrub(data, {}) == data
    assert scrub(data, {"Vance": '"N"'}) == data.replace("Vance", r"\"N\"")


@given(st.lists(st.tuples(VALUES, st.booleans()), max_size=5), INDENTS, st.booleans())
def test_held_elements_leave_valid_json(marked, indent, wrapped):
    wrap = (lambda rows: {"rows": [{"v": row} for row in rows], "n": [1]}) if wrapped else list
    data = json.dumps(wrap([value for value, _ in marked]), indent=indent)
    held = [number for number, (_, is_held) in enumerate(marked, 1) if is_held]
    assert json.loads(scrub(data, {}, held_records=held)) == wrap([v for v, is_held in marked if not is_held])


@given(DOCUMENTS, st.integers(1, 9))
def test_tokens_do_not_depend_on_chunks(document, size):
    text = "/* a */ // b\n" + json.dumps(document, indent=1)
    reader = io.StringIO(text)
    assert list(streamed_tokens(lambda _: reader.read(size))) == list(tokens_of(text))


def test_values_carry_their_key_path_and_record():
    data = (
        '{"users": [{"home": {"zip": 77002}, "tags": ["a"]}, {"home": {"zip": "b"}, "ok": true}], "by": "c"}'
    )
    segments = extract(data).segments
    assert [each.text for each in segments if each.hint.role == ROLE_KEY] == [
        *("users", "home", "zip", "tags", "ok", "by")
    ]
    assert [(each.text, *each.hint[:3], each.record) for each in segments if each.hint.role != ROLE_KEY] == [
        ("77002", ROLE_NUMBER, "zip", "users.home.zip", 1),
        ("a", ROLE_FIELD, "tags", "users.tags", 1),
        ("b", ROLE_FIELD, "zip", "users.home.zip", 2),
        ("true", ROLE_NUMBER, "ok", "users.ok", 2),
        ("c", ROLE_FIELD, "by", "by", 0),
    ]


@pytest.mark.parametrize(
    ("data", "label", "path"),
    [
        ('{"fields": [{"name": "Email", "value": "v"}]}', "Email", "fields.value.Email"),
        ('{"type": "text", "value": "v", "x": {"name": "a"}, "name": "Phone"}', "Phone", "value.Phone"),
        ('{"answer": "v", /* , */ "question": "Age"}', "Age", "answer.Age"),
        ('{"field": "pin", "old": "v"}', "pin", "old.pin"),
        ('{"type": "sms", "to": "v"}', "to", "to"),
        ('{"a": [{"value": "v"}, {"name": "b"}]}', "value", "a.value"),
        ('{"columns": ["a", "dob"], "data": [[1, 2], [[3], "v"]]}', "dob", "data.dob"),
        ('{"rows": [[1, "v"]], "cols": [{"name": "a"}, {"type": "t", "name": "b"}]}', "b", "rows.b"),
        ('{"values": [["Name", "Age"], ["a", "v"]]}', "Age", "values.Age"),
        (json.dumps({"body": json.dumps({"user": {"ssn": "v"}})}), "ssn", "body.user.ssn"),
        ('// note\n{"a": {"b": "v",},}', "b", "a.b"),
        ('[{"a": 1}, {"b": "v', "b", "b"),
        ('{"a": 1}\n{"a": 2}\n{"b": "v\n', "b", "b"),
        (json.dumps({"k" * 3000: "v"}), "k" * 1024, "k" * 1024),
    ],
    ids=lambda value: value[:30],
)
def test_label_of_a_value(data, label, path):
    (hint,) = (each.hint for each in extract(data).segments if each.text == "v")
    assert (hint.label, hint.path) == (label, path)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ('{"a": 77002, "b": 5551234, "c": 1.50}', '{"a": "770XX", "b": 42, "c": 1.50}'),
        (r'["\u0056ance \u00e9\/"]', r'["[N] \u00e9\/"]'),
        ('[{"Vance": 1}, {"Vance": 2}]', '[{"[N]": 1}, {"[N]": 2}]'),
        (
            r'{"a": "[{\"b\": \"\\u0056ance\", \"c\": 77002}]"}',
            r'{"a": "[{\"b\": \"[N]\", \"c\": \"770XX\"}]"}',
        ),
        ('{/* Vance */ "a": 1, // Vance\n}', '{/* [N] */ "a": 1, // [N]\n}'),
        ('{\n "a": "Vance"\n}\n{\n "a": "Vance"\n}', '{\n "a": "[N]"\n}\n{\n "a": "[N]"\n}'),
        ('{"a": {{ Vance }}}', '{"a": {{ [N] }}}'),
        ("{'a': 'Vance'}", "{'a': '[N]'}"),
        ('{"a": "x"} Vance', '{"a": "x"} [N]'),
        ('{"a": "x", "Vance', '{"a": "x", "[N]'),
        ('{"a": Vance', '{"a": "[N]"'),
        ('{"a": 1}\n{"a": 2}\nVance broke\n', '{"a": 1}\n{"a": 2}\n[N] broke\n'),
    ],
)
def test_rewrite(data, expected):
    assert scrub(data, {"Vance": "[N]", "77002": "770XX", "5551234": "42"}) == expected


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_each_line_is_a_record(ending):
    lines = ['{"a": [{"b": "Vance"}]}', "", '{"a": "held"}', '["Vance", 2]']
    clean = scrub(ending.join(lines), {"Vance": "[N]"}, held_records=[2])
    assert clean == ending.join(['{"a": [{"b": "[N]"}]}', "", '["[N]", 2]'])


@pytest.mark.parametrize("depth", [300, 100_000])
def test_depth_is_limited(depth):
    with pytest.raises(FileFailure, match="LIMIT_DEPTH"):
        extract("[" * depth + "]" * depth)
