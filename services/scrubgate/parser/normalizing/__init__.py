"""Typed copies of the tables in a file that has been cleaned."""

from collections.abc import Callable

from scrubgate.parser.normalizing import databases, grids, sheets, trees
from scrubgate.parser.normalizing.values import Rows
from scrubgate.parser.walk import Source

READERS: dict[str, Callable[[Source], Rows]] = {
    "csv": grids.delimited_rows,
    "xlsx": sheets.workbook_rows,
    "ods": sheets.opendocument_rows,
    "json": trees.json_rows,
    "jsonl": trees.jsonl_rows,
    "sqlite": databases.sqlite_rows,
    "sql": databases.dump_rows,
    "parquet": databases.parquet_rows,
}
