"""The parser's typed copies, read back with pyarrow."""

import io
import json
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from scrubgate.parser import tasks
from scrubgate.parser.normalizing import spooling
from scrubgate.v1.common_pb2 import FileHeader
from scrubgate.v1.parser_pb2 import NormalizeRequest
from scrubgate.wire import FileFailure
from tests.card import tables
from tests.parser.running import as_bytes


class Copy:
    def __init__(self, jsonl, parquet, schema):
        self.lines = [json.loads(line, parse_float=Decimal) for line in jsonl.decode().splitlines()]
        self.table = pq.read_table(io.BytesIO(parquet))
        self.columns = self.table.to_pydict()
        self.schema = json.loads(schema)
        self.types = {each["column"]: each["type"] for each in self.schema["columns"]}
        assert [list(line) for line in self.lines] == [list(self.types)] * self.table.num_rows


def normalized(content, format_name="csv"):
    replies, files = [], []
    requests = [
        NormalizeRequest(header=FileHeader(format=format_name)),
        NormalizeRequest(chunk=as_bytes(content)),
    ]
    tasks.normalize(iter(requests), replies.append)
    for reply in (each for each in replies if not each.has_no_table):
        files += [b""] * reply.HasField("file")
        files[-1] += reply.chunk
    return [Copy(*files[first : first + 3]) for first in range(0, len(files), 3)]


def decimals(*spelled):
    return list(map(Decimal, spelled))


@pytest.mark.parametrize(
    ("delimiter", "cells", "type_name", "values"),
    [
        (",", ["1", "", "-20"], "integer", [1, None, -20]),
        (",", ["0.1", "2", "1,234.50"], "decimal", decimals("0.1", "2", "1234.5")),
        (",", ["1.234", "2.500"], "decimal", decimals("1.234", "2.5")),
        (";", ["1.234,5", "0,125", "1,250", "7"], "decimal", decimals("1234.5", "0.125", "1.25", "7")),
        (";", ["1\xa0204,75"], "decimal", decimals("1204.75")),
        (",", ["1", "n/a", "NULL", "#DIV/0!"], "integer", [1, None, None, None]),
        (",", ["1.25E+03", "0.5"], "float", [1250, 0.5]),
        (",", ["TRUE", "false"], "boolean", [True, False]),
        (",", ["2024-02-29"], "date", [date(2024, 2, 29)]),
        (",", ["2024-03-01 09:30:00.25"], "timestamp", [datetime(2024, 3, 1, 9, 30, 0, 250_000)]),
        (",", ["2024-03-01T09:30:00Z"], "timestamp_utc", [datetime(2024, 3, 1, 9, 30, tzinfo=UTC)]),
        *(
            (delimiter, cells, "string", cells)
            for delimiter, cells in [
                (",", ["00501", "10001"]),
                (",", ["1234567890123456789", "1"]),
                (",", ["12E3", "+5", "-0"]),
                (",", ["DE", "NA", "NULL"]),
                (",", ["n/a"]),
                (",", ["1,234", "2,500"]),
                (",", ["1,2", "3,4"]),
                (";", ["1.234", "2.500"]),
                (";", ["1.5", "2,5"]),
                (",", ["03/04/2024", "05/04/2024"]),
                (",", ["25/03/2024", "03/25/2024"]),
                (",", ["25/03/24"]),
                (",", ["1.2.1004"]),
                (",", ["2023-02-29"]),
                (",", ["2024-03-01", "2024-03-01 09:30"]),
                (",", ["2024-03-01T09:30:00+02:00"]),
                (",", ["2024-03-01T09:30:00.123456789"]),
                (",", ["0." + "1" * 40]),
                (",", ["١٢", "two\nlines\u2028here"]),
            ]
        ),
    ],
)
def test_a_column_is_typed_only_where_nothing_is_lost(delimiter, cells, type_name, values):
    rows = "".join(f'{number}{delimiter}"{cell}"\n' for number, cell in enumerate(cells))
    [copy] = normalized(f"id{delimiter}amount\n{rows}")
    assert (copy.types["amount"], copy.columns["amount"]) == (type_name, values)
    assert [line["amount"] for line in copy.lines] == (cells if type_name[:4] in ("date", "time") else values)


@pytest.mark.parametrize(
    "meanings",
    [
        {"03/04/2024": "2024-04-03", "25/4/2024": "2024-04-25", "2024-01-02": "2024-01-02"},
        {"03/04/2024": "2024-03-04", "4/25/2024": "2024-04-25"},
        {"1. März 2024": "2024-03-01", "Sept. 3rd, 2024": "2024-09-03", "05-JAN-2024": "2024-01-05"},
        {"3/4/2024 12:05 AM": "2024-03-04T00:05:00", "3/14/2024 1:05:09 PM": "2024-03-14T13:05:09"},
    ],
)
def test_dates_are_written_as_iso_once_their_column_shows_its_order(meanings):
    [copy] = normalized("id,date\n" + "".join(f'1,"{cell}"\n' for cell in meanings))
    assert [line["date"] for line in copy.lines] == list(meanings.values())
    assert [each.isoformat() for each in copy.columns["date"]] == list(meanings.values())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_titles_odd_headers_and_ragged_rows_lose_no_cell(delimiter, encoding):
    lines = [
        "Stock at the café",
        "",
        "id,Name,,name,name_2,total",
        "1,kettle,a,b,c,4",
        "",
        "2,pot",
        "id,Name,,name,name_2,total",
        "3,crème jug,a,b,c,6,spare",
        "",
        "status,number",
        "open,7",
    ]
    stock, statuses = normalized("\r\n".join(lines).replace(",", delimiter).encode(encoding))
    assert stock.columns == {
        "id": [1, 2, 3],
        "Name": ["kettle", "pot", "crème jug"],
        "column_3": ["a", None, "a"],
        "name_3": ["b", None, "b"],
        "name_2": ["c", None, "c"],
        "total": [4, None, 6],
        "column_7": [None, None, "spare"],
    }
    assert statuses.lines == [{"status": "open", "number": 7}]


def test_a_spreadsheets_quotes_around_rows_and_its_mark_for_text_are_taken_off():
    [copy] = normalized('"id,zip,amount"\n"1,=""53703"",4"\n2,="00501",5\n')
    assert copy.columns == {"id": [1, 2], "zip": ["53703", "00501"], "amount": [4, 5]}


def test_a_table_without_a_header_keeps_its_first_row():
    [copy] = normalized("1,2.5,2024-01-05\n2,3.5,2024-01-06\n3,4.5,2024-01-07\n")
    assert copy.columns["column_1"] == [1, 2, 3]
    [copy] = normalized("".join(f"[NAME_{n:016x}],[PHONE_{n:016x}],kettle\n" for n in range(3)))
    assert copy.columns["column_3"] == ["kettle"] * 3


def test_the_last_batch_may_widen_a_column_or_add_one(monkeypatch):
    monkeypatch.setattr(spooling, "_BATCH_ROWS", 2)
    [copy] = normalized('{"a": 1}\n' * 5 + '{"a": true, "b": 1e-3,}\n{"a": "cut', "jsonl")
    assert copy.columns["a"] == [*"11111", "true", None]
    assert copy.columns["b"] == [*[None] * 5, 0.001, None]
    assert copy.columns["_unparsed"][-1] == '{"a": "cut'


def test_each_list_of_objects_in_json_is_a_table():
    orders, people = normalized(
        """{"page": 1, "tags": ["a"], // exported
        "data": {"orders": [{"id": "12", "big": 9007199254740993, "price": 1.10, "lines": [{"n": 2.50}]},]},
        "people": [{"note": "\\ud83d"}, 3]}""",
        "json",
    )
    assert (orders.schema["table"], people.schema["table"]) == ("data.orders", "people")
    price, lines = Decimal("1.10"), [{"n": Decimal("2.50")}]
    assert orders.lines == [{"id": "12", "big": 9007199254740993, "price": price, "lines": lines}]
    assert orders.columns["lines"] == ['[{"n":2.50}]']
    assert people.lines == [{"note": "\ud83d", "_value": None}, {"note": None, "_value": 3}]
    assert normalized('{"setting": [1, 2]}', "json") == []


def test_each_sheet_of_a_workbook_is_a_table():
    orders, stock = normalized(tables.workbook(), "xlsx")
    assert orders.columns == {
        "id": [1, 2],
        "bin": ["000501", "000007"],
        "date": [date(2024, 3, 15), date(2024, 4, 16)],
        "time": [datetime(2024, 3, 15, 9, 30), datetime(2024, 4, 16)],
        "paid": [True, False],
        "amount": decimals("12.5", "3"),
        "email": ["orla@northfork.example", None],
    }
    assert (stock.schema["table"], stock.columns["amount"]) == ("Stock", [4, 5])


def test_an_opendocument_sheet_repeats_its_rows_but_not_its_empty_edge():
    def cell(shown, attributes=""):
        return f"<table:table-cell {attributes}><text:p>{shown}</text:p></table:table-cell>"

    number = 'office:value-type="float" office:value='
    edge = '<table:table-cell table:number-columns-repeated="16000"/>'
    body = cell("00501", f'{number}"501"') + cell("1,50 €", f'{number}"1.5"') + cell("a<text:s text:c='2'/>b")
    names = (
        f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"'
        for each in ("office", "table", "text")
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as package:
        package.writestr(
            "content.xml",
            f'<office:body {" ".join(names)}><table:table table:name="Bins">'
            f"<table:table-row>{cell('id')}{cell('amount')}{cell('notes')}{edge}</table:table-row>"
            f'<table:table-row table:number-rows-repeated="2">{body}{edge}</table:table-row>'
            f'<table:table-row table:number-rows-repeated="1000000">{edge}</table:table-row>'
            "</table:table></office:body>",
        )
    [copy] = normalized(file.getvalue(), "ods")
    assert copy.lines == [{"id": "00501", "amount": Decimal("1.5"), "notes": "a  b"}] * 2


def test_sqlite_keeps_its_own_types_and_leaves_bytes_out():
    [staff] = normalized(tables.database(), "sqlite")
    assert (staff.columns["grade"], staff.columns["rate"]) == (["12", "13"], [0.1, 2.0])
    assert staff.columns["hired"] == [date(2021, 6, 7), None]
    assert staff.columns["flags"] == [None, None]
    assert staff.schema["columns"][-1]["binaryLeftOut"]


def test_a_dump_gives_its_inserted_and_copied_rows():
    [parts] = normalized(
        """-- PostgreSQL database dump
CREATE TABLE public."Parts" (id integer, "Code" text, price numeric(6,2), sold boolean, made text);
COPY public."Parts" (id, "Code", price, sold, made) FROM stdin;
1\t12\t1.50\tt\ta\\tb
2\t\t\\N\tf\tt
\\.
INSERT INTO public."Parts" VALUES (3, 'it''s, ok'::text, -2, TRUE, now() - 5), (4, NULL, NULL, NULL, '?');
""",
        "sql",
    )
    assert parts.schema["table"] == "Parts"
    assert parts.columns == {
        "id": [1, 2, 3, 4],
        "Code": ["12", "", "it's, ok", None],
        "price": [Decimal("1.5"), None, -2, None],
        "sold": [True, False, True, None],
        "made": ["a\tb", "t", "now() - 5", "?"],
    }


def test_parquet_comes_back_with_its_values():
    moment = datetime(2024, 3, 1, 9, 30)
    columns = {
        "id": [2**62],
        "price": decimals("1.50"),
        "rate": [0.1],
        "at": pa.array([moment], pa.timestamp("ns")),
        "utc": pa.array([moment], pa.timestamp("ms", "UTC")),
        "code": pa.array(["007"]).dictionary_encode(),
    }
    pq.write_table(pa.table({**columns, "more": [{"days": [moment.date()]}]}), file := io.BytesIO())
    [copy] = normalized(file.getvalue(), "parquet")
    assert copy.columns == {**pa.table(columns).to_pydict(), "more": ['{"days":["2024-03-01"]}']}


def test_the_schema_has_statistics_and_no_value_or_small_count():
    rows = (f"{7000 + n},{'' if n < 3 else 'kettle'},{f'[NAME_{n:016x}]' * (n % 2)}\n" for n in range(48))
    [copy] = normalized("id,type,name\n" + "".join(rows))
    assert copy.schema == {
        "version": 1,
        "table": "",
        "rows": 40,
        "columns": [
            {"column": "id", "type": "integer", "nullRate": 0, "standInRate": 0, "distinct": 40},
            {"column": "type", "type": "string", "nullRate": "<11", "standInRate": 0, "distinct": "<11"},
            {"column": "name", "type": "string", "nullRate": 0.5, "standInRate": 0.5, "distinct": 20},
        ],
    }


def test_objects_that_are_keyed_by_id_are_refused_as_too_wide():
    with pytest.raises(FileFailure, match="LIMIT_COUNT"):
        normalized("".join(f'{{"k{number}": 1}}\n' for number in range(2001)), "jsonl")


def test_too_many_tables_are_refused():
    with pytest.raises(FileFailure, match="LIMIT_COUNT"):
        normalized("{" + ", ".join(f'"k{number}": [{{"a": 1}}]' for number in range(1001)) + "}", "json")
