"""Parquet: the same types, and nothing old in its dictionaries, statistics or metadata."""

import io
import json
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure
from tests.parser.running import extract, scrub
from tests.recheck.checking import findings, readings

NUMBER = 912345678901234
REPLACEMENTS = {"Oriel": "X", "4481": str(NUMBER), "2024-03-15": "2024-03-22", "1982-04-05": "1982"}


def parquet(table, **options):
    file = io.BytesIO()
    pq.write_table(table, file, **{"compression": "none", **options})
    return file.getvalue()


def cleaned(table, held_records=(), **options):
    clean = scrub(parquet(table, **options), REPLACEMENTS, held_records=held_records)
    assert b"Oriel" not in clean
    assert readings(clean)
    return pq.read_table(io.BytesIO(clean))


@pytest.mark.parametrize(
    ("sort", "old", "new", "wider"),
    [
        (pa.large_string(), '{"a": "Oriel"}', '{"a": "X"}', None),
        (pa.dictionary(pa.int32(), pa.string()), "Oriel", "X", None),
        (pa.binary(), b"Oriel", b"X", None),
        (pa.binary(5), b"Oriel", b"X", pa.binary()),
        (pa.int32(), 7, 7, None),
        (pa.int32(), 4481, NUMBER, pa.int64()),
        (pa.float32(), 4481.0, NUMBER, pa.float64()),
        (pa.decimal128(6, 0), Decimal(4481), NUMBER, pa.decimal128(15, 0)),
        (pa.date32(), date(2024, 3, 15), date(2024, 3, 22), None),
        (pa.timestamp("ms"), datetime(1982, 4, 5, 9), datetime(1982, 1, 1), None),
        (
            pa.timestamp("us", "UTC"),
            datetime(2024, 3, 15, 9, tzinfo=UTC),
            datetime(2024, 3, 22, 9, tzinfo=UTC),
            None,
        ),
        (pa.time64("us"), time(9), time(9), None),
        (
            pa.list_(pa.struct({"a": pa.date32()})),
            [{"a": date(2024, 3, 15)}],
            [{"a": date(2024, 3, 22)}],
            None,
        ),
        (pa.struct({"Oriel": pa.int16()}), {"Oriel": 4481}, {"X": NUMBER}, pa.struct({"X": pa.int64()})),
        (pa.map_(pa.string(), pa.string()), [("Oriel", "Oriel")], [("X", "X")], None),
    ],
)
def test_a_column_keeps_its_type_or_is_widened(sort, old, new, wider):
    table = cleaned(pa.table({"a": pa.array([old, None, old], sort)}), row_group_size=2)
    assert table["a"].to_pylist() == [new, None, new]
    assert table["a"].type == (wider or sort)


def test_nested_values_are_read_under_their_names():
    table = pa.table({"a": [{"b": [1]}], "m": pa.array([[("ssn", "2")]], pa.map_(pa.string(), pa.string()))})
    assert [(each.hint.path, each.text) for each in extract(parquet(table)).segments if each.hint.path] == [
        ("a.b", "1"),
        ("m.ssn", "2"),
    ]


def test_metadata_is_cleaned_and_still_describes_the_columns():
    column = {"name": "Oriel", "field_name": "Oriel", "pandas_type": "int32", "numpy_type": "Int32"}
    metadata = {"pandas": json.dumps({"columns": [column], "attributes": {"by": "Oriel"}}), "by": "Oriel"}
    schema = pa.schema([pa.field("Oriel", pa.int32(), metadata={"comment": "Oriel"})], metadata)
    clean = cleaned(pa.table([[4481]], schema=schema)).schema
    assert clean.pandas_metadata == {
        "columns": [{"name": "X", "field_name": "X", "pandas_type": "int64", "numpy_type": "Int64"}],
        "attributes": {"by": "X"},
    }
    assert (clean.metadata[b"by"], clean.field("X").metadata[b"comment"]) == (b"X", b"X")


def test_a_held_row_leaves_no_trace():
    assert cleaned(pa.table({"a": ["Oriel Zebulon", "b"]}), held_records=[1])["a"].to_pylist() == ["b"]
    assert cleaned(pa.table({"a": ["Oriel"]}), held_records=[1]).num_rows == 0


def test_the_recheck_reads_dictionary_entries_that_no_row_uses():
    table = pa.table({"a": pa.DictionaryArray.from_arrays([0], ["x", "531-22-8410"])})
    assert findings(parquet(table)) == [("ssn", "531-22-8410")]


def test_damage_and_stray_bytes_are_refused():
    data = parquet(pa.table({"a": ["x"]}))
    footer = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    for read, bad in ((extract, data[:-9]), (readings, data[:footer] + b"Oriel" + data[footer:])):
        with pytest.raises(FileFailure) as refusal:
            read(bad)
        assert refusal.value.code == FAILURE_MALFORMED
