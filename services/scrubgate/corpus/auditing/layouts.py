"""The three forms of a data set (one table, a pair of configurations, an export), read as the same rows."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from scrubgate.corpus.auditing.columns import Columns
from scrubgate.corpus.auditing.fields import Fields, Flattener, as_text
from scrubgate.corpus.auditing.reading import Place, Table
from scrubgate.errors import UsageProblem

BLIND, GROUND_TRUTH = "blind", "ground_truth"
FORMATS = ("jsonl", "parquet")
EXPORT_FILE = "export.json"
EXPORT_VERSION = 1
UNASSIGNED = "unassigned"
_DERIVED = ("id", "split", "group", "content_sha256", "normalized_sha256")


class Row(NamedTuple):
    place: Place
    fields: Fields
    # What the row says of itself, each empty if it does not say.
    id: str
    split: str
    content_hash: str


@dataclass(frozen=True)
class DataSet:
    path: Path
    columns: Columns
    truth: Table
    blind: Table | None = None
    exported_with: Columns | None = None

    @property
    def name(self) -> str:
        return self.path.resolve().name.encode(errors="replace").decode()

    @property
    def layout(self) -> str:
        return "export" if self.exported_with else "pair" if self.blind else "table"

    def rows(self, table: Table) -> Iterator[Row]:
        columns, flattener = self.columns, Flattener(self.columns)
        for place, row in table.rows():
            try:
                if self.exported_with:
                    yield _exported_row(place, row, self.exported_with, table is self.blind)
                    continue
                fields = flattener.fields_of(row)
            except KeyError:
                raise UsageProblem(f"{place} has two fields with the same dotted path.") from None
            except RecursionError:
                raise UsageProblem(f"{place} is nested too deeply.") from None
            row_id, split, content_hash = (
                fields.get(name, "").strip() if name else ""
                for name in (columns.id, columns.split, columns.content_hash)
            )
            split = place.split if columns.split_by_file else split.lower()
            yield Row(place, fields, row_id, split, content_hash.lower())


def _exported_row(place: Place, row: dict[str, Any], columns: Columns, is_blind: bool) -> Row:
    """Gives the fields their first names again, so that one columns file serves for a set and its export."""
    split = Path(place.file).name.partition(".")[0]
    stated = {key: as_text(row.pop(key, "")) for key in (("id",) if is_blind else _DERIVED)}
    names = {"text": columns.text, "file_name": columns.file_name, "source": columns.source or "source"}
    metadata = row.pop("metadata") if isinstance(row.get("metadata"), dict) else {}
    fields = {path: text for path, value in metadata.items() if (text := as_text(value))}
    fields |= {names.get(key, key): text for key, value in row.items() if (text := as_text(value))}
    if stated.get("split", split) != split:  # The row and its file contradict each other.
        split = UNASSIGNED
    return Row(place, fields, stated["id"], split, stated.get("content_sha256", ""))


def data_set_at(given: Path, columns: Columns | None, blind: Path | None = None) -> DataSet:
    if blind:
        if overlap(given, blind):
            raise UsageProblem(f"{given} and {blind} overlap: each configuration needs files of its own.")
        shown_from = Path(os.path.commonpath([given.absolute(), blind.absolute()]))
        tables = Table(given.absolute(), shown_from), Table(blind.absolute(), shown_from)
        return DataSet(given, _required(columns), *tables)
    path = next((given / each for each in FORMATS if (given / each / EXPORT_FILE).is_file()), given)
    if not ((path / BLIND).is_dir() and (path / GROUND_TRUTH).is_dir()):
        table = Table(path)
        return DataSet(given, _required(columns), table)
    exported_with = _columns_of_export(path / EXPORT_FILE) if (path / EXPORT_FILE).is_file() else None
    tables = Table(path / GROUND_TRUTH, path), Table(path / BLIND, path)
    return DataSet(given, _required(columns or exported_with), *tables, exported_with)


def earlier_revision_at(path: Path, columns: Columns) -> DataSet:
    """An export is read with its own columns, and anything else with those of today."""
    revision = data_set_at(path, columns)
    return replace(revision, columns=revision.exported_with or columns)


def overlap(one: Path, other: Path) -> bool:
    return one.resolve().is_relative_to(other.resolve()) or other.resolve().is_relative_to(one.resolve())


def _required(columns: Columns | None) -> Columns:
    if not columns:
        raise UsageProblem("Give --columns, a YAML file that names at least `text` and `file_name`.")
    return columns


def _columns_of_export(file: Path) -> Columns:
    try:
        stored = json.loads(file.read_bytes())
        if stored["version"] > EXPORT_VERSION:
            raise UsageProblem(f"{file} was written by a later release: upgrade Scrubgate.")
        return Columns.model_validate(stored["columns"])
    except (ValueError, KeyError, TypeError, RecursionError):
        raise UsageProblem(f"{file} is damaged: export the data set again.") from None
