"""Delimited tables: CSV, TSV and their kin."""

from scrubgate.parser.formats.table.cells import read_rows, walk_table
from scrubgate.parser.formats.table.layout import is_plainly_a_table, looks_like_table

__all__ = ["is_plainly_a_table", "looks_like_table", "read_rows", "walk_table"]
